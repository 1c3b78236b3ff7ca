package rewrite

import (
	"context"
	"errors"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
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
	if slot := c.subject.Slot(); slot != nil {
		unlock, err := c.members.lock(ctx, slot.Set.Namespace+"/"+slot.Name())
		if err != nil {
			return err
		}
		defer unlock()
	}
	outcome, err := c.decideAndStore(ctx)
	for errors.Is(err, ledger.ErrConflict) && ctx.Err() == nil {
		outcome, err = c.decideAndStore(ctx) // the other writer may have decided for this claim, or for a sibling
	}
	if err != nil {
		return err
	}
	c.decision, c.counted = outcome.Record.Spec.Decision, outcome.Counted
	for _, notice := range outcome.Notices {
		report := c.env.Report.Rewrite
		if notice.Reason == reasons.ClaimsApart {
			report = c.env.Report.Warn
		}
		report(ctx, kube.AboutClaim(c.subject.Claim), notice.Reason, notice.Message)
	}
	return nil
}

// decideAndStore reads all facts anew. It returns [ledger.ErrConflict] if another writer came first.
func (c *call) decideAndStore(ctx context.Context) (creation.Outcome, error) {
	record, err := c.env.Ledger.Record(ctx, c.recordName)
	if errors.Is(err, ledger.ErrNotFound) {
		err = errors.New("its record has just been deleted")
	}
	if err != nil {
		return creation.Outcome{}, err
	}
	outcome, err := c.readAndDecide(ctx, record)
	if err != nil {
		return outcome, err
	}
	for _, sibling := range outcome.Overtakes {
		if err := c.overtake(ctx, sibling); err != nil {
			return outcome, err
		}
	}
	return outcome, c.env.Ledger.ChangeRecord(ctx, record, outcome.Record)
}

// overtake voids any decision for a sibling that was made before this one and is not stored yet: on
// another replica, or in a write that its caller has given up. If one has been stored since the
// siblings were read, it returns [ledger.ErrConflict], and this claim is decided again.
func (c *call) overtake(ctx context.Context, sibling string) error {
	now, err := c.env.Ledger.EditRecord(ctx, sibling, func(record *v1alpha1.VolumeRecord) error {
		if record.Spec.Decision == nil && (record.Status.State == v1alpha1.Creating || record.Status.State == v1alpha1.Refused) {
			record.Spec.Overtaken++
		}
		return nil
	})
	if err == nil && now.Spec.Decision != nil {
		return ledger.ErrConflict
	}
	return err
}

// readAndDecide reads only the facts that the decision asks for, so that a plain retry depends on few reads.
func (c *call) readAndDecide(ctx context.Context, record *v1alpha1.VolumeRecord) (creation.Outcome, error) {
	facts := creation.Facts{
		Subject: c.subject, Request: c.request, Record: record,
		Driver: c.env.DriverName, ZoneKey: c.env.ZoneKey, DefaultMode: c.env.Mode, WrappedSince: c.env.FirstCreate(),
	}
	for {
		outcome, err := creation.Decide(facts)
		missing, ok := errors.AsType[*creation.MissingError](err)
		if !ok {
			return outcome, provision.Refusal(err)
		}
		if err := c.read(ctx, &facts, missing); err != nil {
			return outcome, err
		}
		facts.Known = append(facts.Known, missing.Fact)
	}
}
