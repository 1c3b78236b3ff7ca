package guard

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// delete refuses DeleteVolume while a node holds the volume. Without an attach step, nothing else checks that.
func (g *Guard) delete(ctx context.Context, u use, forward func() error) error {
	for _, kind := range []v1alpha1.HoldKind{v1alpha1.MountHold, v1alpha1.AttachHold} {
		hold, err := g.read(ctx, g.key(kind, u.key.ID))
		if err != nil {
			return g.env.Report.Unreachable(ctx, nil, fmt.Sprintf("tell whether volume %q is held", u.key.ID), err)
		}
		if hold == nil {
			continue
		}
		v := g.judge(ctx, u)
		if v.surelyObserve() {
			g.env.Report.CountRefusal(reasons.DeleteRefused, policy.Observe)
			g.env.Report.Warn(ctx, kube.AboutPV(v.pv), reasons.WouldRefuse, holder(hold)+", and is being deleted; enforce mode would refuse that")
			break
		}
		g.env.Report.CountRefusal(reasons.DeleteRefused, policy.Enforce)
		message := heldMessage(hold) + v.doubts()
		g.env.Report.Warn(ctx, kube.AboutPV(v.pv), reasons.DeleteRefused, message)
		return status.Error(codes.FailedPrecondition, message)
	}
	return forward()
}
