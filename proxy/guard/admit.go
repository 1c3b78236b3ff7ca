package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
)

// ticket is what a call was let through with. It is zero if the call goes on without the hold.
type ticket struct {
	token string
	// repeat is true if the path had been admitted before, so that an earlier call may have mounted it.
	repeat bool
}

// admit forwards a stage, publish or attach once the hold is stored.
func (g *Guard) admit(ctx context.Context, u use, forward func() error) error {
	if u.node == "" {
		return status.Error(codes.FailedPrecondition, "csi-ordinal does not know which node this is; start ordinal-proxy with --node-name")
	}
	began := g.calls.begin(u)
	defer g.calls.end(u)
	t, err := g.await(ctx, u)
	if err != nil {
		return err
	}
	err = forward()
	if err == nil && t.token != "" {
		err = g.confirmSeen(ctx, u, began)
	}
	switch {
	case rule.MayBeRunning(err):
		g.calls.lose(u, g.env.Driver.Run())
	case err != nil:
		g.calls.fail(u, t.token != "" && !t.repeat)
	case u.staging && !g.mounted(u):
		g.calls.lose(u, g.env.Driver.Run()) // staged with no mount, so the mount table cannot tell when that ends
	default:
		g.calls.succeed(u, began)
	}
	if rule.DidNothing(err) && t.token != "" && !t.repeat && !g.mounted(u) {
		// kubelet sends no undo call after such an error.
		g.drop(ctx, u, nil, t.token)
	}
	return err
}

func (g *Guard) take(ctx context.Context, u use) (ticket, error) {
	ctx, cancel := g.env.Step(ctx)
	defer cancel()
	admission := v1alpha1.Admission{Path: u.path, Staging: u.staging, Token: rand.Text(), Time: metav1.Now(), DriverRun: g.env.Driver.Run()}
	repeat, err := g.env.Ledger.Take(ctx, u.key, u.node, admission)
	// The hold must name the driver that gets the call, or a sweep would take the call to have died with the last one.
	for err == nil && admission.DriverRun != g.env.Driver.Run() {
		admission.DriverRun, repeat = g.env.Driver.Run(), true // this write may replace another call's
		_, err = g.env.Ledger.Take(ctx, u.key, u.node, admission)
	}
	return ticket{token: admission.Token, repeat: repeat}, err
}

// await takes the hold, waiting for the holder to let go if it has to.
func (g *Guard) await(ctx context.Context, u use) (ticket, error) {
	patience, cancel := context.WithTimeout(ctx, g.patience(ctx))
	defer cancel()
	told, seated := "", false
	for {
		t, err := g.take(ctx, u)
		if err == nil {
			return t, nil
		}
		held, conflict := errors.AsType[*ledger.HeldError](err)
		if !conflict {
			return ticket{}, g.withoutLedger(ctx, u, err)
		}
		v := g.judge(ctx, u)
		if v.manyNodes {
			return ticket{}, nil
		}
		if v.surelyObserve() {
			g.reportSecondNode(ctx, u, v, held.Hold)
			return ticket{}, nil
		}
		message := heldMessage(held.Hold) + v.doubts()
		if message != told {
			g.reportWaiting(ctx, v, held.Hold, message)
			told = message
		}
		if !seated && patience.Err() == nil {
			if seated = g.seats.TryAcquire(1); !seated {
				return ticket{}, g.refuse(fmt.Sprintf("%s (this call did not wait: %d calls are waiting already, which is --max-waiting)", message, g.config.MaxWaiting))
			}
			defer g.seats.Release(1)
		}
		if g.awaitChange(patience, held.Hold); patience.Err() != nil {
			return ticket{}, g.refuse(message)
		}
	}
}

// refuse uses a final code. ResourceExhausted would have kubelet fail a pod whose attach got it.
func (g *Guard) refuse(message string) error {
	g.env.Report.CountRefusal(reasons.VolumeHeld, policy.Enforce)
	return status.Error(codes.FailedPrecondition, message)
}

// patience ends before the caller's deadline, so that the caller learns who the holder is.
func (g *Guard) patience(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return g.config.HoldWait
	}
	left := time.Until(deadline)
	return min(g.config.HoldWait, left-min(left/4, time.Second))
}

// awaitChange also returns with no change, so that a new mode annotation takes effect.
func (g *Guard) awaitChange(ctx context.Context, hold *v1alpha1.VolumeHold) {
	ctx, cancel := context.WithTimeout(ctx, g.config.ModeRecheck)
	defer cancel()
	g.env.Report.Waiting.Inc()
	defer g.env.Report.Waiting.Dec()
	if g.env.Ledger.AwaitChange(ctx, hold) != nil {
		<-ctx.Done() // without a watch, this is a slow poll
	}
}

// withoutLedger decides on a call whose hold could not be stored. It returns nil to let it through.
func (g *Guard) withoutLedger(ctx context.Context, u use, cause error) error {
	step := fmt.Sprintf("store the hold on volume %q", u.key.ID)
	// A repeat adds no writer, unless an undo call gets to the driver first and ends the hold.
	if !g.calls.mayUnmount(u) && g.mounted(u) {
		g.leftBehind(ctx, step, cause)
		return nil
	}
	v := g.judge(ctx, u)
	if v.manyNodes || v.mode == policy.Observe {
		g.leftBehind(ctx, step, cause)
		return nil
	}
	return g.env.Report.Unreachable(ctx, cmp.Or(kube.AboutClaim(v.claim), g.thisNode()), step, cause)
}
