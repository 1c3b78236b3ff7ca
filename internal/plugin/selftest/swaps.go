package selftest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

// keepFor only has to outlast the run.
const keepFor = 24 * time.Hour

// A verb is restore, move or undo, as a user would run it.
type verb func(operate.Session, operate.SwapOptions) error

// A reversal is what an undo has to bring back.
type reversal struct {
	swap, verb string
	journal    []string
}

// trySwaps runs a restore and a move, and undoes the last of them that has worked.
func (r *run) trySwaps(ctx context.Context) {
	switch {
	case r.noController != "":
		r.skip(ctx, r.noController, restoreCheck, moveCheck, undoCheck)
	case r.report.result(snapshotCheck) != yes && !r.hasTools:
		r.skip(ctx, needsSnapshots+", or the tools image to be installed", moveCheck)
	}
	var back reversal
	r.try(ctx, restoreCheck, func(ctx context.Context) (answer, error) { return r.tryRestore(ctx, &back) })
	r.try(ctx, moveCheck, func(ctx context.Context) (answer, error) { return r.tryMove(ctx, &back) })
	if back.swap == "" {
		r.skip(ctx, "it needs a restore or a move that has worked", undoCheck)
	}
	r.try(ctx, undoCheck, func(ctx context.Context) (answer, error) {
		swap, _, err := r.swap(ctx, back.journal, func(s operate.Session, o operate.SwapOptions) error {
			return s.Undo(ctx, "swap/"+back.swap, o)
		})
		return swapped(swap, "the pod has the data from before the "+back.verb), err
	})
}

func (r *run) tryRestore(ctx context.Context, back *reversal) (answer, error) {
	m, err := r.awaitMember(ctx)
	if err != nil {
		return answer{}, err
	}
	snapshot, err := r.takeSnapshot(ctx, m.claim.Name)
	if err != nil {
		return answer{}, err
	}
	swap, _, err := r.swap(ctx, m.whileRunning(), func(s operate.Session, o operate.SwapOptions) error {
		return s.Restore(ctx, []string{m.pod.Name}, operate.RestoreOptions{SwapOptions: o, FromSnapshots: []string{snapshot.Name}})
	})
	if err != nil {
		return answer{}, err
	}
	*back = reversal{swap.Name, "restore", m.afterStop()}
	return swapped(swap, "the pod has the snapshot's data, and no later write"), nil
}

// tryMove goes to another zone if there is one, and otherwise to another node if there is one.
func (r *run) tryMove(ctx context.Context, back *reversal) (answer, error) {
	m, err := r.awaitMember(ctx)
	if err != nil {
		return answer{}, err
	}
	home := m.pod.Spec.NodeName
	to := slices.Concat(r.nodes.inAnotherZone(m.pv, home), without(r.nodes.all, home), r.nodes.all)[0]
	options := operate.MoveOptions{Node: to.Name}
	if r.snapshotClass != nil && r.report.result(snapshotCheck) != yes {
		options.Method = "copy"
	}
	swap, moved, err := r.swap(ctx, m.afterStop(), func(s operate.Session, o operate.SwapOptions) error {
		options.SwapOptions = o
		return s.Move(ctx, m.pod.Name, options)
	})
	if err != nil {
		return answer{}, err
	}
	*back = reversal{swap.Name, "move", m.afterStop()}
	return swapped(swap, fmt.Sprintf("by %s, with the last write; the pod ran on %s and then on %s",
		strings.ToLower(string(swap.Status.Method)), r.nodes.describe(home), r.nodes.describe(moved.pod.Spec.NodeName))), nil
}

// swap runs a verb, and compares the journal that the member then finds with the one that it should.
func (r *run) swap(ctx context.Context, journal []string, start verb) (*v1alpha1.VolumeSwap, member, error) {
	quiet := *r.Session
	quiet.Namespace, quiet.Out, quiet.ErrOut, quiet.Prose = r.name, io.Discard, io.Discard, io.Discard
	swap := &v1alpha1.VolumeSwap{}
	limit := r.options.Timeout
	err := start(operate.Session{Session: &quiet}, operate.SwapOptions{
		Yes: true, Wait: true, KeepFor: keepFor, Deadline: limit,
		Timeout: 3 * limit, // the deadline bounds Prepare, the downtime and Start, each on its own
		Printer: printers.ResourcePrinterFunc(func(object runtime.Object, _ io.Writer) error {
			if ended, is := object.(*v1alpha1.VolumeSwap); is {
				swap = ended
			}
			return nil
		}),
	})
	if err := cmp.Or(swapFailure(swap), withoutRemedies(err)); err != nil {
		return swap, member{}, err
	}
	m, err := r.awaitMember(ctx)
	if err == nil && !slices.Equal(m.found(), journal) {
		err = deny("the swap succeeded, but the pod found %q in its journal in place of %q", m.found(), journal)
	}
	return swap, m, err
}

// swapFailure is nil unless the swap has failed. A quota or a deadline says nothing about the storage.
func swapFailure(swap *v1alpha1.VolumeSwap) error {
	switch outcome := swap.Outcome(); {
	case outcome.Status != metav1.ConditionFalse:
		return nil
	case slices.Contains([]string{reasons.Driver, reasons.SharedStorage, reasons.NoSnapshots}, outcome.Reason):
		return deny("%s", outcome.Message)
	default:
		return fmt.Errorf("the swap failed (%s): %s", outcome.Reason, outcome.Message)
	}
}

func swapped(swap *v1alpha1.VolumeSwap, detail string) answer {
	found := answer{detail: detail}
	if status := swap.Status; status.Stopped != nil && status.Ready != nil {
		found.downtime = status.Ready.Sub(status.Stopped.Time).Round(100 * time.Millisecond)
	}
	return found
}
