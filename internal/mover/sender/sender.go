//go:build linux

// Package sender does the controller's jobs: it reads the source volumes and drives the receiver.
package sender

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/link"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/receiver"
)

// Dialer connects to the receiver at address, or to this process's own if address is empty.
type Dialer func(ctx context.Context, address string) (*link.Conn, error)

// Sender runs one job at a time.
type Sender struct {
	id       string
	dial     Dialer
	sources  []*source
	progress progress
}

// copier is what differs between file and block volumes.
type copier interface {
	check(context.Context, pass) error
	warm(context.Context, pass) error
	final(context.Context, pass) error
	// forget drops all that is known about the target.
	forget()
	// finalPass estimates a final pass from a warm one.
	finalPass(warm time.Duration) time.Duration
}

type source struct {
	copier
	name string
	// epoch is the target's epoch that the copier's knowledge is from.
	epoch string
	meter meter
	// took is the length of the latest pass.
	took time.Duration
}

// New takes the path of each source by its name.
func New(paths map[string]string, dial Dialer) *Sender {
	s := &Sender{id: rand.Text(), dial: dial}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		volume := &source{name: name, copier: &files{root: paths[name]}}
		if info, err := os.Stat(paths[name]); err == nil && !info.IsDir() {
			volume.copier = &device{path: paths[name]}
		}
		s.sources, s.progress.meters = append(s.sources, volume), append(s.progress.meters, &volume.meter)
	}
	return s
}

// Progress may be called at any time.
func (s *Sender) Progress() moverapi.Progress { return s.progress.read() }

// Run does job. A Warm job calls warmed when it is done, and goes on until ctx ends or a pass fails.
func (s *Sender) Run(ctx context.Context, job moverapi.Job, warmed func()) error {
	switch {
	case job.Task == moverapi.Check:
		return s.check(ctx, job)
	case job.Task != moverapi.Warm && job.Task != moverapi.Final:
		return fmt.Errorf("the mover does not know the task %q", job.Task)
	case len(s.sources) == 0:
		return errors.New("the mover has no source to copy")
	case job.Task == moverapi.Warm:
		return s.warm(ctx, job, warmed)
	}
	_, err := s.copyAll(ctx, job, pass{verifyAll: job.VerifyAll}, copier.final)
	return err
}

func (s *Sender) check(ctx context.Context, job moverapi.Job) error {
	overview, err := s.open(ctx, job, "")
	if err != nil {
		return err
	}
	overview.Close()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(overview.Names, job.Empty)))) {
		if err := s.checkTarget(ctx, job, name); err != nil {
			return fail.In(name, err)
		}
	}
	return s.eachSource(ctx, job, pass{}, copier.check)
}

// checkTarget relies on the receiver to refuse a session for a target that it cannot write to.
func (s *Sender) checkTarget(ctx context.Context, job moverapi.Job, name string) error {
	session, err := s.open(ctx, job, name)
	if err != nil {
		return err
	}
	defer session.Close()
	if slices.Contains(job.Empty, name) {
		return session.CheckEmpty()
	}
	return nil
}

type step func(copier, context.Context, pass) error

// copyAll makes one pass over all volumes, and returns its length.
func (s *Sender) copyAll(ctx context.Context, job moverapi.Job, settings pass, do step) (time.Duration, error) {
	s.progress.beginPass()
	err := s.eachSource(ctx, job, settings, do)
	return s.progress.endPass(), err
}

func (s *Sender) eachSource(ctx context.Context, job moverapi.Job, settings pass, do step) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, volume := range s.sources {
		group.Go(func() error {
			return fail.In(volume.name, s.oneSource(ctx, job, volume, settings, do))
		})
	}
	return group.Wait()
}

func (s *Sender) oneSource(ctx context.Context, job moverapi.Job, volume *source, p pass, do step) (err error) {
	began := time.Now()
	if p.Session, err = s.open(ctx, job, volume.name); err != nil {
		return err
	}
	defer p.Close()
	if volume.epoch != p.Epoch {
		volume.forget()
		volume.epoch = p.Epoch
	}
	p.meter, p.size, p.filled = &volume.meter, job.Sizes[volume.name], slices.Contains(job.Filled, volume.name)
	err = do(volume.copier, ctx, p)
	if err != nil && fail.Of(err).Cause == moverapi.Differs {
		volume.forget()
	}
	volume.took = time.Since(began)
	return err
}

func (s *Sender) open(ctx context.Context, job moverapi.Job, volume string) (*receiver.Session, error) {
	conn, err := s.dial(ctx, job.Receiver)
	if err != nil {
		return nil, err
	}
	return receiver.Open(ctx, conn, s.id, volume)
}
