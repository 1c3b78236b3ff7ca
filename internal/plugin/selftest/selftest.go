// Package selftest tries on a cluster's own storage what csi-ordinal depends on, and says which profile follows.
//
// A run has a namespace and a copy of the StorageClass, both of the run's name. The copy has the reclaim policy Retain,
// so no volume is deleted unless the gate allows that, even if the run is killed. It also marks each of the run's PVs,
// and keeps the run's claims from binding somebody's idle PV.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// Options are the flags of selftest.
type Options struct {
	Class string
	// Image is empty for the installed tools image.
	Image string
	Size  resource.Quantity
	Yes   bool
	// Format is json, yaml, or empty for a table.
	Format string
	// Timeout bounds each wait.
	Timeout, DriverErrorWait time.Duration
}

const namePrefix = "ordinal-selftest-"

// A run is one selftest. A clean-up after a killed one has no setting.
type run struct {
	*session.Session
	setting
	options Options
	// name is that of the namespace and of the copy of the class.
	// Each claim has it in its name, and so has a folder that is named after a claim.
	name     string
	progress *page.Progress
	// doing is the step that progress shows.
	doing  string
	report report
	// first is set once two volumes are known to be separate.
	first written
	set   *appsv1.StatefulSet
	// leftPVs has, by name, why the gate lets a PV not go.
	leftPVs map[string]string
}

func newRun(s *session.Session, name string, o Options) *run {
	if o.Format != "" {
		s.Prose = s.ErrOut
	}
	return &run{Session: s, options: o, name: name, progress: &page.Progress{Out: s.Prose}}
}

// Run says what it will create, asks, makes the checks, removes what it has created, and prints the results.
func Run(ctx context.Context, s *session.Session, o Options) error {
	r := newRun(s, namePrefix+rand.String(8), o)
	if err := r.readSetting(ctx); err != nil {
		return err
	}
	if refusal := gate.Decide(gate.Provision{Class: r.model, Profile: r.profile}); refusal != nil {
		r.report.skip(fixedFolder(r.model), separateCheck)
		r.report.skip(needsSeparate, allChecks...)
		return r.conclude(nil)
	}
	if err := r.checkRights(ctx); err != nil {
		return err
	}
	if err := s.Confirm(r.preview(), o.Yes); err != nil {
		return err
	}
	// Ctrl-C also ends a program that reads our output, and a write to it must not end the clean-up.
	signal.Ignore(syscall.SIGPIPE)
	trying, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(trying, stop) // a second signal ends the program
	r.Suggest(r.cleanupCommand(), "Ctrl-C ends the test and removes everything. If this program is killed, remove everything with:")
	failure := r.setUp(trying)
	if failure == nil {
		r.tryAll(trying)
	}
	r.progress.End()
	if trying.Err() != nil {
		failure = errors.New("the selftest was interrupted")
		r.Sayf("Interrupted. A second Ctrl-C also ends the clean-up.")
	}
	stop()
	if failure != nil {
		r.report.skip("the selftest ended early", allChecks...)
	}
	return r.conclude(also(failure, r.cleanUp(ctx)))
}

// setUp creates the class first, since a clean-up knows a run by its class.
func (r *run) setUp(ctx context.Context) error {
	r.begin("Creating the namespace and the copy of the class")
	r.copy = copyOf(r.model, r.class.Name, r.name)
	if err := r.API.Create(ctx, r.copy); err != nil {
		return fmt.Errorf("create StorageClass %s: %w", r.name, err)
	}
	if ptr.Deref(r.copy.ReclaimPolicy, "") != corev1.PersistentVolumeReclaimRetain {
		return fmt.Errorf("admission has changed the reclaim policy of StorageClass %s; let classes of that name have Retain", r.name)
	}
	if err := r.API.Create(ctx, newNamespace(r.name)); err != nil {
		return fmt.Errorf("create namespace %s: %w", r.name, err)
	}
	return r.await(ctx, func(ctx context.Context) error {
		account, err := lookup.Find[corev1.ServiceAccount](ctx, r.API, r.name, "default")
		if account == nil && err == nil {
			return step.Waiting("the namespace's default ServiceAccount")
		}
		return err
	})
}

// tryAll makes each check that the earlier ones allow.
func (r *run) tryAll(ctx context.Context) {
	if !r.try(ctx, separateCheck, r.trySeparate) {
		r.skip(ctx, needsSeparate, allChecks...)
		return
	}
	if err := r.checkRemovable(ctx); err != nil {
		r.skip(ctx, err.Error(), allChecks...)
		return
	}
	r.trySnapshots(ctx)
	r.tryMember(ctx)
}

// try makes one check, unless that has a result already, and tells whether the answer is yes.
func (r *run) try(ctx context.Context, c check, attempt func(context.Context) (answer, error)) bool {
	if ctx.Err() != nil || r.report.result(c) != "" {
		return false
	}
	r.begin("Trying whether " + questions[c])
	found, err := attempt(ctx)
	if err != nil && ctx.Err() != nil {
		return false
	}
	r.report.add(c, found, err)
	return err == nil
}

// skip gives no reason after Ctrl-C, since the check that this one needs has then not failed.
func (r *run) skip(ctx context.Context, why string, checks ...check) {
	if ctx.Err() == nil {
		r.report.skip(why, checks...)
	}
}

func (r *run) begin(doing string) {
	r.doing = doing
	r.progress.Show(doing, "")
}

// also is errors.Join on one line.
func also(first, second error) error {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return fmt.Errorf("%w. Also, %w", first, second)
}
