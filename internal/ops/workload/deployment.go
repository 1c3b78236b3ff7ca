package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// deployment is one member, with every claim that its pod template names.
type deployment struct {
	claimHold
	// object is nil once the swap's own has gone.
	object  *appsv1.Deployment
	version Version
	// neighbours are all the workloads of the namespace.
	neighbours member.Workloads
}

func readDeployment(ctx context.Context, c client.Client, from client.Reader, swap *v1alpha1.VolumeSwap) (*deployment, error) {
	name := swap.Spec.Workload.Name
	w := &deployment{claimHold: claimHold{c: c, swap: swap, own: func(pod *corev1.Pod) bool { return member.DeploymentOf(pod) == name }}}
	object, err := lookup.Find[appsv1.Deployment](ctx, from, swap.Namespace, name)
	if object == nil {
		return w, err
	}
	w.version = Version{object.UID, object.Generation}
	if isOriginal(swap, object) {
		w.object, w.wanted = object, member.OfDeployment(object).InRange()
	}
	return w, nil
}

func (w *deployment) String() string   { return fmt.Sprintf("Deployment %q", w.swap.Spec.Workload.Name) }
func (w *deployment) Version() Version { return w.version }
func (w *deployment) Gone() bool       { return w.object == nil }

func (w *deployment) Members(ctx context.Context, pods []corev1.Pod) (members []Member, err error) {
	m := member.OfDeployment(w.object)
	if err := checkSameClaims(w, w.swap, m); err != nil {
		return nil, err
	}
	if w.neighbours, err = lookup.Workloads(ctx, w.c, w.swap.Namespace); err != nil {
		return nil, err
	}
	w.neighbours.Pods = lookup.Pointers(pods)
	return w.members(m, pods)
}

func (w *deployment) CheckClaim(claim *corev1.PersistentVolumeClaim) error {
	if err := w.neighbours.CheckExclusive(member.OfDeployment(w.object)); err != nil {
		return step.Refuse(reasons.Claim, "%v", err)
	}
	return checkByName(w.neighbours, claim, v1alpha1.ClaimWorkload)
}
