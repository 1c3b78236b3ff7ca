package stage

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// State is a scene before a swap, to compare with afterwards.
type State struct {
	generation int64
	Pods       map[string]types.UID
	// PVs is by claim.
	PVs map[string]*corev1.PersistentVolume
	// Volumes and Snapshots are the backend's IDs.
	Volumes, Snapshots []string
}

func ids(disks map[string]fakenode.Disk) []string { return slices.Sorted(maps.Keys(disks)) }

// State is the scene as it is now. All its claims must be bound, or about to be.
func (s *Scene) State() State {
	s.t.Helper()
	rig.OK(s.t, s.Get("db", s.DB))
	now := State{generation: s.DB.Generation, Pods: map[string]types.UID{}, PVs: map[string]*corev1.PersistentVolume{}}
	var pods corev1.PodList
	s.List(&pods)
	for _, pod := range pods.Items {
		now.Pods[pod.Name] = pod.UID
	}
	var claims corev1.PersistentVolumeClaimList
	s.List(&claims)
	for _, claim := range claims.Items {
		_, pv := s.Bound(claim.Name)
		// A probation ends by itself, so the policy that counts is the one after it.
		if note, _ := retention.Read(pv); note != nil && note.Probation != nil && note.For == "" {
			pv.Spec.PersistentVolumeReclaimPolicy = note.Policy
		}
		now.PVs[claim.Name] = pv
	}
	now.Volumes, now.Snapshots = ids(s.Volumes()), ids(s.Snapshots())
	return now
}

func memberOf(claim string) string { return claim[strings.Index(claim, "-")+1:] }

// WantStopped checks that exactly these members have lost their pods, and that the set was not edited.
func (s *Scene) WantStopped(before State, members ...string) {
	s.t.Helper()
	rig.OK(s.t, s.Get("db", s.DB))
	rig.OK(s.t, rig.Is("the set's generation", s.DB.Generation, before.generation))
	for name, uid := range before.Pods {
		pod := &corev1.Pod{}
		rig.OK(s.t, client.IgnoreNotFound(s.Get(name, pod)))
		rig.OK(s.t, rig.Is("whether "+name+" was stopped", pod.UID != uid || pod.DeletionTimestamp != nil, slices.Contains(members, name)))
	}
}

// WantContents checks that claim's member runs on a volume with these writes, and then only its new pod's.
func (s *Scene) WantContents(claim string, want []fakenode.Write) {
	s.t.Helper()
	pod := s.AwaitReady(memberOf(claim))
	got := s.Volume(claim).Writes
	own := slices.IndexFunc(got, func(w fakenode.Write) bool { return w.Pod == pod.UID })
	if own < 0 || !slices.Equal(got[:own], want) {
		s.t.Fatalf("%s has %d writes before those of its new pod, want these %d: %v\ngot: %v", claim, own, len(want), want, got)
	}
}

// WantEveryWrite checks that claim's member runs on a volume that has all that was ever acknowledged.
func (s *Scene) WantEveryWrite(claim string) {
	s.t.Helper()
	s.AwaitReady(memberOf(claim))
	want := s.Acknowledged(claim)
	rig.OK(s.t, StartsWith(s.Volume(claim), want))
}

// StartsWith names the first of want that is not in its place on volume.
func StartsWith(volume fakenode.Disk, want []fakenode.Write) error {
	for i, write := range want {
		if i >= len(volume.Writes) || volume.Writes[i] != write {
			return fmt.Errorf("volume %q lacks %+v, of %d writes", volume.ID, write, len(want))
		}
	}
	return nil
}

// WantKept checks that the volume that claim had before is kept, with all that its pod wrote, and that its record says so.
func (s *Scene) WantKept(before State, claim string) {
	s.t.Helper()
	old, pv := before.PVs[claim], &corev1.PersistentVolume{}
	rig.OK(s.t, s.Get(old.Name, pv))
	note := rig.Must(retention.Read(pv))(s.t)
	if !note.Kept() || note.Swap != nil || note.Policy != old.Spec.PersistentVolumeReclaimPolicy || note.Claim.Name != claim ||
		pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain || retention.ClaimOf(pv.Spec.ClaimRef) != retention.Tombstone(pv, "csi-ordinal") {
		s.t.Fatalf("PV %s is not kept: note %+v, policy %s, claimRef %+v", pv.Name, note, pv.Spec.PersistentVolumeReclaimPolicy, pv.Spec.ClaimRef)
	}
	volume, exists := s.Volumes()[volumes.Identity(pv).ID]
	rig.OK(s.t, rig.Is("whether the kept volume exists", exists, true))
	for _, write := range s.Acknowledged(claim) {
		if write.Pod == before.Pods[memberOf(claim)] && !slices.Contains(volume.Writes, write) {
			s.t.Fatalf("the kept volume lacks %+v", write)
		}
	}
	eventually(s.t, func() error {
		record := &v1alpha1.VolumeRecord{}
		return errors.Join(s.Get(pv.Name, record), rig.Is("the record's state", record.Status.State, v1alpha1.Kept))
	})
}

