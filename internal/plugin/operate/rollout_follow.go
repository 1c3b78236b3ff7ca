package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
)

// longWait is how long a rollout waits before the user is told what for.
const longWait = 3 * time.Second

// The pause between two looks grows with a batch, since each look lists all of it.
const (
	pausePerRollout = 20 * time.Millisecond
	longestPause    = 5 * time.Second
)

// A rolloutFollower prints a line whenever a member's state changes, and keeps rollouts at the newest state that it has seen.
type rolloutFollower struct {
	Session
	rollouts []*v1alpha1.VolumeRollout
	began    time.Time
	gone     map[types.UID]bool
	// told has the last line about each member, and about each rollout's wait.
	told map[string]string
}

// followRollouts returns once each of rollouts has ended or is gone. Several must be one batch.
// It shows a lone rollout's swaps step by step.
func (s Session) followRollouts(ctx context.Context, rollouts ...*v1alpha1.VolumeRollout) error {
	f := &rolloutFollower{Session: s, rollouts: rollouts, began: time.Now(), gone: map[types.UID]bool{}, told: map[string]string{}}
	for {
		err := f.read(ctx)
		switch {
		case ctx.Err() != nil, apierrors.IsForbidden(err), apierrors.IsUnauthorized(err): // waiting will not mend these
			return advice.Errorf(f.listCommand(), "stopped waiting (%v), and the controller goes on; see how far it is with:",
				cmp.Or(context.Cause(ctx), err))
		case err != nil:
			f.tell("", "Waiting for the API server: "+err.Error())
		case !slices.ContainsFunc(rollouts, func(r *v1alpha1.VolumeRollout) bool { return !r.Ended() && !f.gone[r.UID] }):
			return nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(pollEvery+pausePerRollout*time.Duration(len(rollouts)), longestPause)):
		}
	}
}

// namespace is empty if the rollouts are in several.
func (f *rolloutFollower) namespace() string {
	first := f.rollouts[0].Namespace
	if slices.ContainsFunc(f.rollouts, func(r *v1alpha1.VolumeRollout) bool { return r.Namespace != first }) {
		return ""
	}
	return first
}

func (f *rolloutFollower) listCommand() advice.Command {
	if namespace := f.namespace(); namespace != "" {
		return f.KubectlIn(namespace, "get", "volumerollouts", "-o", "wide")
	}
	return f.Kubectl("get", "volumerollouts", "-o", "wide", "-A")
}

func (f *rolloutFollower) read(ctx context.Context) error {
	var only client.ListOption = client.MatchingFields{"metadata.name": f.rollouts[0].Name}
	if batch := f.rollouts[0].Labels[v1alpha1.BatchLabel]; batch != "" {
		only = client.MatchingLabels{v1alpha1.BatchLabel: batch}
	}
	var list v1alpha1.VolumeRolloutList
	if err := f.API.List(ctx, &list, client.InNamespace(f.namespace()), only); err != nil {
		return err
	}
	byUID := map[types.UID]*v1alpha1.VolumeRollout{}
	for _, now := range lookup.Pointers(list.Items) {
		byUID[now.UID] = now
	}
	for _, r := range f.rollouts {
		if f.gone[r.UID] = byUID[r.UID] == nil; !f.gone[r.UID] {
			*r = *byUID[r.UID]
			f.show(ctx, r)
		}
	}
	if time.Since(f.began) > 3*longWait &&
		!slices.ContainsFunc(list.Items, func(r v1alpha1.VolumeRollout) bool { return r.Status.Phase != "" }) {
		f.tell("", "Waiting for the controller. One that is older than this plugin, or that lacks its new role, runs no rollouts.")
	}
	return nil
}

// tell is true if the line is news.
func (f *rolloutFollower) tell(about, line string) bool {
	if f.told[about] == line {
		return false
	}
	f.told[about] = line
	f.Sayf("%s", line)
	return true
}

func (f *rolloutFollower) show(ctx context.Context, r *v1alpha1.VolumeRollout) {
	where, alone := "", r.Spec.Batch == nil
	if !alone {
		where = r.Namespace + "/"
	}
	for i, m := range r.Status.Members {
		label, about := where+m.Name+": ", string(r.UID)+m.Name
		if alone {
			label = fmt.Sprintf("[%d/%d] %s", i+1, len(r.Status.Members), label)
		}
		if m.WhyNoGrowth != "" {
			f.tell(about+" growth", label+"cannot grow in place, since "+m.WhyNoGrowth)
		}
		switch {
		case m.State == v1alpha1.MemberDone && !strings.HasPrefix(f.told[about], label+"done"):
			f.tell(about, label+"done"+f.describeDone(ctx, r, m))
		case m.State == v1alpha1.MemberFailed:
			f.tell(about, label+"failed")
		case m.State == v1alpha1.MemberSkipped && r.Ended():
			f.tell(about, label+"skipped, as it needs no change")
		case m.State != v1alpha1.MemberRunning:
		case m.Way == v1alpha1.ByGrowth:
			f.tell(about, label+"growing in place")
		case f.tell(about, label+"getting new volumes, by swap/"+m.Swap) && alone:
			if swap, _ := lookup.Find[v1alpha1.VolumeSwap](ctx, f.API, r.Namespace, m.Swap); swap != nil {
				_, _ = f.follow(ctx, swap) // the rollout says how it ended
			}
		}
	}
	outcome, since := r.Outcome(), r.Status.WaitingSince
	if r.Status.Phase == v1alpha1.RolloutPaused || outcome.Reason == "Retrying" ||
		(since != nil && time.Since(since.Time).Abs() > longWait) {
		f.tell(string(r.UID), where+survey.Subject(r.Spec.Swap)+": "+outcome.Message)
	}
}

// describeDone also passes on the warnings of the member's swap.
func (f *rolloutFollower) describeDone(ctx context.Context, r *v1alpha1.VolumeRollout, m v1alpha1.RolloutMember) string {
	swap, _ := lookup.Find[v1alpha1.VolumeSwap](ctx, f.API, r.Namespace, m.Swap) // the figure is not worth an error
	switch {
	case m.Way == v1alpha1.ByGrowth && m.RestartedPod != "":
		return ", grown in place. Its pod was restarted, since the file system did not grow while it ran."
	case m.Way == v1alpha1.ByGrowth:
		return ", grown in place with no stop."
	case swap == nil:
		return "."
	}
	for _, warning := range swap.Status.Warnings {
		f.Warn(warning)
	}
	if swap.Status.Stopped == nil || swap.Status.Ready == nil {
		return "."
	}
	return ". Downtime: " + text.Duration(swap.Status.Ready.Sub(swap.Status.Stopped.Time).Round(100*time.Millisecond)) + "."
}
