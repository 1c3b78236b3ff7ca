//go:build api

package crash

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const seededClaim, clonedClaim = "data-db-1", "data-copy-0"

var seedStories = []story{
	{name: "seed", tell: tellSeed, claim: seededClaim},
	// The pod of a Lost claim has no node, and Kubernetes protects a claim only for a pod that has one.
	{name: "lost", tell: tellLost, raced: "PATCH persistentvolumeclaims " + claimName + ": metadata.finalizers #1"},
	{name: "clone", tell: tellClone, claim: clonedClaim},
}

func TestControllerIsKilledAtEveryWriteForAMemberWithNoVolume(t *testing.T) {
	killAtWrites(t, seedStories, twoSurePoints)
}

// tellSeed scales up as soon as the swap has created the claim.
func tellSeed(r *run) func() {
	r.Run(r.DB)
	safe, seed := r.Snapshot(0)[claimName], r.NewSeed("safe-"+claimName, 1)
	r.arm()
	r.Create(seed)
	fakenode.Eventually(r.t, func() error { return r.Get(seededClaim, &corev1.PersistentVolumeClaim{}) })
	r.Scale(2)
	r.AwaitSuccess(seed)
	return func() {
		r.WantContents(seededClaim, safe)
		r.wantVolumes(2)
	}
}

func tellClone(r *run) func() {
	r.Run(r.DB)
	safe := r.Snapshot(0)[claimName]
	clone := r.NewSwap(v1alpha1.SwapSource{VolumeSnapshots: map[string]string{clonedClaim: "safe-" + claimName}})
	clone.Spec.StatefulSet, clone.Spec.Ordinals, clone.Spec.Seeds = "copy", []int32{0}, []string{clonedClaim}
	clone.Spec.CloneOf = &v1alpha1.CloneEnd{Namespace: r.Namespace, Name: r.DB.Name}
	r.arm()
	r.Succeeds(clone)
	return func() {
		r.Run(r.Set("copy", 1, "data"))
		r.WantContents(clonedClaim, safe)
		r.wantVolumes(2)
	}
}

// tellLost restores a member whose PV has been deleted by force, and whose disk has then been deleted too.
func tellLost(r *run) func() {
	r.Run(r.DB)
	safe := r.Snapshot(0)[claimName]
	claim, pv := r.Bound(claimName)
	r.Scale(0)
	r.AwaitGone(memberName, &corev1.Pod{})
	r.expired = true
	r.Delete(pv)
	r.Change(pv, func() { pv.Finalizers = nil })
	r.DropVolume(pv.Spec.CSI.VolumeHandle)
	fakenode.Eventually(r.t, func() error {
		return errors.Join(r.Get(claimName, claim), rig.Is("phase", claim.Status.Phase, corev1.ClaimLost))
	})
	r.Scale(1)
	fakenode.Eventually(r.t, func() error { return r.Get(memberName, &corev1.Pod{}) })
	swap := r.NewSwap(v1alpha1.SwapSource{Snapshot: "safe"}, 0)
	swap.Spec.Seeds = []string{claimName}
	r.arm()
	r.Succeeds(swap)
	return func() {
		r.WantContents(claimName, safe)
		r.wantVolumes(1)
	}
}
