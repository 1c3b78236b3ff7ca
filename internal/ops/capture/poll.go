package capture

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// A pace has the pauses between looks, which grow.
type pace struct{ first, longest time.Duration }

// poll reports what look waits for, until that is nothing. It waits through an outage of the API server.
func (j *Job) poll(ctx context.Context, step string, look func(context.Context) (waitingFor string, err error)) error {
	defer j.reporter.End()
	// A large disk can take an hour.
	return j.pollAt(ctx, pace{first: 125 * time.Millisecond, longest: 5 * time.Second}, step, look)
}

// pollAt is [Job.poll] for a step that its caller ends.
func (j *Job) pollAt(ctx context.Context, p pace, step string, look func(context.Context) (waitingFor string, err error)) error {
	for pause := p.first; ; pause = min(pause+pause/8, p.longest) {
		waitingFor, err := look(ctx)
		_, failed := errors.AsType[*failedError](err)
		switch {
		case failed, apierrors.IsForbidden(err), apierrors.IsUnauthorized(err), err == nil && waitingFor == "":
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			waitingFor = "waiting for the API server: " + err.Error()
		}
		j.reporter.Show(step, waitingFor)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
