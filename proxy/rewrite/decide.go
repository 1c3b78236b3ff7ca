package rewrite

import (
	"context"
	"errors"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

// creation is one CreateVolume call on its way to the driver.
type creation struct {
	*rewriter
	request *csi.CreateVolumeRequest
	name    string
	subject provision.Subject
	// slot is nil for a claim that is no member's.
	slot     *member.Slot
	siblings []sibling

	decision *v1alpha1.Decision
	// counted is true if this call is one of the decision's attempts.
	counted bool
	// news is reported once the decision is stored.
	news []news
}

type news struct {
	reason  reasons.Reason
	message string
}

// decide sets c.decision to the stored one, completing and storing it first if need be.
func (c *creation) decide(ctx context.Context) error {
	ctx, cancel := c.env.Step(ctx)
	defer cancel()
	var err error
	if c.subject, err = provision.Identify(ctx, c.env.Objects, c.request); err != nil {
		return err
	}
	if slot, ok := c.subject.Slot(); ok {
		c.slot = &slot
		done, err := c.members.take(ctx, slot.Set.Namespace+"/"+slot.Name())
		if err != nil {
			return err
		}
		defer done()
	}
	record, err := c.env.Ledger.EditRecord(ctx, c.name, func(record *v1alpha1.VolumeRecord) error {
		c.counted, c.news = false, nil
		if err := c.complete(ctx, record); err != nil {
			return err
		}
		return c.beginRestore(ctx, record)
	})
	if err != nil {
		return err
	}
	c.decision = record.Spec.Decision
	for _, n := range c.news {
		if n.reason == reasons.ClaimsApart {
			c.env.Report.Warn(ctx, kube.AboutClaim(c.subject.Claim), n.reason, n.message)
		} else {
			c.env.Report.Rewrite(ctx, kube.AboutClaim(c.subject.Claim), n.reason, n.message)
		}
	}
	return nil
}

// complete fills in the parts of the record's decision that are missing.
func (c *creation) complete(ctx context.Context, record *v1alpha1.VolumeRecord) error {
	stored := record.Spec.Decision
	switch {
	case record.Spec.Driver == "":
		return errors.New("its record has just been deleted")
	case stored != nil && stored.SourceIgnored:
		return provision.Unconfirmed(stored.Source, record.Status.VolumeID)
	case record.Status.State == v1alpha1.Created:
		// The volume exists, and is what it is.
		if stored == nil {
			record.Spec.Decision = &v1alpha1.Decision{Placement: &v1alpha1.Placement{}}
		} else if stored.Placement == nil {
			return c.recallPlacement(ctx, record)
		}
		return nil
	case stored == nil:
		if err := c.checkStillWanted(record); err != nil {
			return err
		}
	case stored.Placement != nil:
		return c.checkNotOvertaken(ctx, record) // a plain retry
	}

	asked, err := c.annotations()
	if err == nil {
		c.siblings, err = c.readSiblings(ctx)
	}
	if err == nil && stored == nil {
		err = c.checkKeep(ctx)
	}
	if err == nil && stored == nil {
		stored, err = c.decideSource(ctx, record, asked.InitialSnapshot)
	} else if err == nil {
		err = c.checkNotOvertaken(ctx, record)
	}
	if err != nil {
		return err
	}
	if stored.Placement, err = c.decidePlacement(ctx, asked, stored.Source); err != nil {
		return err
	}
	record.Spec.Decision, record.Status.State = stored, v1alpha1.Creating
	return c.goFirst(ctx)
}

// checkStillWanted keeps a request that was waiting for its snapshot from turning into a plain
// create because the claim or the set that asked for the snapshot has gone.
func (c *creation) checkStillWanted(record *v1alpha1.VolumeRecord) error {
	was, now := record.Spec.Claim, c.subject.Claim
	if c.subject.Replaced || (was != nil && was.UID != "" && (now == nil || now.UID != was.UID)) {
		return provision.Refuse("the claim that request %q was made for no longer exists", c.request.GetName())
	}
	return c.checkSetIsThere(record)
}

// checkSetIsThere refuses a claim whose set is gone, as it is for a while when a claim template is changed.
func (c *creation) checkSetIsThere(record *v1alpha1.VolumeRecord) error {
	const gone = "whose annotations say what this claim starts from, is gone; apply it again, or delete the claim"
	switch claim := c.subject.Claim; {
	case len(c.subject.Slots) > 0:
		return nil
	case record.Spec.Member != nil:
		return provision.Refuse("StatefulSet %q, %s", record.Spec.Member.Set, gone)
	case claim != nil && member.MadeBySet(claim) && c.request.GetVolumeContentSource() == nil:
		// One with a source passes: a backup tool restores claims with their managed fields, and before their set.
		return provision.Refuse("the claim's StatefulSet, %s", gone)
	}
	return nil
}

// checkNotOvertaken refuses a retry for which the set now asks for its kept volume, and one of a plain create for which
// it now asks for a snapshot. The driver may have made the empty volume already, and would return it whatever the source.
func (c *creation) checkNotOvertaken(ctx context.Context, record *v1alpha1.VolumeRecord) error {
	// A refusal does not end with the set that caused it. Other retries go on, so that a volume that they made is not leaked.
	if record.Status.State == v1alpha1.Refused && c.subject.Claim != nil && c.subject.Claim.UID != "" {
		if err := c.checkSetIsThere(record); err != nil {
			return err
		}
	}
	decision := record.Spec.Decision
	if err := c.checkNoneToReuse(ctx); err != nil || decision.Source != nil || c.request.GetVolumeContentSource() != nil {
		return err
	}
	asked, err := c.annotations()
	if err == nil && asked.InitialSnapshot != "" && string(asked.InitialSnapshot) != decision.InitialSnapshot {
		return askedTooLate()
	}
	return err
}

func askedTooLate() error {
	return provision.Refuse("the driver was asked for this volume before %s applied to it, so it may exist and be empty; "+
		"delete the claim and its pod, and the set makes them again", v1alpha1.InitialSnapshotAnnotation)
}

// annotations is what the claim's set asks for.
func (c *creation) annotations() (policy.Set, error) {
	slots := c.subject.Slots
	if len(slots) > 1 && slices.ContainsFunc(slots, func(s member.Slot) bool { return len(policy.Annotations(s.Set.Annotations).Ours()) > 0 }) {
		return policy.Set{}, provision.Refuse("the claim's name fits both StatefulSet %q and %q, so it is unclear whose annotations apply; "+
			"both would use it, so rename the one that has no data yet, or its claim template", slots[0].Set.Name, slots[1].Set.Name)
	}
	if c.slot == nil {
		return policy.Set{}, nil
	}
	asked, err := policy.ParseSet(c.slot.Set.Annotations)
	if err != nil {
		return asked, provision.Refuse("StatefulSet %q: %v", c.slot.Set.Name, err)
	}
	return asked, nil
}
