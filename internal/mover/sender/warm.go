//go:build linux

package sender

import (
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/link"
)

const (
	// shortPass is a length below which another pass would gain little.
	shortPass = time.Second
	// shortestRest is the least time between the passes that keep a copy fresh.
	shortestRest = 2 * time.Second
	// tries is how many passes in a row may break before the job fails.
	tries = 3
)

func (s *Sender) warm(ctx context.Context, job moverapi.Job, warmed func()) error {
	settings := pass{limit: newLimit(job.BytesPerSecond)}
	var previous time.Duration
	for done := false; ; {
		took, err := s.warmPass(ctx, job, settings)
		if err != nil {
			return err
		}
		if progress := s.Progress(); !done || klog.V(1).Enabled() {
			klog.InfoS("Made a warm pass", "pass", progress.Pass, "files", progress.Files, "bytes", progress.Bytes, "took", took)
		}
		// A long first pass has copied everything, and says nothing about the final one.
		if previous > 0 || took < shortPass {
			s.progress.expect(s.finalPass())
		}
		done = done || took < shortPass || previous > 0 && took > previous*3/4
		previous = took
		if !done {
			continue
		}
		warmed()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(shortestRest, 2*took)): // the application has its disk to itself for most of the time
		}
	}
}

// warmPass tries again after a lost connection, and after rsync has tripped over a tree that changes under it.
func (s *Sender) warmPass(ctx context.Context, job moverapi.Job, settings pass) (time.Duration, error) {
	for try := 1; ; try++ {
		took, err := s.copyAll(ctx, job, settings, copier.warm)
		if err == nil {
			return took, nil
		}
		_, lost := errors.AsType[*link.LostError](err)
		if ctx.Err() != nil || try == tries || !lost && fail.Of(err).Cause != moverapi.Broken {
			return took, err
		}
		klog.InfoS("A warm pass broke, and starts again", "reason", err)
	}
}

// finalPass estimates Final from the latest warm pass. The volumes are copied at once, and with no limit.
func (s *Sender) finalPass() (longest time.Duration) {
	for _, volume := range s.sources {
		longest = max(longest, volume.finalPass(volume.took-time.Duration(volume.meter.held.Load())))
	}
	return longest
}
