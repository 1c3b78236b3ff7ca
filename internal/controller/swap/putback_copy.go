package swap

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// coldSenderIsLeaving is true while a mover that may have the only mount of a member's volume is within its grace period.
// Beside that read-only mount, a driver may give the member a read-only one too. A mover that takes longer must not keep the member down.
func (r *run) coldSenderIsLeaving(ctx context.Context) bool {
	if !slices.ContainsFunc(r.status.Members, func(m v1alpha1.SwapMember) bool { return m.Copy != nil && m.Copy.Cold && m.Copy.Written }) {
		return false
	}
	pods, _ := r.Pods().List(ctx) // nor must a failed read
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil && time.Now().Before(pod.DeletionTimestamp.Time)
	})
}

// copyOutlivesItsSource tells whether a copy was verified, and the old volumes may have failed since: their node has
// died, or the swap was given up before they were unmounted, which hangs on a broken disk. The copy may then be all that is left.
func (r *run) copyOutlivesItsSource(ctx context.Context) (bool, error) {
	for _, m := range r.status.Members {
		if m.Copy == nil || m.Copy.Stage != v1alpha1.CopyVerified {
			continue
		}
		if r.status.Failure.Step == v1alpha1.StepCopy {
			return true, nil
		}
		node, err := lookup.Find[corev1.Node](ctx, r.Client, "", m.Copy.SourceNode)
		if node == nil || !lifecycle.NodeReady(node) {
			return true, err
		}
	}
	return false, nil
}
