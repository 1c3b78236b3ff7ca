// Package rewrite gives CreateVolume its snapshot source and its topology. It stores each decision
// before the first forward, so that every retry, on any replica, repeats it.
// Package decision makes and stores the decision, and this package applies it.
package rewrite

import (
	"context"
	"errors"
	"fmt"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/decision"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
	"github.com/csi-ordinal/csi-ordinal/proxy"
)

type rewriter struct {
	env   rule.Env
	maker *decision.Maker
}

// call is one CreateVolume call on its way to the driver and back.
type call struct {
	*rewriter
	request    creation.Request
	recordName string
	subject    creation.Subject
	decision   *v1alpha1.Decision
	// counted is true if this call is one of the decision's attempts.
	counted bool
}

// Hook must come after the recorder's, which makes the record that holds the decision.
func Hook(env rule.Env) proxy.Hook {
	r := &rewriter{env: env, maker: decision.NewMaker(env.Ledger, env.Objects)}
	return proxy.On(csi.Controller_CreateVolume_FullMethodName, r.create)
}

func (r *rewriter) create(ctx context.Context, request *csi.CreateVolumeRequest,
	forward func(context.Context, *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error),
) (*csi.CreateVolumeResponse, error) {
	if provision.Malformed(request) {
		return forward(ctx, request)
	}
	c := &call{rewriter: r, request: provision.Asked(request), recordName: ledger.RecordName(request.GetName())}
	if err := c.decide(ctx, request); err != nil {
		return nil, c.explain(ctx, err)
	}
	reply, err := forward(ctx, apply(c.decision, request))
	if err != nil {
		c.noteFailure(ctx, err)
		return nil, err
	}
	if err := c.checkReply(ctx, reply.GetVolume()); err != nil {
		return nil, c.explain(ctx, err)
	}
	return reply, nil
}

// apply clones rather than rebuilds, so that fields newer than our spec survive.
func apply(decided *v1alpha1.Decision, request *csi.CreateVolumeRequest) *csi.CreateVolumeRequest {
	topology := decided.Placement.Topology
	if decided.Source == nil && len(topology) == 0 {
		return request
	}
	out := proto.CloneOf(request)
	if decided.Source != nil && out.GetVolumeContentSource() == nil {
		out.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{
			Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: decided.Source.SnapshotID},
		}}
	}
	if len(topology) > 0 {
		if out.AccessibilityRequirements == nil {
			out.AccessibilityRequirements = &csi.TopologyRequirement{}
		}
		var entries []*csi.Topology
		for _, segments := range topology {
			entries = append(entries, &csi.Topology{Segments: segments})
		}
		// Only requisite binds a driver, yet some read only preferred.
		out.AccessibilityRequirements.Requisite, out.AccessibilityRequirements.Preferred = entries, entries
	}
	return out
}

// explain reports why the request does not go on, and chooses the code. No failure lets it go on as a plain create.
func (c *call) explain(ctx context.Context, err error) error {
	about := kube.AboutClaim(c.subject.Claim)
	if refusal, ok := errors.AsType[*provision.RefusedError](err); ok {
		c.env.Report.CountRefusal(reasons.CreateRefused, policy.Enforce)
		c.env.Report.Warn(ctx, about, reasons.CreateRefused, refusal.Error())
		return refusal
	}
	step := fmt.Sprintf("decide on volume %q", c.request.Name)
	unreachable := c.env.Report.Unreachable(ctx, about, step, err)
	if failed, ok := errors.AsType[*driverError](err); ok {
		return status.Errorf(codes.Unavailable, "csi-ordinal cannot %s: %v", step, failed.cause) // only the caller gets the text
	}
	return unreachable
}

// driverError is a driver's failure to give its capabilities. It prints only the code, since the text may quote a secret.
type driverError struct{ cause error }

func (e *driverError) Error() string {
	return "the call for the driver's capabilities ended with " + status.Code(e.cause).String()
}

// HasTopology implements [decision.Driver].
func (r *rewriter) HasTopology(ctx context.Context) (bool, error) {
	return askDriver(ctx, r.env.Driver.HasTopology)
}

// HasSnapshots implements [decision.Driver].
func (r *rewriter) HasSnapshots(ctx context.Context) (bool, error) {
	return askDriver(ctx, r.env.Driver.HasSnapshots)
}

func askDriver(ctx context.Context, capability func(context.Context) (bool, error)) (bool, error) {
	has, err := capability(ctx)
	if err != nil {
		return false, &driverError{cause: err}
	}
	return has, nil
}
