//go:build api && full

package swap

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

const newClaim = "data-db-1"

// seedScene has db-0 running, and a swap that is to give db-1 its snapshot. It returns what the snapshot holds.
func seedScene(t *testing.T, driver fakenode.Driver, edit ...func(*appsv1.StatefulSet)) (*scene, *v1alpha1.VolumeSwap, []fakenode.Write) {
	t.Helper()
	s := newScene(t, driver, 1)
	for _, change := range edit {
		change(s.DB)
	}
	safe := s.run().Snapshot(0)["data-db-0"]
	return s, s.NewSeed("safe-data-db-0", 1), safe
}

// awaitBarred returns the claim once Kubernetes has seen that it is to get no volume.
func (s *scene) awaitBarred(name string) *corev1.PersistentVolumeClaim {
	s.t.Helper()
	claim := &corev1.PersistentVolumeClaim{}
	eventually(s.t, func() error {
		return errors.Join(s.Get(name, claim), rig.Is("phase", claim.Status.Phase, corev1.ClaimLost))
	})
	return claim
}

// awaitUnschedulable returns a pod once the scheduler has turned it down.
func (s *scene) awaitUnschedulable(name string) *corev1.Pod {
	s.t.Helper()
	pod := &corev1.Pod{}
	eventually(s.t, func() error {
		return errors.Join(s.Get(name, pod), rig.Is("turned down", slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Reason == corev1.PodReasonUnschedulable
		}), true))
	})
	return pod
}

func TestFirstPodOfAReplicaThatIsAddedDuringItsSeedHasTheData(t *testing.T) {
	for name, immediate := range map[string]bool{"immediate": true, "late binding": false} {
		t.Run(name, func(t *testing.T) {
			s, seed, safe := seedScene(t, fakenode.Driver{Immediate: immediate})
			finish := s.Hold(fakenode.Provisioning)
			s.Create(seed)
			claim := s.awaitBarred(newClaim)
			s.Scale(2)
			first := s.awaitUnschedulable("db-1")
			finish()
			s.AwaitSuccess(seed)
			s.WantContents(newClaim, safe)
			bound, _ := s.Bound(newClaim)
			rig.OK(t, errors.Join(rig.Is("the pod", s.AwaitReady("db-1").UID, first.UID), rig.Is("the claim", bound.UID, claim.UID),
				rig.Is("its label", bound.Labels["app"], "db"), rig.Is("its mark", bound.Annotations[v1alpha1.SeedAnnotation], ""),
				rig.Is("volumes", len(s.Volumes()), 2)))
			s.WantTidy()
		})
	}
}

func TestFailedSeedKeepsAWaitingPodFromStartingEmpty(t *testing.T) {
	s, seed, safe := seedScene(t, fakenode.Driver{Immediate: true})
	finish := s.Hold(fakenode.Creating)
	s.Create(seed)
	s.awaitBarred(newClaim)
	s.Scale(2)
	s.awaitUnschedulable("db-1")
	s.Delete(seed)
	s.AwaitGone(seed.Name, seed)
	finish()

	claim, again := s.awaitBarred(newClaim), s.NewSeed("safe-data-db-0", 1)
	s.Fails(again, "Mismatch", "does not name it")

	// A second failure, while no pod wants the claim, must not undo what the first has left.
	s.Scale(1)
	s.AwaitGone("db-1", &corev1.Pod{})
	finish = s.Hold(fakenode.Creating)
	again = s.NewSeed("safe-data-db-0", 1)
	again.Spec.Replaces = map[string]types.UID{newClaim: claim.UID}
	s.Create(again)
	eventually(t, func() error {
		return errors.Join(s.Get(again.Name, again), rig.Is("a scratch claim is planned", len(again.Status.Claims) > 0 &&
			(again.Status.Claims[0].Probe != nil || again.Status.Claims[0].Scratch != nil), true))
	})
	s.Delete(again)
	s.AwaitGone(again.Name, again)
	finish()
	rig.OK(t, errors.Join(s.Get(newClaim, claim), rig.Is("the bar", claim.Annotations[v1alpha1.SeedAnnotation], string(seed.UID))))

	s.Scale(2)
	again = s.NewSeed("safe-data-db-0", 1)
	again.Spec.Replaces = map[string]types.UID{newClaim: claim.UID}
	s.Succeeds(again)
	s.WantContents(newClaim, safe)
	s.WantTidy()
}

func TestSeedLeavesAClaimThatTheSetCreatedFirst(t *testing.T) {
	s, seed, _ := seedScene(t, fakenode.Driver{})
	s.Freeze(seed, func(_ *v1alpha1.VolumeSwap, w stage.Write) bool { return w.Name == newClaim })
	s.Scale(2)
	s.AwaitReady("db-1")
	before := s.State()
	s.Thaw()
	s.AwaitFailure(seed, "Mismatch", "does NOT have the swap's data")
	s.WantUntouched(before)
}

