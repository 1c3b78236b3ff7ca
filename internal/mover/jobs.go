//go:build linux

package mover

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/sender"
)

// jobs answers the controller, and runs the latest job that it has sent.
type jobs struct {
	sender *sender.Sender
	tasks  *tasks

	mu      sync.Mutex
	present *run
}

// run is one job from its start to its end.
type run struct {
	job    moverapi.Job
	cancel context.CancelFunc
	// settled is closed when the job is no longer Working, and ended when it no longer uses the sender.
	settled, ended chan struct{}

	mu      sync.Mutex
	state   moverapi.State
	failure *moverapi.Failure
}

func (j *jobs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const longestJob = 1 << 20
	decoder := json.NewDecoder(io.LimitReader(r.Body, longestJob))
	decoder.DisallowUnknownFields() // a newer controller may ask for a check that this mover would leave out
	var job moverapi.Job
	if err := decoder.Decode(&job); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	present := j.start(job)
	if r.URL.Query().Has(moverapi.WaitParameter) {
		select {
		case <-present.settled:
		case <-r.Context().Done():
		case <-time.After(moverapi.LongestWait):
		}
	}
	present.mu.Lock()
	status := moverapi.Status{State: present.state, Failure: present.failure}
	present.mu.Unlock()
	status.Progress = j.sender.Progress()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(status) // the controller asks again
}

// start returns the run of job, which begins once any other has ended.
func (j *jobs) start(job moverapi.Job) *run {
	if len(job.Empty) == 0 {
		job.Empty = nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	previous := j.present
	if previous != nil && reflect.DeepEqual(previous.job, job) {
		return previous
	}
	// A request that was delayed must not start another pass over a target that has been verified.
	if previous != nil && previous.job.Task == moverapi.Final && job.Task != moverapi.Final && job.Round <= previous.job.Round {
		return previous
	}
	ctx, cancel := context.WithCancel(j.tasks.ctx)
	next := &run{job: job, cancel: cancel, state: moverapi.Working, settled: make(chan struct{}), ended: make(chan struct{})}
	j.present = next
	j.tasks.start(func() {
		defer close(next.ended)
		defer cancel()
		if previous != nil {
			previous.cancel()
			<-previous.ended
		}
		j.do(ctx, next)
	})
	return next
}

func (j *jobs) do(ctx context.Context, r *run) {
	began := time.Now()
	klog.InfoS("Starting a job", "task", r.job.Task, "round", r.job.Round)
	settle := func(state moverapi.State, failure *moverapi.Failure) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.state == state {
			return
		}
		if r.state == moverapi.Working {
			close(r.settled)
		}
		r.state, r.failure = state, failure
		klog.InfoS("A job has a result", "task", r.job.Task, "state", state, "after", time.Since(began))
	}
	err := j.sender.Run(ctx, r.job, func() { settle(moverapi.Done, nil) })
	switch {
	case ctx.Err() != nil: // a job that was ended has no result
	case err != nil:
		klog.ErrorS(err, "A job has failed", "task", r.job.Task)
		settle(moverapi.Failed, fail.Of(err))
	default:
		settle(moverapi.Done, nil)
	}
}
