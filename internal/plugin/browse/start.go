package browse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// An obstacle is what the pod's start is waiting for.
type obstacle struct {
	message string
	// patience is how long the obstacle may last. With zero, only the timeout ends the wait.
	patience time.Duration
}

// AwaitStart returns once the pod runs, or with the reason why it will not.
func (b *Browse) AwaitStart(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, b.options.Timeout)
	defer cancel()
	progress := &page.Progress{Out: b.session.ErrOut}
	defer progress.End()
	var last obstacle
	var since time.Time
	for {
		now, err := b.look(ctx)
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("pod %s has not started after %s (%s); --timeout gives it longer",
				b.Pod.Name, text.Duration(b.options.Timeout), cmp.Or(last.message, "nothing says why"))
		case err != nil:
			return err
		case now == nil:
			progress.End()
			for _, line := range b.contents {
				b.session.Sayf("%s", line)
			}
			return nil
		case now.patience != last.patience:
			since = time.Now()
		case now.patience > 0 && time.Since(since) > now.patience:
			return fmt.Errorf("pod %s cannot start: %s", b.Pod.Name, now.message)
		}
		last = *now
		progress.Show("Starting pod "+b.Pod.Name, now.message)
		progress.Pause(ctx, pollEvery)
	}
}

// look returns nil for a pod that runs, and an error for one that never will.
func (b *Browse) look(ctx context.Context) (*obstacle, error) {
	patience := b.options.Patience
	pod, err := lookup.Find[corev1.Pod](ctx, b.session.API, b.Pod.Namespace, b.Pod.Name)
	if err != nil {
		return &obstacle{message: "the pod cannot be read: " + err.Error(), patience: patience}, nil //nolint:nilerr // it may pass
	}
	if err := checkAlive(b.Pod.Name, pod); err != nil {
		return nil, err
	}
	b.Pod = pod
	switch status, answered := browsing.ReadStatus(pod); {
	case status.Refusal != "":
		return nil, errors.New(status.Refusal)
	case !answered:
		return &obstacle{patience: patience / 2, message: "the controller has not answered; it must be running, and of a version that has browse"}, nil
	case browsing.Gated(pod):
		return &obstacle{message: status.Waiting}, nil
	case pod.Status.Phase == corev1.PodRunning:
		return nil, nil
	}
	// A user who may not list Events still learns of the other kinds of trouble.
	switch trouble, _ := (tools.Pods{Client: b.session.API}).Diagnose(ctx, pod); trouble.Kind {
	case tools.NoImage:
		return &obstacle{message: trouble.Message, patience: patience / 4}, nil
	case tools.NoPlace:
		return &obstacle{message: trouble.Message, patience: patience}, nil
	case tools.NoMount: // an attach often fails a few times first
		return &obstacle{message: trouble.Message, patience: 3 * patience}, nil
	default:
		return &obstacle{message: "waiting for the node to mount the volumes and pull the image"}, nil
	}
}

// checkAlive says how a pod has ended, if it has. pod is nil if it has gone.
func checkAlive(name string, pod *corev1.Pod) error {
	switch {
	case pod == nil || pod.DeletionTimestamp != nil:
		return fmt.Errorf("pod %s was deleted", name)
	case !lifecycle.PodEnded(pod):
		return nil
	case pod.Status.Message != "":
		return fmt.Errorf("pod %s has ended: %s", name, pod.Status.Message)
	}
	why := "it gave no reason"
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil {
			why = cmp.Or(ended.Message, ended.Reason)
		}
	}
	return fmt.Errorf("pod %s has ended: %s; its image must have sleep", name, why)
}