// WantSwapped checks all that a swap of these members promises, their contents aside.
func (s *Scene) WantSwapped(before State, ordinals ...int32) {
	s.t.Helper()
	var members []string
	claims := s.ClaimsOf(ordinals...)
	for _, name := range claims {
		members = append(members, memberOf(name))
		s.WantKept(before, name)
		claim, _ := s.Bound(name)
		if claim.Spec.DataSource != nil || claim.Spec.DataSourceRef != nil || claim.Labels["app"] != "db" || claim.Labels[v1alpha1.SwapLabel] != "" {
			s.t.Errorf("claim %s has the labels %v and the source %v, want it as the set would make it", name, claim.Labels, claim.Spec.DataSource)
		}
	}
	s.WantStopped(before, members...)
	s.WantTidy()
	for claim, old := range before.PVs {
		_, pv := s.Bound(claim)
		rig.OK(s.t, rig.Is("whether "+claim+" has another volume", pv.Name != old.Name, slices.Contains(claims, claim)))
	}
}

// WantPutBack checks that every claim has the volume that it had, and that the backend has nothing new.
func (s *Scene) WantPutBack(before State) {
	s.t.Helper()
	s.WantTidy()
	for claim, old := range before.PVs {
		_, pv := s.Bound(claim)
		rig.OK(s.t, rig.Is("the PV of "+claim, pv.UID, old.UID))
		rig.OK(s.t, rig.Is("its reclaim policy", pv.Spec.PersistentVolumeReclaimPolicy, old.Spec.PersistentVolumeReclaimPolicy))
	}
	s.AwaitBackend(before.Volumes, before.Snapshots)
	eventually(s.t, func() error {
		var left snapshotv1.VolumeSnapshotList
		if err := s.API.List(s.t.Context(), &left, client.InNamespace(s.Namespace), client.HasLabels{v1alpha1.SwapLabel}); !meta.IsNoMatchError(err) {
			return errors.Join(err, rig.Is("the swap's snapshots", len(left.Items), 0))
		}
		return nil
	})
}

// WantUntouched is WantPutBack for a swap that has stopped nobody.
func (s *Scene) WantUntouched(before State) {
	s.t.Helper()
	s.WantPutBack(before)
	s.WantStopped(before)
}

// AwaitBackend waits until the backend has exactly these IDs, given in order.
func (s *Scene) AwaitBackend(volumes, snapshots []string) {
	s.t.Helper()
	eventually(s.t, func() error {
		return errors.Join(
			rig.Is("the backend's volumes", fmt.Sprint(ids(s.Volumes())), fmt.Sprint(volumes)),
			rig.Is("the backend's snapshots", fmt.Sprint(ids(s.Snapshots())), fmt.Sprint(snapshots)))
	})
}

// WantTidy checks that no scratch claim and no held pod is left, and that each claim's PV has its own policy again.
func (s *Scene) WantTidy() {
	s.t.Helper()
	class := &storagev1.StorageClass{}
	rig.OK(s.t, s.Get(s.Namespace, class))
	eventually(s.t, func() error {
		var problems []error
		var pods corev1.PodList
		s.List(&pods)
		for _, pod := range pods.Items {
			problems = append(problems, rig.Is("the finalizers of "+pod.Name, len(pod.Finalizers), 0))
		}
		var claims corev1.PersistentVolumeClaimList
		s.List(&claims)
		for _, claim := range claims.Items {
			pv := &corev1.PersistentVolume{}
			problems = append(problems, s.Get(claim.Spec.VolumeName, pv),
				rig.Is("the swap of claim "+claim.Name, claim.Labels[v1alpha1.SwapLabel], ""),
				rig.Is("whether "+claim.Name+" is terminating", claim.DeletionTimestamp != nil, false),
				rig.Is("the note on the PV of "+claim.Name, pv.Annotations[v1alpha1.KeepAnnotation], ""))
			if strings.HasPrefix(pv.Name, "pvc-") {
				problems = append(problems, rig.Is("the reclaim policy of "+claim.Name, pv.Spec.PersistentVolumeReclaimPolicy, *class.ReclaimPolicy))
			}
		}
		return errors.Join(problems...)
	})
}
