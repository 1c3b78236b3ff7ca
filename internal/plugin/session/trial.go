package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
)

// A Trial is what the planner says of a swap that a message is about to suggest. No message suggests one that it refuses.
type Trial struct {
	// Flags are those that the command needs to pass.
	Flags []string
	// Refusal is set if no flag helps.
	Refusal *advice.Error
	// Unchecked is why the checks could not be finished, which is mostly for want of a right.
	Unchecked error
}

// Try runs the checks that restore, move and undo would run for swap. It changes nothing.
func (s *Session) Try(ctx context.Context, swap *v1alpha1.VolumeSwap) (t Trial) {
	swap = swap.DeepCopy()
	for {
		_, err := plan.Check(ctx, s.API, swap.DeepCopy())
		switch refusal, refused := errors.AsType[*advice.Error](err); {
		case !refused:
			t.Unchecked = err
			return t
		case refusal.Reason == reasons.Budget && swap.Spec.Stop != v1alpha1.Delete:
			swap.Spec.Stop, t.Flags = v1alpha1.Delete, append(t.Flags, "--disable-eviction")
		case refusal.Reason == reasons.Unsure && !swap.Spec.Force:
			swap.Spec.Force, t.Flags = true, append(t.Flags, "--force")
		default:
			t.Refusal = refusal
			return t
		}
	}
}

// Caveat says what the flags give up. It is empty, or whole sentences that each end in a space.
func (t Trial) Caveat() (caveat string) {
	if slices.Contains(t.Flags, "--disable-eviction") {
		caveat += "A disruption budget is in the way, and --disable-eviction ignores it. "
	}
	if slices.Contains(t.Flags, "--force") {
		caveat += "The checks cannot tell whether the pod can run there, and --force goes on. "
	}
	return caveat
}

// Why is the refusal as a clause, without the commands that it leads up to.
func (t Trial) Why() string {
	why := t.Refusal.Message
	if at := strings.LastIndex(why, "; "); len(t.Refusal.Remedies) > 0 && at > 0 {
		return why[:at]
	}
	return why
}
