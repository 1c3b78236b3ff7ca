package guard

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

func holder(hold *v1alpha1.VolumeHold) string {
	if hold.Spec.Kind == v1alpha1.AttachHold {
		return fmt.Sprintf("volume %q is attached to the node with ID %q", hold.Spec.VolumeID, hold.Spec.Node)
	}
	return fmt.Sprintf("volume %q is held by node %q", hold.Spec.VolumeID, hold.Spec.Node)
}

// heldMessage says who is in the way and what to do.
func heldMessage(hold *v1alpha1.VolumeHold) string {
	return "csi-ordinal: " + holder(hold) + "; stop its pod there, or taint that node node.kubernetes.io/out-of-service once it is off"
}

// handingOver tells whether the holder's pods have gone and only its NodeUnstage is to come.
// Kubernetes starts a pod's successor before that, so it is part of any ordinary move.
func handingOver(hold *v1alpha1.VolumeHold) bool {
	return !slices.ContainsFunc(hold.Spec.Admissions, func(a v1alpha1.Admission) bool { return !a.Staging })
}

func (g *Guard) reportWaiting(ctx context.Context, v verdict, hold *v1alpha1.VolumeHold, message string) {
	tell := g.env.Report.Warn
	if handingOver(hold) {
		tell = g.env.Report.Inform
	}
	tell(ctx, cmp.Or(kube.AboutClaim(v.claim), g.thisNode()), reasons.VolumeHeld, message)
}

func (g *Guard) reportSecondNode(ctx context.Context, u use, v verdict, hold *v1alpha1.VolumeHold) {
	if handingOver(hold) {
		klog.FromContext(ctx).V(2).Info("Admitted during a handover", "volume", u.key.ID, "holder", hold.Spec.Node)
		return
	}
	g.env.Report.CountRefusal(reasons.VolumeHeld, policy.Observe)
	g.env.Report.Warn(ctx, cmp.Or(kube.AboutClaim(v.claim), g.thisNode()), reasons.WouldRefuse,
		fmt.Sprintf("%s, and node %q was admitted too; enforce mode would refuse it", holder(hold), u.node))
}
