package operate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// detachable ends on Ctrl-C or after timeout, if that is not zero. Its cause says which.
func detachable(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	if timeout == 0 {
		return ctx, stop
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("--timeout has passed"))
	return ctx, func() { cancel(); stop() }
}

// A follower shows a swap's steps, and keeps swap at the newest state that it has seen.
type follower struct {
	Session
	progress *page.Progress
	swap     *v1alpha1.VolumeSwap
	gone     bool
	// step is the one that was last shown.
	step v1alpha1.Step
	// podState is what a member that is not Ready was last seen to do, and podRead when.
	podState string
	podRead  time.Time
}

// follow returns once sw is done or gone; one that is being deleted is followed until it is gone.
// It needs nothing but the swap, so neither the controller nor the API server has to stay up.
func (s Session) follow(ctx context.Context, sw *v1alpha1.VolumeSwap) (gone bool, err error) {
	f := &follower{Session: s, progress: &page.Progress{Out: s.Prose}, swap: sw}
	defer f.progress.End()
	for f.see(sw); err == nil && !f.over(); {
		f.watch(ctx)
		if !f.over() {
			f.progress.Pause(ctx, time.Second)
			err = f.read(ctx)
		}
	}
	if err != nil {
		return false, advice.Errorf(s.watchCommand(sw), "stopped waiting (%v), and swap/%s goes on; follow it with:", err, sw.Name)
	}
	return f.gone, nil
}

func (s Session) watchCommand(sw *v1alpha1.VolumeSwap) advice.Command {
	return s.KubectlIn(s.Namespace, "get", "volumeswap", sw.Name, "-o", "wide", "--watch")
}

func (f *follower) over() bool {
	return f.gone || (f.swap.Status.Step == v1alpha1.StepDone && f.swap.DeletionTimestamp == nil)
}

func (f *follower) see(now *v1alpha1.VolumeSwap) {
	if now.UID != f.swap.UID {
		f.gone = true
		return
	}
	*f.swap = *now
	f.show()
}

func (f *follower) show() {
	step := f.swap.Status.Step
	wait := strings.TrimPrefix(f.swap.Outcome().Message, "at step "+string(step))
	switch step {
	case v1alpha1.StepDone: // the verb says how it ended
		return
	case "":
		wait = "waiting for the controller"
	case v1alpha1.StepStart:
		wait = cmp.Or(f.podState, wait)
	}
	// A step's last figures are stored together with the next step.
	f.progress.Figures(copyFigures(&f.swap.Status, f.step))
	f.progress.Show(stepTitle(f.swap), wait)
	f.step = step
}

// tick redraws the time, and now and then looks at the pods that are to start.
func (f *follower) tick(ctx context.Context) {
	if f.swap.Status.Step == v1alpha1.StepStart && time.Since(f.podRead) > 3*time.Second {
		f.podState, f.podRead = f.describeUnready(ctx, f.swap), time.Now()
		f.show()
	}
	f.progress.Draw()
}

// watch goes on from the version last seen, so that no step is missed. Whatever ends it early, read finds out why.
func (f *follower) watch(ctx context.Context) {
	// The limit ends a watch whose connection has died without a word.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	changes, err := f.API.Watch(ctx, &v1alpha1.VolumeSwapList{}, client.InNamespace(f.Namespace), client.MatchingFields{"metadata.name": f.swap.Name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: f.swap.ResourceVersion}})
	if err != nil {
		return
	}
	defer changes.Stop()
	for tick := time.Tick(time.Second); !f.over(); {
		select {
		case <-tick:
			f.tick(ctx)
		case change := <-changes.ResultChan():
			now, is := change.Object.(*v1alpha1.VolumeSwap)
			if !is {
				return
			}
			f.see(now)
			f.gone = f.gone || change.Type == watch.Deleted
		}
	}
}

func (f *follower) read(ctx context.Context) error {
	var now v1alpha1.VolumeSwap
	switch err := f.API.Get(ctx, f.key(f.swap.Name), &now); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		f.see(&now)
		f.tick(ctx)
	case apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err):
		f.gone = true
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err): // waiting will not mend these
		return err
	default:
		f.progress.Show(stepTitle(f.swap), "waiting for the API server: "+err.Error())
	}
	return nil
}
