//go:build api && full

package swap

import (
	"errors"
	"fmt"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func (s *scene) awaitMessage(swap *v1alpha1.VolumeSwap, text string) {
	s.t.Helper()
	s.Await(swap, "it to say "+text, func() bool { return strings.Contains(swap.Outcome().Message, text) })
}

// awaitNote waits until the PV's note is as wanted, and fails as soon as the PV has gone.
func (s *scene) awaitNote(name, what string, wanted func(*retention.Note) bool) *retention.Note {
	s.t.Helper()
	var note *retention.Note
	eventually(s.t, func() error {
		pv := &corev1.PersistentVolume{}
		rig.OK(s.t, s.Get(name, pv))
		if note = rig.Must(retention.Read(pv))(s.t); note == nil || !wanted(note) {
			return fmt.Errorf("the note on PV %s is %+v, want %s", name, note, what)
		}
		return nil
	})
	return note
}

func (s *scene) awaitHeldUp(pv *corev1.PersistentVolume, reason string) {
	s.t.Helper()
	s.awaitNote(pv.Name, reason, func(note *retention.Note) bool { return note.HeldUp != nil && note.HeldUp.Reason == reason })
	s.wantOnDisk(pv)
}

// awaitKept waits until pv has lost its claim and is kept.
func (s *scene) awaitKept(pv *corev1.PersistentVolume) *retention.Note {
	s.t.Helper()
	eventually(s.t, func() error {
		now := &corev1.PersistentVolume{}
		rig.OK(s.t, s.Get(pv.Name, now))
		return rig.Is("whether the PV points at its tombstone", now.Spec.ClaimRef != nil && now.Spec.ClaimRef.UID == pv.UID, true)
	})
	s.wantOnDisk(pv)
	return s.awaitNote(pv.Name, "it kept", (*retention.Note).Kept)
}

func (s *scene) wantOnDisk(pv *corev1.PersistentVolume) {
	s.t.Helper()
	rig.OK(s.t, rig.Is("whether the volume of "+pv.Name+" has data", len(s.Volumes()[pv.Spec.CSI.VolumeHandle].Writes) > 0, true))
}

func (s *scene) wantPolicy(pv *corev1.PersistentVolume, want corev1.PersistentVolumeReclaimPolicy) {
	s.t.Helper()
	now := &corev1.PersistentVolume{}
	rig.OK(s.t, s.Get(pv.Name, now))
	rig.OK(s.t, rig.Is("the reclaim policy of "+pv.Name, now.Spec.PersistentVolumeReclaimPolicy, want))
}

// outlastProbation returns once db-1 has written for longer than the shared controller's probation.
func (s *scene) outlastProbation() {
	s.t.Helper()
	s.AwaitWriteAfter("data-db-1", fakenode.Write{Number: len(s.Acknowledged("data-db-1")) + 30})
}

// dropClaim deletes db-0's claim, and the pod that keeps it from going.
func (s *scene) dropClaim() {
	s.t.Helper()
	s.AwaitReady("db-0")
	claim, _ := s.Bound("data-db-0")
	s.Delete(claim)
	s.DeletePod("db-0")
}

// recreateClaim is dropClaim that waits until db-0 is Ready on a new claim.
func (s *scene) recreateClaim() {
	s.t.Helper()
	old, _ := s.Bound("data-db-0")
	s.dropClaim()
	eventually(s.t, func() error {
		claim := &corev1.PersistentVolumeClaim{}
		return errors.Join(s.Get(old.Name, claim), rig.Is("whether the claim is new", claim.UID != old.UID, true))
	})
	s.AwaitReady("db-0")
}

// replaceSet deletes the set and leaves its pods, and creates it again with these annotations.
func (s *scene) replaceSet(annotations map[string]string) {
	s.t.Helper()
	s.Delete(s.DB, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	s.AwaitGone("db", &appsv1.StatefulSet{})
	s.DB = &appsv1.StatefulSet{ObjectMeta: s.Meta("db"), Spec: s.DB.Spec}
	s.DB.Annotations = annotations
	s.Create(s.DB)
}

// otherClass is like the scene's class, after change.
func (s *scene) otherClass(name string, change func(*storagev1.StorageClass)) {
	s.t.Helper()
	class := &storagev1.StorageClass{}
	rig.OK(s.t, s.Get(s.Namespace, class))
	if name == s.Namespace {
		s.Delete(class)
	}
	class.ObjectMeta = metav1.ObjectMeta{Name: name}
	change(class)
	s.Create(class)
}

func (s *scene) ownSnapshots() []snapshotv1.VolumeSnapshot {
	var own snapshotv1.VolumeSnapshotList
	s.List(&own, client.HasLabels{v1alpha1.SwapLabel})
	return own.Items
}
