package swap

import (
	"context"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// prepare does all that can be done while the pods run.
func (r *run) prepare(ctx context.Context) error {
	err := inOrder(ctx,
		r.forEach(r.lockVolumes), r.forEach(r.checkIntact), r.source.prepare, r.tidy, r.forEach(r.checkDeletable), r.source.awaitStop)
	if err != nil {
		return err
	}
	r.status.Deadline = deadlineIn(r.swap.Spec.Deadline)
	return r.goTo(v1alpha1.StepStop)
}
