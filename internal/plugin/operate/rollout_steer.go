package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// Steering is a verb that changes a rollout which has not ended.
type Steering string

// The verbs.
const (
	Pause  Steering = "pause"
	Resume Steering = "resume"
	Cancel Steering = "cancel"
)

// Steer pauses, resumes or cancels the rollouts that target stands for.
func (s Session) Steer(ctx context.Context, verb Steering, target string) error {
	all, err := s.rolloutsOf(ctx, target)
	if err != nil {
		return err
	}
	open := sift.Only(all, func(r *v1alpha1.VolumeRollout) bool { return !r.Ended() })
	if len(open) == 0 {
		last := all[len(all)-1]
		return fmt.Errorf("rollout/%s has ended (%s), so there is nothing to %s. Running its command again skips the members that are done",
			last.Name, last.Outcome().Reason, verb)
	}
	// The end of a queue goes first, or each rollout that stops would give its place to the next.
	if verb != Resume {
		slices.Reverse(open)
	}
	var errs []error
	for _, r := range open {
		errs = append(errs, s.steer(ctx, verb, r))
	}
	return errors.Join(errs...)
}

func (s Session) steer(ctx context.Context, verb Steering, r *v1alpha1.VolumeRollout) error {
	change, effect := `"cancelled": true`, "is cancelled. A member whose swap is running is put back, and the members that are done stay so"
	switch verb {
	case Pause:
		change, effect = `"paused": true`, "is paused. A member that is being changed finishes first"
	case Resume:
		change, effect = `"paused": false`, "goes on"
	case Cancel:
	}
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "spec": {%s}}`, r.UID, change)
	if err := s.API.Patch(ctx, r, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("%s rollout/%s: %w", verb, r.Name, err)
	}
	s.Sayf("rollout/%s in namespace %s %s.", r.Name, r.Namespace, effect)
	return nil
}

// errNoRollout means that a target stands for none.
var errNoRollout = errors.New("there is no rollout")

// rolloutsOf returns at least one, oldest first.
func (s Session) rolloutsOf(ctx context.Context, target string) ([]*v1alpha1.VolumeRollout, error) {
	var list v1alpha1.VolumeRolloutList
	var err error
	batch, isBatch := strings.CutPrefix(target, "batch/")
	if isBatch {
		err = s.API.List(ctx, &list, client.HasLabels{v1alpha1.BatchLabel})
	}
	if !isBatch || apierrors.IsForbidden(err) {
		err = s.API.List(ctx, &list, client.InNamespace(s.Namespace))
	}
	if err != nil && !lookup.KindMissing(err) {
		return nil, fmt.Errorf("list rollouts: %w", err)
	}
	named, all := cluster.ParseTarget(target), lookup.Pointers(list.Items)
	found := sift.Only(all, func(r *v1alpha1.VolumeRollout) bool {
		switch {
		case isBatch:
			return r.Spec.Batch != nil && r.Spec.Batch.Name == batch
		case named.Kind == cluster.RolloutTarget:
			return r.Name == named.Name
		}
		return survey.Subject(r.Spec.Swap) == named.String()
	})
	if len(found) == 0 {
		names := sift.Map(all, func(r *v1alpha1.VolumeRollout) string { return "rollout/" + r.Name })
		return nil, fmt.Errorf("%w for %q; %s", errNoRollout, target, text.Choices("rollouts", names))
	}
	slices.SortStableFunc(found, func(a, b *v1alpha1.VolumeRollout) int {
		if isBatch {
			return int(a.Spec.Batch.Position - b.Spec.Batch.Position)
		}
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	return found, nil
}
