//go:build api && full

package browse

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

func TestKeptVolumeIsAsBeforeAndUndoWorksAfterwards(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	s.Run(s.DB)
	s.Snapshot(0)
	_, old := s.Bound("data-db-0")
	s.mustOrdinal("restore", "db-0", "--from", "safe", "--yes")
	old, _ = s.awaitNote(old.Name, "only kept", func(_ *corev1.PersistentVolume, note *retention.Note) bool {
		return note.Kept() && note.Swap == nil && note.AwaitsReady == ""
	})
	before, disk := s.volumeIDs(), s.Volumes()[old.Spec.CSI.VolumeHandle]

	v := s.start("db-0", fromVolume(old.Name))
	v.has("/data", disk.Writes)
	s.create("db-0", fromVolume(old.Name)).failsWith("is being browsed in pod " + v.Pod.Name)
	if status, _, stderr := s.ordinal("undo", "db-0", "--yes"); status != 1 || !strings.Contains(stderr, old.Name) {
		t.Errorf("undo during the browse has the status %d and the error %q, want a refusal", status, stderr)
	}
	if status, _, stderr := s.ordinal("purge", "pv/"+old.Name, "--yes"); status != 1 {
		t.Errorf("purge during the browse has the status %d and the error %q, want a refusal", status, stderr)
	}
	if said := s.mustOrdinal("list", "--kept"); !strings.Contains(said, disk.ID) {
		t.Errorf("list --kept lacks the volume during the browse:\n%s", said)
	}
	v.kill()
	s.awaitTidy(before)

	after, _ := s.awaitKept(old.Name)
	rig.OK(t, rig.Is("the note", after.Annotations[v1alpha1.KeepAnnotation], old.Annotations[v1alpha1.KeepAnnotation]))
	for _, args := range [][]string{{"list", "--kept", "-o", "json"}, {"history", "db-0", "-o", "json"}} {
		if said := s.mustOrdinal(args...); !strings.Contains(said, old.Name) || strings.Contains(said, "browse") {
			t.Errorf("%q should show the kept PV and no browse:\n%s", args, said)
		}
	}

	s.start("db-0", fromVolume("data="+old.Name)).end()
	s.mustOrdinal("undo", "db-0", "--yes")
	rig.OK(t, errors.Join(rig.Is("the volume", s.Volume("data-db-0").ID, disk.ID), stage.StartsWith(s.Volume("data-db-0"), disk.Writes)))
}

func TestKeptVolumeDoesNotExpireUnderABrowse(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	pv := s.keepByScalingDown()
	before := s.volumeIDs()
	v := s.start("db-0", fromVolume(pv.Name))
	s.Change(pv, func() {
		note := rig.Must(retention.Read(pv))(t)
		note.Until = new(metav1.Now())
		note.Write(pv)
	})
	s.awaitNote(pv.Name, "wanted", func(_ *corev1.PersistentVolume, note *retention.Note) bool { return note.Wanted })
	v.end()
	s.awaitNote(pv.Name, "renewed", func(_ *corev1.PersistentVolume, note *retention.Note) bool {
		return time.Until(note.Until.Time) > 30*time.Minute
	})
	s.awaitTidy(before)
}

func TestLeftBehindVolumeStaysLeftBehind(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{Retain: true})
	pv := s.keepByScalingDown()
	s.Change(pv, func() {
		note := rig.Must(retention.Read(pv))(t)
		note.LeftBehind = true
		note.Write(pv)
	})
	s.start("db-0", fromVolume(pv.Name)).end()
	after, _ := s.awaitKept(pv.Name)
	rig.OK(t, rig.Is("the note", after.Annotations[v1alpha1.KeepAnnotation], pv.Annotations[v1alpha1.KeepAnnotation]))
}

