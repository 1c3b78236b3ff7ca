package rewrite

import (
	"context"
	"errors"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/decision"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

// decide sets c.decision to the stored one, completing and storing it first if need be.
func (c *call) decide(ctx context.Context, request *csi.CreateVolumeRequest) (err error) {
	ctx, cancel := c.env.Step(ctx)
	defer cancel()
	c.subject, err = provision.Identify(ctx, c.env.Objects, request)
	if err != nil {
		return err
	}
	outcome, err := c.maker.Make(ctx, c.recordName, c.rewriter, creation.Facts{
		Subject: c.subject, Request: c.request,
		Driver: c.env.DriverName, ZoneKey: c.env.ZoneKey, DefaultMode: c.env.Mode, WrappedSince: c.env.FirstCreate(),
	})
	if refusal, ok := errors.AsType[*decision.RefusedError](err); ok {
		return provision.Refusal(refusal)
	} else if err != nil {
		return err
	}
	c.decision, c.counted = outcome.Record.Spec.Decision, outcome.Counted
	for _, notice := range outcome.Notices {
		report := c.env.Report.Rewrite
		if notice.Warns() {
			report = c.env.Report.Warn
		}
		report(ctx, kube.AboutClaim(c.subject.Claim), notice.Reason, notice.Message)
	}
	return nil
}