func TestPendingClaimIsSeededOrLeftAsItWas(t *testing.T) {
	s, seed, safe := seedScene(t, fakenode.Driver{})
	claim := s.Claim(newClaim)
	s.Create(claim)
	seed.Spec.Replaces = map[string]types.UID{newClaim: claim.UID}
	again := &v1alpha1.VolumeSwap{ObjectMeta: s.Meta("again"), Spec: seed.Spec}
	finish := s.Hold(fakenode.Creating)
	s.Create(seed)
	s.awaitBarred(newClaim)
	s.Delete(seed)
	eventually(t, func() error {
		now := &corev1.PersistentVolumeClaim{}
		return errors.Join(s.Get(newClaim, now), rig.Is("UID", now.UID, claim.UID), rig.Is("phase", now.Status.Phase, corev1.ClaimPending))
	})
	s.AwaitGone(seed.Name, seed)
	finish()
	s.Succeeds(again)
	s.Scale(2)
	s.WantContents(newClaim, safe)
}

// The claim of the new member must outlast a policy that deletes those of members which are scaled away, and go with the set.
func TestSeededClaimFollowsTheSetsPolicies(t *testing.T) {
	s, seed, safe := seedScene(t, fakenode.Driver{}, func(set *appsv1.StatefulSet) {
		fakenode.Populated(set).Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
			WhenScaled: appsv1.DeletePersistentVolumeClaimRetentionPolicyType, WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		}
	})
	s.Succeeds(seed)
	claim, _ := s.Bound(newClaim)
	rig.OK(t, rig.Is("the claim's owner", metav1.GetControllerOf(claim).UID, s.DB.UID))
	s.Scale(0)
	s.AwaitGone("data-db-0", &corev1.PersistentVolumeClaim{})
	s.Scale(2)
	s.WantContents(newClaim, safe)
}

func TestSeedWinsOverReuseAndLeavesTheOldVolumeKept(t *testing.T) {
	s, seed, safe := seedScene(t, fakenode.Driver{Immediate: true}, func(set *appsv1.StatefulSet) {
		set.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
	})
	s.Scale(2)
	s.AwaitReady("db-1")
	claim, old := s.Bound(newClaim)
	awaitNote := func(wanted func(*retention.Note) bool) {
		eventually(t, func() error {
			rig.OK(t, s.Get(old.Name, old))
			return rig.Is("the note "+old.Annotations[v1alpha1.KeepAnnotation], wanted(rig.Must(retention.Read(old))(t)), true)
		})
	}
	awaitNote((*retention.Note).Reusable)
	s.Scale(1)
	s.Delete(claim)
	awaitNote((*retention.Note).Kept)
	finish := s.Hold(fakenode.Provisioning)
	s.Create(seed)
	s.awaitBarred(newClaim)
	s.Scale(2)
	s.awaitUnschedulable("db-1")
	rig.OK(t, errors.Join(s.Get(old.Name, old), rig.Is("offered to a claim that cannot take it", old.Spec.ClaimRef.Name == newClaim, false)))
	finish()
	s.AwaitSuccess(seed)
	s.WantContents(newClaim, safe)
	awaitNote(func(note *retention.Note) bool { return note.Kept() && !note.Offered })
}

func TestSeedNeedsRoomInTheQuotaBeforeItCreatesAnything(t *testing.T) {
	s, seed, _ := seedScene(t, fakenode.Driver{})
	s.Create(&corev1.ResourceQuota{ObjectMeta: s.Meta("two"), Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: resource.MustParse("2")},
	}})
	s.Fails(seed, "Quota")
	rig.OK(t, rig.Is("the step that failed", seed.Status.Failure.Step, v1alpha1.StepCheck))
}

func TestLostMemberIsNeverStartedEmptyByACancelDuringSwitch(t *testing.T) {
	s, _, _ := seedScene(t, fakenode.Driver{Immediate: true})
	_, pv := s.Bound("data-db-0")
	s.Delete(pv)
	s.Change(pv, func() { pv.Finalizers = nil })
	s.awaitBarred("data-db-0")
	swap := s.NewSwap(fromSafe, 0)
	swap.Spec.Seeds = []string{"data-db-0"}
	s.Freeze(swap, claimIsCreatedAgain)
	s.CancelFrozen(swap)
	s.Thaw()
	s.AwaitGone(swap.Name, swap)
	s.awaitUnschedulable("db-0")
	rig.OK(t, rig.Is("the claim's PV", s.awaitBarred("data-db-0").Spec.VolumeName, ""))
}

func TestMemberThatHasAPartOfItsSeedNeverGetsAnEmptyRest(t *testing.T) {
	s, swap, _ := seedScene(t, fakenode.Driver{}, func(set *appsv1.StatefulSet) {
		wal := set.Spec.VolumeClaimTemplates[0].DeepCopy()
		wal.Name = "wal"
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *wal)
	})
	s.Intercept(func(w stage.Write) stage.Verdict {
		if w.Name == "wal-db-1" && bytes.Contains(w.Body, []byte(`"volumeName"`)) {
			return stage.Refuse
		}
		return stage.Pass
	})
	swap.Spec.Deadline, swap.Spec.PrepareDeadline = "15s", "1h"
	s.Fails(swap, "Deadline", "step Switch")
	s.Bound(newClaim)
	rig.OK(t, s.Get("wal-db-1", &corev1.PersistentVolumeClaim{}))
	rig.OK(t, rig.Is("the PV of the other claim", s.awaitBarred("wal-db-1").Spec.VolumeName, ""))
}
