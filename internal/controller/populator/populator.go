// Package populator gives a volume to each claim whose dataSourceRef names the kind MemberVolume. It makes the proxy's
// decision and stores it, has the volume provisioned for a scratch claim, and points the PV at the real claim.
// So initial-snapshot, zones, placement and reuse work on a driver that cannot be wrapped.
package populator

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/decision"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
)

// Config is what the populator needs of the controller.
type Config struct {
	// Client and API read live.
	Client client.Client
	API    *kube.Client
	Cache  watches.Cache
	Ledger *ledger.Ledger
	Events record.EventRecorder
	// Namespace is the controller's own.
	Namespace string
	ZoneKey   string
	// Recheck is how often a warning is repeated.
	Recheck time.Duration
}

// longestPause is the most time between two looks at a claim that waits. No watch reports on snapshots, quotas or Events.
const longestPause = 30 * time.Second

// populator takes a request for each claim's name. So what an earlier claim of that name has left is never worked on at the same time.
type populator struct {
	Config
	maker *decision.Maker
	// memories has a *memory for each name whose claim has something left to do.
	memories sync.Map
}

// memory only spares repeats. Nothing goes wrong when a restart loses it.
type memory struct {
	claim types.UID
	// warning is the message of the last warning, which was sent at warned.
	warning string
	warned  time.Time
	// givenUp counts the scratch claims that came to nothing, and the next one is not created before notBefore.
	givenUp   int
	notBefore time.Time
}

func (p *populator) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	again, err := p.settle(ctx, request.NamespacedName)
	if apierrors.IsConflict(err) || errors.Is(err, ledger.ErrConflict) {
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if again == 0 {
		p.memories.Delete(request.NamespacedName)
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// settle returns when to look again. For a claim that has its volume, it asks only the cache.
func (p *populator) settle(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
	claim, claimErr := lookup.Find[corev1.PersistentVolumeClaim](ctx, p.Cache.Trimmed, name.Namespace, name.Name)
	left, leftErr := p.findLeftovers(ctx, name)
	if err := cmp.Or(claimErr, leftErr); err != nil {
		return 0, err
	}
	warning, err := p.warnIfBypassed(ctx, claim)
	if err != nil || (!population.Waits(claim) && left.none()) {
		return warning, err
	}
	if claim, err = lookup.Find[corev1.PersistentVolumeClaim](ctx, p.Client, name.Namespace, name.Name); err != nil {
		return 0, err
	}
	if !population.Waits(claim) {
		claim = nil
	}
	unfinished, tidyErr := p.tidy(ctx, left, claim)
	switch {
	case claim != nil: // it does not wait for leftovers that cannot be removed
		pause := min(time.Second+max(0, time.Since(claim.CreationTimestamp.Time))/4, longestPause, p.Recheck)
		return pause, errors.Join(p.populate(ctx, claim), tidyErr)
	case unfinished:
		return min(longestPause, p.Recheck), tidyErr
	}
	return warning, tidyErr
}

// warnIfBypassed returns when to warn again. claim may be nil.
func (p *populator) warnIfBypassed(ctx context.Context, claim *corev1.PersistentVolumeClaim) (time.Duration, error) {
	if claim == nil {
		return 0, nil
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, p.Cache.Trimmed, "", claim.Spec.VolumeName)
	how := population.Bypassed(claim, pv)
	if how == "" {
		return 0, err
	}
	p.warn(claim, reasons.NotPopulated, "initial-snapshot, zones and reuse did not apply to this claim: "+how+
		"; see what the volume holds, and if it is right, annotate the claim with "+v1alpha1.AcceptVolumeAnnotation+"="+pv.Name)
	return p.Recheck, nil
}

func (p *populator) memoryOf(claim *corev1.PersistentVolumeClaim) *memory {
	key := client.ObjectKeyFromObject(claim)
	stored, _ := p.memories.Load(key)
	m, _ := stored.(*memory)
	if m == nil || m.claim != claim.UID {
		m = &memory{claim: claim.UID}
		p.memories.Store(key, m)
	}
	return m
}

// warn repeats an Event only now and then. An object has a ration of Events, and the next one may say something new.
func (p *populator) warn(claim *corev1.PersistentVolumeClaim, reason reasons.Reason, message string) {
	m := p.memoryOf(claim)
	if m.warning == message && time.Since(m.warned) < p.Recheck {
		return
	}
	m.warning, m.warned = message, time.Now()
	p.Events.Event(claim, corev1.EventTypeWarning, string(reason), message)
}
