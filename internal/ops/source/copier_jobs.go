package source

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

var awaited = map[moverapi.Task]string{
	moverapi.Check: "the movers to check the files of %s",
	moverapi.Warm:  "the copy of %s, which still runs",
	moverapi.Final: "the final pass over the data of %s, and its verification",
}

// allowTraffic is the fix for a mover that cannot be reached.
var allowTraffic = fmt.Sprintf("if a NetworkPolicy is in the way, allow TCP port %d to the pods with the label app.kubernetes.io/name=%s, "+
	"from each other and from the controller's pods", moverapi.Port, moverapi.Program)

func (c *copier) job(movers addresses, task moverapi.Task) moverapi.Job {
	data := c.swap.Spec.From.Data()
	limit := data.BandwidthLimit.Quantity()
	job := moverapi.Job{
		Task: task, Round: c.swap.Status.Round, Receiver: movers.receiver, VerifyAll: data.Verify == v1alpha1.VerifyFull, BytesPerSecond: limit.Value(),
		Sizes: map[string]int64{},
	}
	// Kubelet creates a missing folder, so the wrong node shows an empty one. Beside its pod, a mover sees what the member does.
	if !onNode(c.member.Pod) {
		job.Filled = c.state.HostPaths
	}
	for _, claim := range c.swap.Status.Claims {
		// After warm passes, measuring the data again would only add to the downtime.
		if size, named := data.Sizes[claim.Name]; named && (task != moverapi.Final || c.state.Cold) {
			quantity := size.Quantity()
			job.Sizes[claim.Name] = quantity.Value()
		}
		// A new block volume may hold what an earlier one left on the disk, so only one that existed before has to be blank.
		if claim.Member == c.member.Name && !c.state.Written && (claim.Available || !pvc.IsBlock(claim)) {
			job.Empty = append(job.Empty, claim.Name)
		}
	}
	return job
}

// await gives the sender a task, and returns nil once that is done.
func (c *copier) await(ctx context.Context, movers addresses, task moverapi.Task) error {
	sender, err := c.run.Pods().Dial(ctx)
	if err != nil {
		return err
	}
	job := c.job(movers, task)
	status, err := sender.Do(ctx, movers.sender, job)
	if err != nil {
		return c.whySilent(err)
	}
	c.state.SilentSince = nil
	p := status.Progress
	c.state.Progress = v1alpha1.CopyProgress{
		Pass: p.Pass, Files: p.Files, TotalFiles: p.TotalFiles, Bytes: p.Bytes, TotalBytes: p.TotalBytes,
		BytesPerSecond: p.BytesPerSecond, FinalPassMilliseconds: p.FinalPass.Milliseconds(),
	}
	switch {
	case status.Failure != nil && c.hasWorked() && slices.Contains([]moverapi.Cause{moverapi.Unreachable, moverapi.Broken}, status.Failure.Cause):
		return lostError(status.Failure.Message)
	case status.Failure != nil:
		return c.refusal(status.Failure)
	case status.State == moverapi.Done:
		return nil
	}
	var over atomic.Bool
	go func() {
		defer over.Store(true)
		_, _ = sender.Wait(context.WithoutCancel(ctx), movers.sender, job) // the next look asks again
	}()
	return step.Waiting(awaited[task], c.member.Name).Until(func(context.Context) bool { return over.Load() })
}

// hasWorked tells whether the movers have passed their check. After that, silence is a crash that kubelet has yet to report, and no NetworkPolicy.
func (c *copier) hasWorked() bool { return c.state.Stage != "" }

func (c *copier) whySilent(cause error) error {
	if c.state.SilentSince == nil {
		c.state.SilentSince = new(metav1.NowMicro())
	}
	if time.Since(c.state.SilentSince.Time) < c.run.Patience() {
		return step.Waiting("the mover of %s to answer", c.member.Name)
	}
	if c.hasWorked() {
		return lostError("the sending mover has stopped answering")
	}
	return step.Refuse(reasons.Network, "the controller cannot reach the mover of %s (%v); %s", c.member.Name, cause, allowTraffic)
}

// refusal adds the fix to what a mover has found.
func (c *copier) refusal(failure *moverapi.Failure) error {
	subject := "the volumes of " + c.member.Name
	var claim *v1alpha1.SwapClaim
	if slices.Contains(c.member.ClaimNames, failure.Volume) {
		claim, subject = c.swap.Status.Claim(failure.Volume), "claim "+failure.Volume
	}
	reason, fix := reasons.Mover, "try again"
	switch failure.Cause {
	case moverapi.NoRoom:
		reason, fix = reasons.NoRoom, "give a larger --size"
	case moverapi.Unreadable, moverapi.Unownable:
		reason, fix = reasons.Files, "mend that file, or choose a class that can hold it"
		if c.state.AsMember {
			fix = "the movers run as the member's runAsUser, since root is not admitted or not served here; " +
				"give the file to that user, or allow the baseline Pod Security level in the namespace during the move"
		}
	case moverapi.Unreachable:
		reason, fix = reasons.Network, allowTraffic
	case moverapi.Differs:
		reason, fix = reasons.CopyDiffers, "see that nothing but the member writes to its volumes, and try again"
	case moverapi.NoData:
		reason, fix = reasons.Source, "name the node that has the data with --from-node, since it is not on "+c.state.SourceNode
	case moverapi.NotEmpty:
		reason, fix = reasons.SharedStorage, "its PV is left as it is; empty or delete that PV, and try again"
		if claim != nil && claim.NewVolume != nil {
			fix = fmt.Sprintf("PV %s is left as it is; empty or delete it, and try again", claim.NewVolume.Name)
			c.run.LeaveBehind(claim)
		}
	}
	return step.Refuse(reason, "%s cannot be copied: %s; %s", subject, failure.Message, fix)
}
