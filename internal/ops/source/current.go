package source

import (
	"context"
	"slices"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// currentData gives the members their own data, through snapshots that are taken once they have stopped.
type currentData struct{ empty }

func (s currentData) Traits() Traits {
	return Traits{Relocates: s.relocates(), Copies: true, MadeAfterStop: true}
}

func (currentData) Spoil(r Run)                         { r.StartOver() }
func (currentData) Describe(*v1alpha1.SwapClaim) string { return "with a copy of its data" }

func (s currentData) Finish(ctx context.Context, originals map[string]string) error {
	return keepSnapshots(ctx, s.c, s.swap, originals)
}

func (s currentData) Choose(ctx context.Context, one *Claim) (err error) {
	if err := s.chooseClass(ctx, one); err != nil {
		return err
	}
	if one.Planned.SnapshotClass, err = SnapshotClass(ctx, s.c, one.PV, ""); err != nil {
		return err
	}
	_, sized := s.swap.Spec.From.Data().Sizes[one.PVC.Name]
	if has := one.PV.Spec.Capacity.Storage(); sized && one.Size.Cmp(*has) < 0 {
		return step.Refuse(reasons.NoSnapshots, "a snapshot of claim %s, whose volume has %s, cannot be restored into %s", one.PVC.Name, has, &one.Size)
	}
	if driver := volumes.HeldUnder(one.PV).Driver; driver != one.Driver() {
		return step.Refuse(reasons.NoSnapshots, "PV %q is driver %q's and its StorageClass is %q's, which cannot restore its snapshot", one.PV.Name, driver, one.Class.Provisioner)
	}
	if err := s.chooseRestoringClass(ctx, one); err != nil {
		return err
	}
	zonal, err := isZonal(ctx, s.c, one.Planned.SnapshotClass)
	if zonal {
		one.Reach = placement.Reaches(one.PV)
	}
	return err
}

// Check refuses a move whose final snapshot the driver would not take, and drops a rehearsal that would use that up.
func (s currentData) Check(ctx context.Context, members []*Member) (Findings, error) {
	var found Findings
	for _, one := range slices.Concat(sift.Map(members, func(m *Member) []*Claim { return m.Claims })...) {
		a, err := readAllowance(ctx, s.c, one.Profile, one.PV)
		if err != nil {
			return found, err
		}
		if !a.hasRoomFor(1) {
			return found, step.Refuse(reasons.NoSnapshots, "driver %q allows %d snapshots of a volume, and claim %s has %d, so the move could not take its own; "+
				"delete one of them, or if the driver allows more, add %s=NUMBER to the annotation %s on its CSIDriver",
				one.Driver(), a.MaxSnapshots, one.PVC.Name, len(a.taken), profile.MaxSnapshots, v1alpha1.ProfileAnnotation)
		}
		found.NoRehearsal = found.NoRehearsal || !a.hasRoomFor(2) || a.SnapshotInterval > 0
	}
	if found.NoRehearsal {
		found.Warnings = []string{"the driver limits snapshots, so the move is not rehearsed. If its one snapshot cannot be restored, the member is put back after a stop."}
	}
	return found, nil
}

// Prepare takes a first snapshot, which can take hours and makes the final one incremental. For running members it
// also rehearses: it restores that snapshot and throws the copy away, which proves the driver before anything stops.
func (s currentData) Prepare(ctx context.Context, r Run) error {
	status := &s.swap.Status
	if err := r.Probe(ctx); err != nil || status.Rehearsed {
		return err
	}
	worthIt, err := r.WorthRehearsing(ctx)
	if err != nil {
		return err
	}
	if err := s.takeFirstSnapshots(ctx, r, worthIt); err != nil {
		return err
	}
	begun := slices.ContainsFunc(status.Claims, func(c v1alpha1.SwapClaim) bool { return c.Scratch != nil })
	if worthIt || begun {
		if err := restoreVolumes(ctx, r); err != nil {
			return err
		}
		if err := r.TryMounts(ctx); err != nil {
			return err
		}
	}
	r.StartOver()
	status.Rehearsed = true
	return r.Save(ctx)
}

// takeFirstSnapshots spends none of a limited number on a snapshot that is not to be restored. A second try may need it.
func (s currentData) takeFirstSnapshots(ctx context.Context, r Run, toRestore bool) error {
	return step.Each(ctx, s.swap, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		if !toRestore && planned.VolumeSnapshot == "" {
			if _, driver, err := step.OldVolume(ctx, s.c, planned); err != nil || driver.MaxSnapshots > 0 {
				return err
			}
		}
		return takeSnapshot(ctx, s.c, r, s.swap, planned)
	})
}

// AwaitStop waits, while the members still run, until the driver will take the final snapshots.
func (s currentData) AwaitStop(ctx context.Context) error {
	return step.Each(ctx, s.swap, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		pv, driver, err := step.OldVolume(ctx, s.c, planned)
		if err != nil {
			return err
		}
		a, err := readAllowance(ctx, s.c, driver, pv)
		next := a.next()
		passed := func(context.Context) bool { return time.Now().After(next) }
		if err != nil || passed(ctx) {
			return err
		}
		return step.Waiting("%s, since the driver takes one snapshot of claim %s in %s",
			next.UTC().Format(time.RFC3339), planned.Name, driver.SnapshotInterval).Until(passed)
	})
}

func (s currentData) Copy(ctx context.Context, r Run) error {
	err := step.Each(ctx, s.swap, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		return takeSnapshot(ctx, s.c, r, s.swap, planned)
	})
	if err != nil {
		return err
	}
	return restoreVolumes(ctx, r)
}
