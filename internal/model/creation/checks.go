package creation

import (
	"fmt"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

var errAskedTooLate = fmt.Errorf("the driver was asked for this volume before %s applied to it, so it may exist and be empty; "+
	"delete the claim and its pod, and the set makes them again", v1alpha1.InitialSnapshotAnnotation)

// checkStillWanted keeps a request that was waiting for its snapshot from turning into a plain
// create because the claim or the set that asked for the snapshot has gone.
func (d *decider) checkStillWanted() error {
	was, now := d.Record.Spec.Claim, d.Claim
	if d.Replaced || (was != nil && was.UID != "" && (now == nil || now.UID != was.UID)) {
		return fmt.Errorf("the claim that request %q was made for no longer exists", d.Request.Name)
	}
	return d.checkSetIsThere()
}

// checkSetIsThere refuses a claim whose set is gone, as it is for a while when a claim template is changed.
func (d *decider) checkSetIsThere() error {
	const gone = "whose annotations say what this claim starts from, is gone; apply it again, or delete the claim"
	switch {
	case len(d.Slots) > 0:
		return nil
	case d.Record.Spec.Member != nil:
		return fmt.Errorf("StatefulSet %q, %s", d.Record.Spec.Member.Set, gone)
	case d.Claim != nil && member.MadeBySet(d.Claim) && !d.Request.HasSource:
		// One with a source passes: a backup tool restores claims with their managed fields, and before their set.
		return fmt.Errorf("the claim's StatefulSet, %s", gone)
	}
	return nil
}

// checkRetry refuses a retry for which the set now asks for its kept volume, and one of a plain create for which
// it now asks for a snapshot. The driver may have made the empty volume already, and would return it whatever the source.
func (d *decider) checkRetry(stored *v1alpha1.Decision) error {
	// A refusal does not end with the set that caused it. Other retries go on, so that a volume that they made is not leaked.
	if d.Record.Status.State == v1alpha1.Refused && d.Claim != nil && d.Claim.UID != "" {
		if err := d.checkSetIsThere(); err != nil {
			return err
		}
	}
	if err := d.checkNoneToReuse(); err != nil || stored.Source != nil || d.Request.HasSource {
		return err
	}
	asked, err := d.setPolicy()
	if err == nil && asked.InitialSnapshot != "" && string(asked.InitialSnapshot) != stored.InitialSnapshot {
		return errAskedTooLate
	}
	return err
}

// checkKeep makes no volume under a keep-for that cannot be read, and none for a claim that is to get its kept one back.
func (d *decider) checkKeep() error {
	if d.Claim == nil {
		return nil
	}
	d.need(Namespace, Class)
	if _, err := policy.KeepFor(d.Namespace); err != nil {
		return fmt.Errorf("namespace %q: %w", d.Claim.Namespace, err)
	}
	if d.Class != nil {
		if _, err := policy.KeepFor(d.Class.Annotations); err != nil {
			return fmt.Errorf("StorageClass %q: %w", d.Class.Name, err)
		}
	}
	return d.checkNoneToReuse()
}

// reuses reads only that annotation, so that a mistake in another does not hide it from a retry.
func (d *decider) reuses() bool {
	return d.slot != nil && d.slot.Set.Reuses()
}

// checkNoneToReuse goes by the PV's note, which is there from before the claim went, even if the controller is behind.
func (d *decider) checkNoneToReuse() error {
	// A claim that is mounted by name, and that names a source of its own, gets that data.
	byName := d.Claim != nil && len(d.Slots) == 0 && !d.Request.HasSource && d.Claim.Labels[v1alpha1.SwapLabel] == ""
	if !d.reuses() && !byName {
		return nil
	}
	d.need(ClaimRecords)
	for _, pv := range d.ClaimPVs {
		if pv.DeletionTimestamp != nil {
			continue
		}
		note, err := retention.Read(pv)
		if byName && !policy.ReusesByName(d.Claim.Annotations, nil, note != nil && note.Reuse) {
			continue
		}
		if err != nil {
			return err
		}
		// The volume never goes back as this call's reply: the provisioner would delete it if it is smaller than asked.
		if note.Reusable() && note.Claim.Namespace == d.Claim.Namespace && note.Claim.Name == d.Claim.Name {
			return fmt.Errorf("claim %s is to get its kept volume %s back, so no new one is made; "+
				"if it stays Pending, its ReuseRefused Event says why", d.Claim.Name, pv.Name)
		}
	}
	return nil
}
