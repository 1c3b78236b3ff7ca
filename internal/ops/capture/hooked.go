package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/quiesce"
)

// whileHeld is the pace of the looks for which an application waits.
var whileHeld = pace{first: 25 * time.Millisecond, longest: 200 * time.Millisecond}

// heldErrorWait is the longest that an application waits for a driver's refusal to pass.
const heldErrorWait = 3 * time.Second

// A turn has the members that are held at one time.
type turn struct {
	members []member.Member
	claims  []string
	parts   []*claimSnapshot
}

func (j *Job) hooked() bool { return j.Hook.Command != "" }

func (j *Job) turns() []turn {
	size := 1
	if j.Hook.Together {
		size = len(j.Members)
	}
	var turns []turn
	for members := range slices.Chunk(j.Members, size) {
		claims := sift.Map(member.SlotsOf(members), member.Slot.Claim)
		parts := sift.Only(j.pending, func(s *claimSnapshot) bool { return slices.Contains(claims, s.claim.Name) })
		turns = append(turns, turn{members, claims, parts})
	}
	return turns
}

// checkHook refuses now what would fail the snapshot only after an application has been held for it.
func (j *Job) checkHook(ctx context.Context) error {
	if !j.hooked() {
		return nil
	}
	if _, err := j.writers(ctx, sift.Map(member.SlotsOf(j.Members), member.Slot.Claim)); err != nil {
		return err
	}
	absent := &snapshotv1.VolumeSnapshot{ObjectMeta: *j.pending[0].ObjectMeta.DeepCopy()}
	if err := j.api.Patch(ctx, absent, client.MergeFrom(absent.DeepCopy()), client.DryRunAll); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("a hook needs the rights to patch VolumeSnapshots, to list pods, and to get and create pods/exec: %w", err)
	}
	return nil
}

// cutUnderHook creates the VolumeSnapshots turn by turn, and confirms them once all are cut.
func (j *Job) cutUnderHook(ctx, waiting context.Context) error {
	turns := j.turns()
	limit := time.Duration(len(turns)) * (j.Hook.Timeout + turnAllowance)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	waiting, stop := context.WithTimeoutCause(waiting, limit, fmt.Errorf("the snapshot was not confirmed within %s", text.Duration(limit)))
	defer stop()

	j.markUnconfirmed(limit)
	for _, s := range j.pending {
		if err := j.api.Create(waiting, s.DeepCopy(), client.DryRunAll); err != nil {
			return fmt.Errorf("create VolumeSnapshot %q: %w", s.Name, err)
		}
	}
	for _, t := range turns {
		if err := j.takeTurn(ctx, waiting, t); err != nil {
			return err
		}
	}
	return j.confirmAll(waiting)
}

func (j *Job) takeTurn(ctx, waiting context.Context, t turn) error {
	if err := j.awaitStandIns(waiting, t.parts); err != nil {
		return err
	}
	writers, err := j.writers(waiting, t.claims)
	if err != nil {
		return err
	}
	step := "Holding the hook of " + text.List(member.Names(t.members))
	if len(writers) == 0 {
		step = "Cutting " + text.List(member.Names(t.members)) + ", where no pod needs the hook"
	}
	j.reporter.Show(step, "")
	defer j.reporter.End()
	err = quiesce.While(waiting, j.Exec, j.Hook, writers, func(held context.Context) error {
		if err := j.create(ctx, t.parts); err != nil {
			return err
		}
		return j.pollAt(held, whileHeld, step, func(ctx context.Context) (string, error) {
			// A member with no pod has no hook that could be lost, and a pod could come and go during a long cut.
			if len(writers) < len(t.members) {
				if err := j.checkWriters(ctx, t, writers); err != nil {
					return "", err
				}
			}
			return j.waitingForCut(ctx, t.parts)
		})
	})
	if err == nil {
		return j.checkWriters(waiting, t, writers)
	}
	if _, explained := errors.AsType[*failedError](err); explained {
		return err
	}
	for _, s := range t.parts {
		switch {
		case s.driverError != "":
			return fmt.Errorf("%w; the driver had failed on VolumeSnapshot %q, which therefore had to be ready: %s", err, s.Name, s.driverError)
		case snapshots.Cut(s.VolumeSnapshot) && !j.isCut(s):
			return fmt.Errorf("%w; VolumeSnapshot %q had a creationTime, but was not ready, so it may not have had its data yet. "+
				"Only if your driver fixes the data by that time, add %s=true to the annotation %s on its CSIDriver, or give --%[3]s=%[5]s",
				err, s.Name, profile.CutsBeforeReady, v1alpha1.ProfileAnnotation, ptr.Deref(s.Spec.VolumeSnapshotClassName, "CLASS"))
		}
	}
	return err
}

// isCut believes a creation time only from a driver that is known to cut first. On a retry, even such a driver may
// report a time for a snapshot that it has only begun.
func (j *Job) isCut(s *claimSnapshot) bool {
	class := s.Spec.VolumeSnapshotClassName // Kubernetes fills in the default
	cutsFirst := s.profile.CutsBeforeReady || (class != nil && slices.Contains(j.CutsBeforeReady, *class))
	return snapshots.Ready(s.VolumeSnapshot) || (cutsFirst && snapshots.Cut(s.VolumeSnapshot) && s.driverError == "")
}

// checkWriters fails if anything but the held containers may have written during the turn.
func (j *Job) checkWriters(ctx context.Context, t turn, writers []hook.Writer) error {
	pods, err := j.listPods(ctx)
	if err != nil {
		return err
	}
	if err := hook.CheckUnchanged(writers, pods, t.claims); err != nil {
		return &failedError{t.parts[0].Name, "is not quiesced, since " + err.Error()}
	}
	return nil
}

// waitingForCut is empty once the driver has fixed the data of all parts. They need not be ready.
func (j *Job) waitingForCut(ctx context.Context, parts []*claimSnapshot) (string, error) {
	if err := j.refresh(ctx, parts); err != nil {
		return "", err
	}
	first := ""
	for _, s := range slices.Backward(parts) {
		waitingFor, err := s.waitingFor(time.Now(), min(j.DriverErrorWait, heldErrorWait))
		if err != nil {
			return "", err
		}
		if !j.isCut(s) || !s.sourceConfirmed {
			first = "waiting for " + waitingFor
		}
	}
	return first, nil
}

func (j *Job) writers(ctx context.Context, claims []string) ([]hook.Writer, error) {
	pods, err := j.listPods(ctx)
	if err != nil {
		return nil, err
	}
	return j.Hook.Writers(pods, claims)
}

func (j *Job) listPods(ctx context.Context) ([]*corev1.Pod, error) {
	pods, err := lookup.Pods(ctx, j.api, j.set.Namespace)
	if err != nil {
		return nil, fmt.Errorf("list the pods that must hold the hook: %w", err)
	}
	return lookup.Pointers(pods), nil
}
