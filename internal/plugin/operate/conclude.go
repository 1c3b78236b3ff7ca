package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// conclude says how a swap that was followed has ended: the downtime and the way back, or the cause.
func (s Session) conclude(ctx context.Context, sw *v1alpha1.VolumeSwap, gone bool, members []member.Member) error {
	outcome, status := sw.Outcome(), sw.Status
	switch {
	case gone && status.Switched != nil:
		return s.switchedAndGone(sw)
	case gone:
		return fmt.Errorf("swap/%s was deleted, which cancels it", sw.Name)
	case outcome.Status != metav1.ConditionTrue && status.Switched != nil:
		cause := strings.TrimSuffix(outcome.Message, plan.GoBackClause(sw)) // the controller does not know how this user reaches the cluster
		back, why := s.wayBack(ctx, sw, members)
		if back == nil {
			return fmt.Errorf("swap/%s failed (%s): %s. Nothing was rolled back. %s", sw.Name, outcome.Reason, cause, why)
		}
		return advice.Errorf(back, "swap/%s failed (%s): %s. Nothing was rolled back. The way back:", sw.Name, outcome.Reason, cause)
	case outcome.Status != metav1.ConditionTrue:
		return s.withWayOut(ctx, sw, failureOf(sw))
	}
	if len(sw.Spec.Seeds) > 0 {
		s.concludeSeeds(ctx, sw, members)
		return nil
	}
	if sw.Spec.Workload != nil && status.Ready == nil {
		s.Sayf("Done: the volumes of %s are switched. No pod has started on them, since none is asked for.", members[0].Name())
	} else {
		present, absent := s.splitByPresence(ctx, members)
		s.Sayf("%s", doneText(status, present, absent))
	}
	if status.Switched == nil {
		return nil
	}
	until := page.Moment(status.Switched.Add(sw.Spec.KeepFor.Value()))
	if back, why := s.wayBack(ctx, sw, members); back == nil {
		s.Sayf("The old volumes are kept until %s at least. %s", until, why)
	} else {
		s.Suggest(back, "The old volumes are kept until %s at least. The way back:", until)
	}
	return nil
}

// failureOf is for a swap that has switched nothing. An older controller stores no remedies beside the message.
func failureOf(sw *v1alpha1.VolumeSwap) advice.Error {
	outcome := sw.Outcome()
	failure := advice.Error{Reason: outcome.Reason, Message: fmt.Sprintf("swap/%s failed (%s): %s", sw.Name, outcome.Reason, outcome.Message)}
	if tookSnapshots(sw) {
		failure.Message += ". " + snapshotsKept
	} else if stored := sw.Status.Failure; stored != nil && len(stored.Remedies) > 0 {
		failure.Message = strings.TrimSuffix(failure.Message, " "+strings.Join(stored.Remedies, " "))
		failure.Remedies = sift.Map(stored.Remedies, func(line string) advice.Command { return advice.Command{text.Safe(line)} })
	}
	return failure
}

// splitByPresence names the members that their set has now, and those that it has not. The set may have been scaled meanwhile.
func (s Session) splitByPresence(ctx context.Context, members []member.Member) (present, absent []string) {
	if members[0].Set.Kind != "" {
		return member.Names(members), nil // its swap has seen a pod Ready
	}
	now := members[0].Set.Present()
	// If the set cannot be read again, the one from the start has to do.
	if c, err := s.readMembers(ctx); err == nil {
		now = nil
		if set := sift.First(c.Sets, func(set *appsv1.StatefulSet) bool {
			return set.UID == members[0].Set.UID && set.DeletionTimestamp == nil
		}); set != nil {
			now = member.SetOf(set).Present()
		}
	}
	for _, m := range members {
		if slices.ContainsFunc(now, m.Is) {
			present = append(present, m.Name())
		} else {
			absent = append(absent, m.Name())
		}
	}
	return present, absent
}

// doneText calls no member Ready that has no pod.
func doneText(status v1alpha1.SwapStatus, present, absent []string) string {
	all := strings.Join(slices.Concat(present, absent), ", ")
	switch {
	case status.Stopped == nil:
		return fmt.Sprintf("Done: the volumes of %s are switched. Downtime: none, since no pod was stopped.", all)
	case status.Ready == nil || len(present) == 0:
		return fmt.Sprintf("Done: the volumes of %s are switched. No pod has started on them, since the set is scaled down or gone.", all)
	}
	downtime := text.Duration(status.Ready.Sub(status.Stopped.Time).Round(100 * time.Millisecond))
	done := fmt.Sprintf("Done: %s Ready again. Downtime: %s.", strings.Join(present, ", "), downtime)
	if len(absent) > 0 {
		done += fmt.Sprintf(" The volumes of %s are switched too, but no pod has started on them, since the set is scaled down.", strings.Join(absent, ", "))
	}
	return done
}

const snapshotsKept = "A snapshot that the move has taken is kept until its member is Ready on its original volume"

// tookSnapshots tells whether sw is a move that has got as far as a snapshot.
func tookSnapshots(sw *v1alpha1.VolumeSwap) bool {
	return sw.Spec.From.Data().Current && slices.ContainsFunc(sw.Status.Claims, func(c v1alpha1.SwapClaim) bool { return c.VolumeSnapshot != "" })
}

// switchedAndGone gives the way back that needs no swap.
func (s Session) switchedAndGone(sw *v1alpha1.VolumeSwap) error {
	if len(sw.Spec.Seeds) > 0 {
		return fmt.Errorf("swap/%s was deleted too late to cancel it: the claims have their new volumes", sw.Name)
	}
	var commands []advice.Command
	for _, m := range sw.Status.Members {
		words := []string{"restore", m.Name}
		for _, claim := range sw.Status.Claims {
			if claim.Member == m.Name {
				words = append(words, "--from-volume", claim.Template+"="+claim.OldVolume.Name)
			}
		}
		commands = append(commands, s.ordinal(words...))
	}
	return &advice.Error{Message: fmt.Sprintf("swap/%s was deleted too late to cancel it: the volumes are switched. The way back:", sw.Name), Remedies: commands}
}
