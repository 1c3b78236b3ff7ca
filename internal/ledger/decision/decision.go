// Package decision reads the facts for [creation.Decide], and stores its outcome in the volume's record.
// The proxy and the populator both decide through it.
package decision

import (
	"context"
	"errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
)

// Driver says what the volume's driver can do.
type Driver interface {
	HasTopology(context.Context) (bool, error)
	HasSnapshots(context.Context) (bool, error)
}

// RefusedError is the decision's "no". Its text names the cause and the fix.
type RefusedError struct{ Cause error }

func (r *RefusedError) Error() string { return r.Cause.Error() }

// Maker is safe for concurrent use, and several processes may share its ledger.
type Maker struct {
	ledger  *ledger.Ledger
	objects *kubeview.Objects
	members *memberLocks
}

// NewMaker returns a maker that reads objects, and stores its decisions in records.
func NewMaker(records *ledger.Ledger, objects *kubeview.Objects) *Maker {
	return &Maker{ledger: records, objects: objects, members: newMemberLocks()}
}

// Make completes and stores the decision in the named record, which must exist. given lacks that record,
// and the facts that are read on demand. A refusal is a [*RefusedError], and stores nothing.
func (m *Maker) Make(ctx context.Context, record string, driver Driver, given creation.Facts) (creation.Outcome, error) {
	if slot := given.Slot(); slot != nil {
		unlock, err := m.members.lock(ctx, slot.Set.Namespace+"/"+slot.Name())
		if err != nil {
			return creation.Outcome{}, err
		}
		defer unlock()
	}
	outcome, err := m.decideAndStore(ctx, record, driver, given)
	for errors.Is(err, ledger.ErrConflict) && ctx.Err() == nil {
		outcome, err = m.decideAndStore(ctx, record, driver, given) // the other writer may have decided for this claim, or for a sibling
	}
	return outcome, err
}

// decideAndStore reads all facts anew. It returns [ledger.ErrConflict] if another writer came first.
func (m *Maker) decideAndStore(ctx context.Context, name string, driver Driver, facts creation.Facts) (creation.Outcome, error) {
	record, err := m.ledger.Record(ctx, name)
	if errors.Is(err, ledger.ErrNotFound) {
		err = errors.New("its record has just been deleted")
	}
	if err != nil {
		return creation.Outcome{}, err
	}
	facts.Record = record
	outcome, err := m.readAndDecide(ctx, driver, facts)
	if err != nil {
		return outcome, err
	}
	for _, sibling := range outcome.Overtakes {
		if err := m.overtake(ctx, sibling); err != nil {
			return outcome, err
		}
	}
	return outcome, m.ledger.ChangeRecord(ctx, record, outcome.Record)
}

// overtake voids any decision for a sibling that was made before this one and is not stored yet: on
// another replica, or in a write that its caller has given up. If one has been stored since the
// siblings were read, it returns [ledger.ErrConflict], and this claim is decided again.
func (m *Maker) overtake(ctx context.Context, sibling string) error {
	now, err := m.ledger.EditRecord(ctx, sibling, func(record *v1alpha1.VolumeRecord) error {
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
func (m *Maker) readAndDecide(ctx context.Context, driver Driver, facts creation.Facts) (creation.Outcome, error) {
	for {
		outcome, err := creation.Decide(facts)
		if err == nil {
			return outcome, nil
		}
		missing, ok := errors.AsType[*creation.MissingError](err)
		if !ok {
			return outcome, &RefusedError{Cause: err}
		}
		if err := m.read(ctx, driver, &facts, missing); err != nil {
			return outcome, err
		}
		facts.Known = append(facts.Known, missing.Fact)
	}
}
