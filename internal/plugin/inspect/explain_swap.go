package inspect

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// lastSwap is the member's running swap, or else its newest. It is nil if there is none.
func (s subject) lastSwap() *v1alpha1.VolumeSwap {
	claims := sift.Map(s.present, func(v *volume) string { return v.ClaimName })
	if s.own != nil {
		claims = append(claims, cluster.ClaimsOf(s.own)...) // a claim does not exist for a moment of its swap
	}
	swaps := sift.Only(s.Swaps, func(sw *v1alpha1.VolumeSwap) bool {
		if sw.Spec.Workload != nil {
			return slices.ContainsFunc(claims, func(claim string) bool { return sw.Spec.HasClaim(claim) })
		}
		return s.slot != nil && sw.Spec.StatefulSet == s.slot.Set.Name && slices.Contains(sw.Spec.Ordinals, s.slot.Ordinal) &&
			(sw.Status.SetUID == "" || sw.Status.SetUID == s.slot.Set.UID)
	})
	if len(swaps) == 0 {
		return nil
	}
	return cmp.Or(sift.First(swaps, (*v1alpha1.VolumeSwap).Running),
		slices.MaxFunc(swaps, func(a, b *v1alpha1.VolumeSwap) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
}

// swapFinding is about the member's last swap, if that runs or has failed.
func (s subject) swapFinding() *finding {
	sw := s.lastSwap()
	if sw == nil {
		return nil
	}
	outcome := sw.Outcome()
	var f *finding
	switch {
	case outcome.Status == metav1.ConditionUnknown:
		f = found(swapRunning, "swap/%s is replacing the volumes, and is at the step %s.", sw.Name, cmp.Or(sw.Status.Step, v1alpha1.StepCheck))
		f.saw("%s", cmp.Or(outcome.Message, "The controller has said nothing of it yet; see that it runs."))
		if sw.Status.Deadline != nil {
			f.saw("Its deadline is %s.", page.Moment(sw.Status.Deadline.Time))
		}
		if sw.Running() {
			f.offer(option, "It goes on by itself. To cancel it, and stay on the original volumes:", s.kubectl("ordinal", "undo", "swap/"+sw.Name))
		} else if s.canUndo(sw) {
			s.offerUndo(f, option, sw)
		}
	case outcome.Status == metav1.ConditionTrue, sw.Status.Switched != nil && (s.ready() || !s.canUndo(sw)):
		return nil
	case sw.Status.Switched == nil && slices.ContainsFunc(s.present, func(v *volume) bool { return pvc.BarredBy(v.Claim) != "" }):
		return nil // the finding about that claim has the choices
	case sw.Status.Switched != nil:
		f = found(swapFailed, "swap/%s switched the volumes, and the pod did not become Ready on them.", sw.Name)
		f.saw("%s: %s", outcome.Reason, strings.TrimSuffix(outcome.Message, plan.GoBackClause(sw)))
		s.offerUndo(f, repair, sw)
	default:
		left := "left the original volumes in place"
		if len(sw.Spec.Seeds) > 0 {
			left = "gave no claim its data. A claim that has got a volume some other way may be empty"
		}
		f = found(swapFailed, "swap/%s failed, and %s.", sw.Name, left)
		f.saw("%s: %s", outcome.Reason, outcome.Message)
		if sw.Spec.From.Data().Current {
			f.saw("Any snapshot that the move took is kept until the member is Ready on its original volume.")
		}
		f.offer(repair, "Delete the swap, which changes no volume. Once the cause is mended, run its command again.", s.kubectl("delete", "volumeswap", sw.Name))
	}
	return f
}

// offerUndo names the member, so that the swap's other members stay as they are.
func (s subject) offerUndo(f *finding, kind fixKind, sw *v1alpha1.VolumeSwap) {
	m, err := s.ResolveMember(s.memberIn(sw))
	if err != nil {
		f.saw("An undo would be refused now: %v.", err)
		return
	}
	members := []member.Member{m}
	s.offerSwap(f, kind, "Go back to the old volumes, as they were at "+page.Moment(sw.Status.Switched.Time)+", WITHOUT what has been written since.",
		suggestion{members, plan.Reversal(sw, members), []string{"undo", m.Name()}})
}

// memberIn is the subject's name among the members of its swap.
func (s subject) memberIn(sw *v1alpha1.VolumeSwap) string {
	if sw.Spec.Workload != nil {
		return sw.Spec.Workload.Member()
	}
	return s.name
}

// copyFailed tells whether the member's newest swap was a move whose data the driver could not copy.
func (s subject) copyFailed() bool {
	sw := s.lastSwap()
	return sw != nil && sw.Spec.From.Data().Current && (sw.Outcome().Reason == reasons.NoSnapshots || sw.Outcome().Reason == reasons.Driver)
}

// canUndo is false once the member has left the swap's new volumes, or the old ones have gone.
func (s subject) canUndo(sw *v1alpha1.VolumeSwap) bool {
	return !slices.ContainsFunc(sw.Status.Claims, func(planned v1alpha1.SwapClaim) bool {
		onNew := sift.First(s.present, func(v *volume) bool { return planned.NewVolume != nil && v.PVName == planned.NewVolume.Name }) != nil
		hasOld := !s.Sees(cluster.PVs) || sift.First(s.Volumes, func(v *volume) bool { return v.PVName == planned.OldVolume.Name && lifecycle.Unclaimed(v.State) }) != nil
		return planned.Member == s.memberIn(sw) && (!onNew || !hasOld || planned.Seeded())
	})
}
