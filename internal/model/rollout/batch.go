package rollout

import (
	"cmp"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// Due lists the rollouts of a batch that wait, and may run now. all may have other rollouts too.
// A paused rollout gives up its place, and one that would only wait for a [Rival] of its batch takes none.
func Due(batch *v1alpha1.Batch, all []*v1alpha1.VolumeRollout) []*v1alpha1.VolumeRollout {
	free := int(batch.Parallel)
	var waiting []*v1alpha1.VolumeRollout
	for _, r := range all {
		switch {
		case r.Spec.Batch == nil || r.Spec.Batch.Name != batch.Name || r.Ended():
		case r.Status.Phase == v1alpha1.RolloutRunning:
			free--
		case !r.Spec.Paused && !r.Spec.Cancelled:
			waiting = append(waiting, r)
		}
	}
	slices.SortFunc(waiting, earlier)
	var due []*v1alpha1.VolumeRollout
	for _, r := range waiting {
		if len(due) >= free {
			break
		}
		neighbours := sift.Only(all, func(other *v1alpha1.VolumeRollout) bool { return other.Namespace == r.Namespace && SameBatch(r, other) })
		if len(r.Status.Members) > 0 || Rival(r, neighbours) == nil {
			due = append(due, r)
		}
	}
	return due
}

func earlier(a, b *v1alpha1.VolumeRollout) int {
	if SameBatch(a, b) && a.Spec.Batch.Position != b.Spec.Batch.Position {
		return cmp.Compare(a.Spec.Batch.Position, b.Spec.Batch.Position)
	}
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// SameBatch tells whether two rollouts take turns.
func SameBatch(a, b *v1alpha1.VolumeRollout) bool {
	return a.Spec.Batch != nil && b.Spec.Batch != nil && a.Spec.Batch.Name == b.Spec.Batch.Name
}

// Overlap tells whether two changes in one namespace are to the same workload or to the same claim.
func Overlap(a, b v1alpha1.SwapSpec) bool {
	for claim := range a.Replaces {
		if _, shared := b.Replaces[claim]; shared {
			return true
		}
	}
	if a.Workload != nil && b.Workload != nil {
		return *a.Workload == *b.Workload
	}
	return a.StatefulSet == b.StatefulSet
}

// Rival returns the rollout that has r's workload before r, or nil. others are those of r's namespace. r need not exist yet.
func Rival(r *v1alpha1.VolumeRollout, others []*v1alpha1.VolumeRollout) *v1alpha1.VolumeRollout {
	return sift.First(others, func(other *v1alpha1.VolumeRollout) bool {
		begun := len(other.Status.Members) > 0
		sameOwner := SameBatch(r, other) && r.Spec.Batch.Owner != "" && r.Spec.Batch.Owner == other.Spec.Batch.Owner
		return other.UID != r.UID && !other.Ended() && (sameOwner || Overlap(r.Spec.Swap, other.Spec.Swap)) &&
			(begun || r.UID == "" || earlier(other, r) < 0)
	})
}
