//go:build api

package crash

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// The claim a-b-c-0 is template a of set b-c. Its name also fits template a-b of set c.
func hasClaimOfLikeName(u *tenant, _ *neighbour) {
	owner := u.Run(u.Set("b-c", 1, "a"))
	u.create(u.Set("c", 0, "a-b"))
	claim, _ := u.Bound("a-b-c-0")
	swapOf := func(set, name string) *v1alpha1.VolumeSwap {
		return &v1alpha1.VolumeSwap{ObjectMeta: u.Meta(name), Spec: v1alpha1.SwapSpec{
			StatefulSet: set, Ordinals: []int32{0}, From: fromEmpty, Replaces: map[string]types.UID{claim.Name: claim.UID},
		}}
	}
	u.isRefused(swapOf("c", "running"), "Claim: ", "b-c")
	u.Change(owner, func() { owner.Spec.Replicas = new(int32(0)) })
	u.AwaitGone("b-c-0", &corev1.Pod{})
	u.isRefused(swapOf("c", "scaled-away"), "Claim: ", "b-c")
	u.wantOnlySwapsWritten()
	u.wantLeftAlone(claim)
	u.Succeeds(swapOf("b-c", "rightful"))
}

func (u *tenant) pod(name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: u.Meta(name), Spec: *u.DB.Spec.Template.Spec.DeepCopy()}
	pod.Spec.Containers[0].VolumeMounts = nil // only the set's own pods get its claims
	return pod
}

func hasPodOfLikeName(u *tenant, _ *neighbour) {
	u.Run(u.DB)
	u.Scale(0)
	u.AwaitGone(memberName, &corev1.Pod{})
	before := u.State()
	finish := u.Hold(fakenode.Provisioning)
	early := u.NewSwap(fromEmpty, 0)
	u.create(early)
	u.AwaitStep(early, v1alpha1.StepPrepare)

	// Other API groups have a kind of that name too.
	pod := u.pod(memberName)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps.example/v1", Kind: "StatefulSet", Name: u.DB.Name, UID: "another", Controller: new(true)}}
	u.create(pod)
	finish()
	u.AwaitFailure(early, "does not belong to StatefulSet")
	u.isRefused(u.NewSwap(fromEmpty, 0), "does not belong to StatefulSet")
	u.Change(pod, func() { pod.OwnerReferences = nil })
	u.isRefused(u.NewSwap(fromEmpty, 0), "does not belong to StatefulSet")
	u.wantLeftAlone(pod)
	u.WantPutBack(before)
}

func hasClaimsLikeScratch(u *tenant, _ *neighbour) {
	u.Run(u.DB)
	swap, named := u.beginSwap()
	labelled := named.DeepCopy()
	labelled.Name, labelled.Labels = "labelled", map[string]string{v1alpha1.SwapLabel: string(swap.UID)}
	u.create(named, labelled)
	u.Thaw()
	u.Await(swap, "word of the name", func() bool { return strings.Contains(swap.Outcome().Message, "already exists") })
	rig.OK(u.t, u.own.Delete(u.t.Context(), swap))
	u.AwaitGone(swap.Name, swap)
	u.wantLeftAlone(named, labelled)
	u.WantEveryWrite(claimName)
}

// The member must come back on its own volume.
func removesSwapByForce(u *tenant, _ *neighbour) {
	u.Run(u.DB)
	other := u.pod("another")
	other.Finalizers = []string{v1alpha1.SwapFinalizer}
	u.create(other)
	before := u.State()
	finish := u.Hold(fakenode.Stopping)
	swap := u.NewSwap(fromEmpty, 0)
	u.create(swap)
	u.Await(swap, "the pod to be stopping", func() bool { return strings.Contains(swap.Outcome().Message, "to stop") })

	// With its writes refused, the controller cannot cancel the swap in good order.
	u.Intercept(func(stage.Write) stage.Verdict { return stage.Refuse })
	rig.OK(u.t, u.own.Delete(u.t.Context(), swap))
	rig.OK(u.t, u.own.Patch(u.t.Context(), swap, mergePatch(`{"metadata": {"finalizers": null}}`)))
	u.Thaw()
	finish()
	u.WantEveryWrite(claimName)
	u.wantLeftAlone(other)
	fakenode.Eventually(u.t, func() error {
		_, pv := u.Bound(claimName)
		rig.OK(u.t, rig.Is("the PV", pv.UID, before.PVs[claimName].UID))
		return rig.Is("its reclaim policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
	})
}
