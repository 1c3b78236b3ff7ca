package creation

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// Outcome is what the caller must store before it asks the driver for the volume.
type Outcome struct {
	// Record has the whole decision. It may be stored only over the version that the facts had.
	Record *v1alpha1.VolumeRecord
	// Overtakes names the siblings' records that have no decision yet. The caller first raises Overtaken in each,
	// so that a decision that was made there without knowing of this one cannot be stored.
	Overtakes []string
	// Counted is true if this call is one of the decision's attempts.
	Counted bool
	// Notices are to be reported once Record is stored.
	Notices []Notice
}

// Notice is an Event for the claim.
type Notice struct {
	Reason  reasons.Reason
	Message string
}

// Warns tells whether the Event is a warning.
func (n Notice) Warns() bool { return n.Reason == reasons.ClaimsApart }

// Decide fills in what the record's decision lacks, and never changes what it has, so that every retry asks for
// the same volume. An error is either a [*MissingError], or a refusal whose text names the cause and the fix.
func Decide(facts Facts) (Outcome, error) {
	facts.Record = facts.Record.DeepCopy()
	d := &decider{Facts: facts, slot: facts.Slot(), outcome: Outcome{Record: facts.Record}}
	err := d.complete()
	if err == nil {
		err = d.beginRestore()
	}
	switch {
	case d.missing != nil:
		return Outcome{}, d.missing
	case err != nil:
		return Outcome{}, err
	}
	return d.outcome, nil
}

// decider is one run of Decide.
type decider struct {
	Facts
	// slot is nil for a claim that is no member's.
	slot    *member.Slot
	source  types.NamespacedName
	missing *MissingError
	outcome Outcome
}

// need comes before each use of a fact. The run goes on without a missing one, and Decide discards its result.
func (d *decider) need(facts ...Fact) {
	for _, fact := range facts {
		if d.missing == nil && !slices.Contains(d.Known, fact) {
			d.missing = &MissingError{Fact: fact, Source: d.source}
		}
	}
}

func (d *decider) notify(reason reasons.Reason, format string, args ...any) {
	d.outcome.Notices = append(d.outcome.Notices, Notice{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (d *decider) complete() error {
	stored := d.Record.Spec.Decision
	switch {
	case stored != nil && stored.SourceIgnored:
		return Unconfirmed(stored.Source, d.Record.Status.VolumeID)
	case d.Record.Status.State == v1alpha1.Created:
		return d.recall(stored)
	case stored == nil:
		return d.decideFirst()
	}
	if err := d.checkRetry(stored); err != nil || stored.Placement != nil {
		return err
	}
	return d.place(stored) // the driver had no room where the last call sent the volume
}

func (d *decider) decideFirst() error {
	if err := d.checkStillWanted(); err != nil {
		return err
	}
	asked, err := d.setPolicy()
	if err != nil {
		return err
	}
	if err := d.checkKeep(); err != nil {
		return err
	}
	decision, err := d.decideSource(asked.InitialSnapshot)
	if err != nil {
		return err
	}
	return d.place(decision)
}

// place ends a decision for a volume that does not exist yet.
func (d *decider) place(decision *v1alpha1.Decision) (err error) {
	d.Record.Spec.Decision, d.Record.Status.State = decision, v1alpha1.Creating
	for _, s := range d.siblings() {
		// A sibling that gets its record later will find this decision.
		if s.Record != nil && s.Record.Spec.Decision == nil {
			d.outcome.Overtakes = append(d.outcome.Overtakes, s.Record.Name)
		}
	}
	decision.Placement, err = d.decidePlacement(decision.Source)
	return err
}

// recall is for a volume that exists. Its placement is lost if one call made the volume while another found
// no room. Asked for in another zone, a driver whose names are zonal would make a second volume.
func (d *decider) recall(stored *v1alpha1.Decision) (err error) {
	switch {
	case stored == nil:
		d.Record.Spec.Decision = &v1alpha1.Decision{Placement: &v1alpha1.Placement{}}
	case stored.Placement != nil:
	case len(d.Record.Status.Topology) > 0:
		stored.Placement = &v1alpha1.Placement{Topology: d.Record.Status.Topology, Reason: "an earlier call"}
	default:
		stored.Placement, err = d.decidePlacement(stored.Source)
	}
	return err
}

// setPolicy is what the annotations of the claim's set ask for.
func (d *decider) setPolicy() (policy.Set, error) {
	annotated := func(s member.Slot) bool { return len(policy.Annotations(s.Set.Annotations).Ours()) > 0 }
	if len(d.Slots) > 1 && slices.ContainsFunc(d.Slots, annotated) {
		return policy.Set{}, fmt.Errorf("the claim's name fits both StatefulSet %q and %q, so it is unclear whose annotations apply; "+
			"both would use it, so rename the one that has no data yet, or its claim template", d.Slots[0].Set.Name, d.Slots[1].Set.Name)
	}
	if d.slot == nil {
		return policy.Set{}, nil
	}
	asked, err := policy.ParseSet(d.slot.Set.Annotations)
	if err != nil {
		return asked, fmt.Errorf("StatefulSet %q: %w", d.slot.Set.Name, err)
	}
	return asked, nil
}
