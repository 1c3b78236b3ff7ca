// Package rule holds what the recorder, the guard and the rewrite have in common.
package rule

import (
	"context"
	"time"

	"github.com/csi-ordinal/csi-ordinal/driver"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/report"
)

// Env is a rule's surroundings.
type Env struct {
	Driver     *driver.Driver
	DriverName string
	Ledger     *ledger.Ledger
	Objects    *kubeview.Objects
	Report     *report.Reporter
	// Mode holds where no annotation says otherwise.
	Mode policy.Mode
	// ZoneKey is the topology key that names a zone. If it is empty, the key is worked out.
	ZoneKey string
	// LedgerTimeout is how long one step may take before the ledger counts as unreachable.
	LedgerTimeout time.Duration
	// FirstCreate is when the provisioner first came through this proxy. Its first call fixes that time.
	FirstCreate func() time.Time
}

// Step bounds one step in the ledger or the cluster. It takes at most half of the time that the
// caller has left, so that there is time to forward the call or to say why not.
func (e Env) Step(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := e.LedgerTimeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	return context.WithTimeout(ctx, limit)
}

// Afterwards bounds a step that stores what the driver did, which is true even if the caller has gone.
func (e Env) Afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), e.LedgerTimeout)
}