func TestSetThatComesBackDuringABrowseGetsItsDisk(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	pv := s.keepByScalingDown()
	before, disk, again := s.volumeIDs(), s.Volumes()[pv.Spec.CSI.VolumeHandle], s.Set("db", 1, "data")
	again.Annotations = s.DB.Annotations
	s.Delete(s.DB)
	v := s.start("db-0", fromVolume(pv.Name))
	v.has("/volumes/data", disk.Writes)

	// No proxy holds the provisioner back here, so the test gives the controller only the moment that reuse needs anyway.
	release := s.Hold(fakenode.Creating)
	s.Create(again)
	eventually(t, func() error {
		claim := &corev1.PersistentVolumeClaim{}
		return errors.Join(s.Get("data-db-0", claim), rig.Is("the volume that the claim names", claim.Spec.VolumeName, pv.Name))
	})
	release()
	s.Change(again, func() { delete(again.Annotations, v1alpha1.ReuseAnnotation) }) // too late: the claim can bind no other volume
	v.has("/volumes/data", disk.Writes)
	v.end()

	s.AwaitReady("db-0")
	rig.OK(t, errors.Join(rig.Is("the volume", s.Volume("data-db-0").ID, disk.ID), stage.StartsWith(s.Volume("data-db-0"), disk.Writes)))
	s.awaitTidy(before)
}

func TestNoOtherVolumeIsTaken(t *testing.T) {
	t.Parallel()
	s, other := newScene(t, fakenode.Driver{}), newScene(t, fakenode.Driver{})
	s.Run(s.DB)
	_, live := s.Bound("data-db-0")
	foreign := other.keepByScalingDown()
	for _, c := range []struct {
		pv      *corev1.PersistentVolume
		refusal string
	}{{foreign, "not known to have come from this namespace"}, {live, "PV " + fmt.Sprintf("%q", live.Name)}} {
		s.create("db-0", fromVolume(c.pv.Name)).failsWith(c.refusal)
		now := &corev1.PersistentVolume{}
		rig.OK(t, errors.Join(s.Get(c.pv.Name, now), rig.Is("the PV's claim", now.Spec.ClaimRef.UID, c.pv.Spec.ClaimRef.UID)))
	}
	s.create("db-0", fromVolume("expired")).failsWith("does not exist")
}

func TestKeptVolumeNeedsTheRightToRestore(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	o := fromVolume(s.keepByScalingDown().Name)
	v := s.start("db-0", o)
	s.Delete(&rbacv1.RoleBinding{ObjectMeta: s.Meta("ordinal-operator")})
	api := s.connect(s.tenant).API
	own := &corev1.Pod{ObjectMeta: s.Meta(browsing.PodName(1)), Spec: v.Pod.Spec}
	own.Spec.NodeName, own.Spec.SchedulingGates = "", []corev1.PodSchedulingGate{{Name: v1alpha1.BrowseGate}}
	own.Labels = map[string]string{v1alpha1.BrowseLabel: own.Name}
	rig.Must(browsing.ReadRequest(v.Pod))(t).Write(own)
	eventually(t, func() error {
		return rig.Is("whether it is refused", strings.Contains(fmt.Sprint(api.Create(t.Context(), own.DeepCopy(), client.DryRunAll)), "ordinal-operator"), true)
	})
	v.end()

	delete(own.Labels, v1alpha1.BorrowsLabel)
	rig.OK(t, api.Create(t.Context(), own))
	label := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"`+v1alpha1.BorrowsLabel+`":"true"}}}`))
	rig.OK(t, rig.Is("whether the label is refused", strings.Contains(fmt.Sprint(api.Patch(t.Context(), own, label)), "ordinal-operator"), true))
	eventually(t, func() error {
		rig.OK(t, s.Get(own.Name, own))
		status, _ := browsing.ReadStatus(own)
		return rig.Is("whether the controller refuses", strings.Contains(status.Refusal, v1alpha1.BorrowsLabel), true)
	})
}

func TestVolumeThatASwapIsAboutToUseIsNotLent(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	s.Run(s.DB)
	s.Snapshot(0)
	_, old := s.Bound("data-db-0")
	s.mustOrdinal("restore", "db-0", "--from", "safe", "--yes")
	s.awaitKept(old.Name)
	s.Intercept(func(w stage.Write) stage.Verdict {
		if w.Resource == "volumeswaps" {
			return stage.Refuse
		}
		return stage.Pass
	})
	s.Create(s.NewSwap(v1alpha1.SwapSource{Volumes: map[string]string{"data-db-0": old.Name}}, 0))
	s.create("db-0", fromVolume(old.Name)).failsWith("is about to use it")
}
