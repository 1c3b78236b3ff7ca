package inspect

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

const (
	swapRunning = "SwapRunning"
	swapFailed  = "SwapFailed"
)

// swapFinding is about the member's running swap, or else its newest if that has failed.
func (s subject) swapFinding() *finding {
	if s.slot == nil {
		return nil
	}
	swaps := sift.Only(s.Swaps, func(sw *v1alpha1.VolumeSwap) bool {
		return sw.Spec.StatefulSet == s.slot.Set.Name && slices.Contains(sw.Spec.Ordinals, s.slot.Ordinal) && (sw.Status.SetUID == "" || sw.Status.SetUID == s.slot.Set.UID)
	})
	if len(swaps) == 0 {
		return nil
	}
	sw := cmp.Or(sift.First(swaps, (*v1alpha1.VolumeSwap).Running),
		slices.MaxFunc(swaps, func(a, b *v1alpha1.VolumeSwap) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
	outcome, undo := sw.Outcome(), s.kubectl("ordinal", "undo", "swap/"+sw.Name)
	f := &finding{Cause: swapFailed}
	switch {
	case outcome.Status == metav1.ConditionUnknown:
		f.Cause, f.Summary = swapRunning, fmt.Sprintf("swap/%s is replacing its volumes, and is at the step %s.", sw.Name, cmp.Or(sw.Status.Step, v1alpha1.StepCheck))
		f.saw("%s", cmp.Or(outcome.Message, "The controller has said nothing of it yet; see that it runs."))
		if sw.Status.Deadline != nil {
			f.saw("Its deadline is %s.", page.Moment(sw.Status.Deadline.Time))
		}
		f.offer(option, "It goes on by itself. To go back to the original volumes:", undo)
	case outcome.Status == metav1.ConditionTrue, sw.Status.Switched != nil && (s.ready() || !s.canUndo(sw)):
		return nil
	case sw.Status.Switched != nil:
		f.Summary = fmt.Sprintf("swap/%s gave it new volumes, and it did not become Ready on them.", sw.Name)
		f.saw("%s: %s", outcome.Reason, outcome.Message)
		f.offer(repair, "Go back to the old volumes, as they were at "+page.Moment(sw.Status.Switched.Time)+", WITHOUT what it has written since.", undo)
	default:
		f.Summary = fmt.Sprintf("swap/%s failed, and left it on its original volumes.", sw.Name)
		f.saw("%s: %s", outcome.Reason, outcome.Message)
		if sw.Spec.From.Current {
			f.saw("Any snapshot that the move took is kept until the member is Ready on its original volume.")
		}
		f.offer(repair, "Delete the swap, which changes no volume. Once the cause is mended, run its command again.", s.kubectl("delete", "volumeswap", sw.Name))
		if sw.Spec.From.Current && (outcome.Reason == reasons.NoSnapshots || outcome.Reason == reasons.Driver) {
			f.offer(option, "Move it WITHOUT its data. The old volumes are kept for at least a week.", s.kubectl("ordinal", "move", s.name, "--empty"))
		}
	}
	return f
}

// canUndo is false once the member has left the swap's new volumes, or the old ones have gone.
func (s subject) canUndo(sw *v1alpha1.VolumeSwap) bool {
	return !slices.ContainsFunc(sw.Status.Claims, func(planned v1alpha1.SwapClaim) bool {
		onNew := sift.First(s.present, func(v *volume) bool { return planned.NewVolume != nil && v.PVName == planned.NewVolume.Name }) != nil
		hasOld := !s.Sees(cluster.PVs) || sift.First(s.Volumes, func(v *volume) bool { return v.PVName == planned.OldVolume.Name && lifecycle.Unclaimed(v.State) }) != nil
		return planned.Member == s.name && (!onNew || !hasOld)
	})
}
