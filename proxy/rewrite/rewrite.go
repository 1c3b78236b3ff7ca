// Package rewrite gives CreateVolume its snapshot source and its topology. It stores each decision
// before the first forward, so that every retry, on any replica, repeats it.
package rewrite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
	"github.com/csi-ordinal/csi-ordinal/proxy"
)

type rewriter struct {
	env     rule.Env
	members *turns
}

// Hook must come after the recorder's, which makes the record that holds the decision.
func Hook(env rule.Env) proxy.Hook {
	r := &rewriter{env: env, members: newTurns()}
	return proxy.On(csi.Controller_CreateVolume_FullMethodName, r.create)
}

func (r *rewriter) create(ctx context.Context, request *csi.CreateVolumeRequest,
	forward func(context.Context, *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error),
) (*csi.CreateVolumeResponse, error) {
	if provision.Malformed(request) {
		return forward(ctx, request)
	}
	c := &creation{rewriter: r, request: request, name: ledger.RecordName(request.GetName())}
	if err := c.decide(ctx); err != nil {
		return nil, c.explain(ctx, err)
	}
	reply, err := forward(ctx, apply(c.decision, request))
	if err != nil {
		c.noteFailure(ctx, err)
		return nil, err
	}
	if err := c.verify(ctx, reply.GetVolume()); err != nil {
		return nil, c.explain(ctx, err)
	}
	return reply, nil
}

// apply clones rather than rebuilds, so that fields newer than our spec survive.
func apply(decision *v1alpha1.Decision, request *csi.CreateVolumeRequest) *csi.CreateVolumeRequest {
	topology := ptr.Deref(decision.Placement, v1alpha1.Placement{}).Topology
	if decision.Source == nil && len(topology) == 0 {
		return request
	}
	out := proto.CloneOf(request)
	if decision.Source != nil && out.GetVolumeContentSource() == nil {
		out.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{
			Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: decision.Source.SnapshotID},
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

// noteFailure may itself fail: the next attempt then repeats the topology, and counts as a repeat.
func (c *creation) noteFailure(ctx context.Context, cause error) {
	full := status.Code(cause) == codes.ResourceExhausted
	if !full && (!c.counted || !rule.DidNothing(cause)) {
		return
	}
	_ = c.amend(ctx, func(record *v1alpha1.VolumeRecord) {
		decision := record.Spec.Decision
		if c.counted {
			decision.Attempts = max(0, decision.Attempts-1)
		}
		// The scheduler now picks another node, and the next request comes with other choices.
		if full && record.Status.State != v1alpha1.Created {
			decision.Placement = nil
		}
	})
}

// verify looks at what the driver made of the decision.
func (c *creation) verify(ctx context.Context, volume *csi.Volume) error {
	if err := c.confirmRestore(ctx, volume); err != nil {
		return err
	}
	asked, got := ptr.Deref(c.decision.Placement, v1alpha1.Placement{}).Topology, provision.Segments(volume.GetAccessibleTopology())
	if len(asked) > 0 && len(got) > 0 && !placement.Meet(asked, got) {
		// Returned all the same: failing the call would leak the disk.
		message := fmt.Sprintf("the driver made the volume in %s, though %s asked for %s",
			placement.DescribeZones(got, c.env.ZoneKey), c.decision.Placement.Reason, placement.DescribeZones(asked, c.env.ZoneKey))
		c.env.Report.Warn(ctx, kube.AboutClaim(c.subject.Claim), reasons.WrongTopology, message)
		_ = c.amend(ctx, func(record *v1alpha1.VolumeRecord) { record.Note(time.Now(), string(reasons.WrongTopology), message) })
	}
	return nil
}

// amend changes the stored decision after the driver has answered.
func (c *creation) amend(ctx context.Context, change func(*v1alpha1.VolumeRecord)) error {
	ctx, cancel := c.env.Afterwards(ctx)
	defer cancel()
	_, err := c.env.Ledger.EditRecord(ctx, c.name, func(record *v1alpha1.VolumeRecord) error {
		if record.Spec.Decision != nil {
			change(record)
		}
		return nil
	})
	return err
}

// explain reports why the request does not go on, and chooses the code. No failure lets it go on as a plain create.
func (c *creation) explain(ctx context.Context, err error) error {
	about := kube.AboutClaim(c.subject.Claim)
	if refusal, ok := errors.AsType[*provision.RefusedError](err); ok {
		c.env.Report.CountRefusal(reasons.CreateRefused, policy.Enforce)
		c.env.Report.Warn(ctx, about, reasons.CreateRefused, refusal.Error())
		return refusal
	}
	step := fmt.Sprintf("decide on volume %q", c.request.GetName())
	unreachable := c.env.Report.Unreachable(ctx, about, step, err)
	if failed, ok := errors.AsType[*driverError](err); ok {
		return status.Errorf(codes.Unavailable, "csi-ordinal cannot %s: %v", step, failed.cause) // only the caller gets the text
	}
	return unreachable
}
