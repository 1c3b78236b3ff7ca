package plan

import (
	"context"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// source is what the planner knows of one kind of source. Each kind has a file of its own.
type source struct {
	// choose finds what one claim's new volume is made from.
	choose func(*planner, context.Context, *plannedMember, *plannedClaim) error
	// check, if set, runs once all sources are chosen.
	check func(*planner, context.Context) error
	// relocates is true if a member is to leave its zone, unless the swap names a place.
	relocates bool
	// madeAfterStop is true if the new volumes do not exist yet when the members are stopped.
	madeAfterStop bool
}

func sourceOf(from v1alpha1.SwapSource) source {
	switch {
	case from.Volumes != nil:
		return fromVolumes
	case from.Current:
		return fromCurrent
	case from.Empty:
		return fromNothing
	}
	return fromSnapshots
}

// fromNothing gives the members empty volumes.
var fromNothing = source{
	choose: (*planner).chooseClass, relocates: true,
}

func (s *planner) chooseSources(ctx context.Context) error {
	from := s.swap.Spec.From
	if max(len(from.Volumes), len(from.VolumeSnapshots)) > len(s.swap.Spec.Replaces) {
		return Refuse(reasons.Source, "spec.from names more claims than the members have")
	}
	for _, m := range s.members {
		for _, one := range m.claims {
			if err := s.source.choose(s, ctx, m, one); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *planner) checkSource(ctx context.Context) error {
	if s.source.check == nil {
		return nil
	}
	return s.source.check(s, ctx)
}
