package guard

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
)

// StartSweeping makes one sweep, so that earlier mounts have their holds before any call is judged,
// and returns the loop that makes the rest. kubelet often skips its undo call; the sweep makes up for that.
func (g *Guard) StartSweeping(ctx context.Context) (loop func()) {
	if g.kubelet == "" {
		return func() {}
	}
	if table, err := mounts.Read(g.config.MountTable); err == nil && g.kubelet.SeesPods(table) {
		g.env.Report.Sweeping.Set(1)
	} else {
		g.goBlind(ctx, fmt.Sprintf("this proxy may not read %s/pods, or the mounts there do not reach it", g.kubelet))
	}
	// A failed sweep is soon repeated. But the cause may be an overloaded API server, so the nodes back off, and not in step.
	eager := wait.Backoff{Duration: g.config.SweepInterval / 10, Factor: 2, Jitter: 0.2, Steps: math.MaxInt, Cap: g.config.SweepInterval}
	retry := eager
	swept := g.sweepOnce(ctx)
	return func() {
		for {
			pause, untidy := g.config.SweepInterval, g.untidy
			if swept {
				retry = eager
			} else {
				pause, untidy = retry.Step(), nil
			}
			select {
			case <-ctx.Done():
				return
			case <-untidy:
			case <-time.After(pause):
			}
			swept = g.sweepOnce(ctx)
		}
	}
}

// sweepOnce tells whether the sweep ran to its end.
func (g *Guard) sweepOnce(ctx context.Context) bool {
	if err := g.sweep(ctx); err != nil && ctx.Err() == nil {
		_ = g.env.Report.Unreachable(ctx, g.thisNode(), "compare this node's holds with its mounts", err)
		return false
	}
	g.env.Report.Sweeps.Inc()
	return true
}

// sweep reads the holds, then the calls, then the mounts. In that order, a call that it has not
// seen to be over has either left its mount in the table or given the admission a new token.
// A repeat that went on without the ledger has no new token, so the calls are read once more.
func (g *Guard) sweep(ctx context.Context) error {
	since := g.calls.mark()
	step, cancel := g.env.Step(ctx)
	holds, err := g.env.Ledger.Holds(step, g.env.DriverName, g.config.Node)
	cancel()
	if err != nil {
		return err
	}
	holds = slices.DeleteFunc(holds, func(hold *v1alpha1.VolumeHold) bool { return hold.Spec.Kind != v1alpha1.MountHold })

	listed, ended := map[pathKey]bool{}, map[string]use{}
	driverRun := g.env.Driver.Run()
	for _, hold := range holds {
		for _, admission := range hold.Spec.Admissions {
			u := use{key: ledger.KeyOf(hold), node: g.config.Node, path: admission.Path}
			listed[keyOf(u)] = true
			if g.calls.over(u, admission, driverRun) {
				ended[admission.Token] = u
			}
		}
	}
	g.calls.forget(listed, since)

	table, err := mounts.Read(g.config.MountTable)
	if err != nil {
		return err
	}
	over := map[string]bool{}
	for token, u := range ended {
		over[token] = g.calls.quietSince(u, since)
	}
	// Adopt first: a hold whose listed paths are gone may be all that covers a mount that it does not list.
	unadopted, failed := g.adopt(ctx, table, listed, since)
	for _, hold := range holds {
		if !g.blind.Load() && !unadopted[hold.Spec.VolumeID] {
			failed = cmp.Or(g.dropGone(ctx, hold, g.gone(hold, table, over)), failed)
		}
	}
	return failed
}

// gone returns the tokens of the admissions that have nothing mounted and no call running.
func (g *Guard) gone(hold *v1alpha1.VolumeHold, table mounts.Table, over map[string]bool) []string {
	var all, targets []string
	for _, a := range hold.Spec.Admissions {
		if !over[a.Token] || a.Unseen || !g.kubelet.Sees(table, a.Path) || table.Mounted(a.Path) {
			continue
		}
		if a.Staging {
			all = append(all, a.Token)
		} else if !mounts.Occupied(a.Path) {
			all, targets = append(all, a.Token), append(targets, a.Token)
		}
	}
	if len(all) < len(hold.Spec.Admissions) {
		return targets // many drivers stage without a mount, so a staging path stays while any path is in use
	}
	return all
}

func (g *Guard) dropGone(ctx context.Context, hold *v1alpha1.VolumeHold, tokens []string) error {
	if len(tokens) == 0 {
		return nil
	}
	ctx, cancel := g.env.Step(ctx)
	defer cancel()
	ended, err := g.env.Ledger.Release(ctx, ledger.KeyOf(hold), hold, tokens...)
	if ended {
		g.env.Report.Swept.Inc()
		klog.FromContext(ctx).Info("Ended a hold with nothing mounted", "volume", hold.Spec.VolumeID)
	}
	return err
}

// confirmSeen checks the sweep's eyes against a publish that the driver has just confirmed.
// It fails the publish if the mount may have been undone since, so that a retry is checked in its place.
func (g *Guard) confirmSeen(ctx context.Context, u use, began mark) error {
	if g.kubelet == "" || u.path == "" || u.staging || g.mounted(u) {
		return nil
	}
	if !g.blind.Load() && (ctx.Err() != nil || g.calls.undoneSince(u, began)) {
		return status.Errorf(codes.Aborted, "csi-ordinal: volume %q was unmounted from %q while it was being published; try again", u.key.ID, u.path)
	}
	g.goBlind(ctx, fmt.Sprintf("the driver published volume %q at %q, which is not in this proxy's mount table", u.key.ID, u.path))
	// Stored, so that the next proxy process does not take the missing mount for an ended one.
	ctx, cancel := g.env.Afterwards(ctx)
	defer cancel()
	if err := g.env.Ledger.MarkUnseen(ctx, u.key, u.node, u.path); err != nil {
		g.leftBehind(ctx, fmt.Sprintf("note the unseen mount of volume %q", u.key.ID), err)
	}
	return nil
}

func (g *Guard) goBlind(ctx context.Context, cause string) {
	if g.blind.Swap(true) {
		return
	}
	g.env.Report.Sweeping.Set(0)
	g.env.Report.Warn(ctx, g.thisNode(), reasons.SweepOff, cause+", so its sweep ends no holds; "+
		"run it as the driver's user, with the driver's kubelet mounts at the same paths, with mountPropagation: HostToContainer")
}
