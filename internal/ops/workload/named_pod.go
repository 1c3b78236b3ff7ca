package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// namedPod is a pod whose owner gives its successor the same name. The owner is never read, so the pod must exist.
type namedPod struct {
	podHold
	name string
	// neighbours are all the workloads of the namespace.
	neighbours member.Workloads
}

func newNamedPod(c client.Client, swap *v1alpha1.VolumeSwap) *namedPod {
	w := &namedPod{name: swap.Spec.Workload.Name}
	w.podHold = podHold{c: c, swap: swap, owner: w}
	return w
}

func (w *namedPod) String() string                                        { return fmt.Sprintf("pod %q", w.name) }
func (w *namedPod) Version() Version                                      { return Version{} }
func (w *namedPod) Gone() bool                                            { return false }
func (w *namedPod) Present(v1alpha1.SwapMember) bool                      { return true }
func (w *namedPod) CheckComesBack([]corev1.Pod) error                     { return nil }
func (w *namedPod) ClaimOwner(*v1alpha1.SwapClaim) *metav1.OwnerReference { return nil }

func (w *namedPod) Members(ctx context.Context, pods []corev1.Pod) (members []Member, err error) {
	pod := lifecycle.PodNamed(pods, w.name)
	switch {
	case pod == nil && len(w.swap.Status.Members) > 0:
		return nil, w.awaitSuccessor()
	case pod == nil:
		return nil, step.Refuse(reasons.Set, "%s does not exist in namespace %q; without it, name each of its claims as pvc/NAME",
			w, w.swap.Namespace)
	}
	m := member.OfPod(pod)
	if err := w.CheckOwner(pod); err != nil {
		return nil, err
	}
	if err := checkSameClaims(w, w.swap, m); err != nil {
		return nil, err
	}
	w.neighbours, err = lookup.Workloads(ctx, w.c, w.swap.Namespace)
	slots := m.Slots()
	return []Member{{
		Name: w.name, Slots: slots, ClaimNames: sift.Map(slots, member.Slot.Claim),
		Pod: pod, Pods: []*corev1.Pod{pod}, Next: placement.NextPod(m, pod), Present: true,
	}}, err
}

func (w *namedPod) awaitSuccessor() error {
	return step.Waiting("pod %s to be created again by its owner", w.name)
}

func (w *namedPod) NewClaim(slot member.Slot) (*corev1.PersistentVolumeClaim, error) {
	return nil, noTemplate(slot)
}

// CheckClaim leaves the claim's other pods to [Workload.Strangers].
func (w *namedPod) CheckClaim(claim *corev1.PersistentVolumeClaim) error {
	return checkByName(w.neighbours, claim, v1alpha1.ClaimWorkload)
}

func (w *namedPod) CheckOwner(pod *corev1.Pod) error {
	if pod != nil && !member.NameIsReused(pod) {
		return step.Refuse(reasons.Set, "pod %s does not belong to an OpenKruise StatefulSet or a StrimziPodSet, so it is left alone", pod.Name)
	}
	return nil
}

// Stop waits for a pod to hold. Without one, nothing would show whether the member had run meanwhile.
func (w *namedPod) Stop(ctx context.Context, r Run) error {
	if err := w.podHold.Stop(ctx, r); err != nil {
		return err
	}
	if w.swap.Status.Step == v1alpha1.StepStop && w.swap.Status.Member(w.name).PodUID == "" {
		return w.awaitSuccessor()
	}
	return nil
}
