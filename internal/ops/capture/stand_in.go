package capture

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// answerWait is how long the controller has to answer for any of the stand-ins.
const answerWait = 30 * time.Second

func inTree(parts []*claimSnapshot) []*claimSnapshot {
	return sift.Only(parts, func(s *claimSnapshot) bool { return s.inTree })
}

// draftStandIns points the drafts for in-tree PVs at their stand-ins, once the drafts have names.
func (j *Job) draftStandIns(ctx context.Context) error {
	drafts := inTree(j.pending)
	if len(drafts) == 0 {
		return nil
	}
	for _, s := range drafts {
		source.TakeThroughStandIn(s.VolumeSnapshot, v1alpha1.ClaimFor(s.claim))
	}
	if err := j.NeedController(ctx); err != nil {
		return fmt.Errorf("claim %s has an in-tree PV, which can be snapshotted only with the controller's help: %w", drafts[0].claim.Name, err)
	}
	return nil
}

// awaitStandIns returns once each in-tree PV among parts has a stand-in that can be snapshotted.
func (j *Job) awaitStandIns(waiting context.Context, parts []*claimSnapshot) error {
	drafts := inTree(parts)
	if len(drafts) == 0 {
		return nil
	}
	waiting, stop := context.WithCancelCause(waiting)
	defer stop(nil)
	silence := time.AfterFunc(answerWait, func() { stop(fmt.Errorf("%s have passed", answerWait)) })
	defer silence.Stop()
	answered := false
	err := j.poll(waiting, "Preparing in-tree volumes", func(ctx context.Context) (waitingFor string, _ error) {
		for _, s := range drafts {
			standIn, err := j.askForStandIn(ctx, s)
			if err != nil {
				return "", err
			}
			if standIn.VolumeID != "" {
				answered, s.Annotations[v1alpha1.SourceVolumeAnnotation] = true, standIn.VolumeID
				silence.Stop()
			}
			if !standIn.Bound {
				waitingFor = "waiting for the controller to make a second PV for claim " + s.claim.Name
			}
		}
		return waitingFor, nil
	})
	if err != nil && waiting.Err() != nil && !answered {
		return fmt.Errorf("stopped waiting (%w), and the controller has made no second PV for the in-tree PV of claim %s; "+
			"see that the controller runs, and upgrade it and its role if they are older than this plugin", err, drafts[0].claim.Name)
	}
	return err
}

func (j *Job) askForStandIn(ctx context.Context, s *claimSnapshot) (source.StandIn, error) {
	standIn, err := source.AskForStandIn(ctx, j.api, s.claim, s.Name)
	if refusal, refused := errors.AsType[*step.RefusedError](err); refused {
		return standIn, &failedError{s.Name, "cannot be taken, since " + refusal.Message}
	}
	return standIn, err
}

// checkStandIn is [Job.checkSource] for an in-tree PV. No other volume can be behind a stand-in's name.
func (j *Job) checkStandIn(ctx context.Context, s *claimSnapshot) error {
	if snapshots.ContentName(s.VolumeSnapshot) != "" {
		s.sourceConfirmed = true
		return nil
	}
	_, err := j.askForStandIn(ctx, s)
	return err
}

// dropStandIns is for a job that has failed. Its user may lack the right to delete a claim.
func (j *Job) dropStandIns(ctx context.Context) {
	for _, s := range inTree(j.pending) {
		if found, err := source.DropStandIn(context.WithoutCancel(ctx), j.api, s.VolumeSnapshot); found && err != nil {
			j.reporter.Warn(fmt.Sprintf("the stand-in PVC %s stays until the controller deletes it, and you can delete it without harm: %v",
				*s.Spec.Source.PersistentVolumeClaimName, err))
		}
	}
}
