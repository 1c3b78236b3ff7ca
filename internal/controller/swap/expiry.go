package swap

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

// expiry deletes swaps' snapshots when the gate allows that, even if their swap has gone.
type expiry struct {
	Config
	// changed is when a swap that takes snapshots last ended, in nanoseconds. A member mostly becomes Ready soon after that.
	changed atomic.Int64
}

// addExpiry lists the snapshots rather than watching them, since their CRD may not be there.
func addExpiry(mgr manager.Manager, config Config) error {
	e := &expiry{Config: config}
	e.changed.Store(time.Now().UnixNano())
	ended := predicate.NewPredicateFuncs(func(o client.Object) bool {
		swap, ok := o.(*v1alpha1.VolumeSwap)
		if !ok || swap.Running() || !slices.ContainsFunc(swap.Status.Claims, func(c v1alpha1.SwapClaim) bool { return c.SnapshotClass != "" }) {
			return false
		}
		e.changed.Store(time.Now().UnixNano())
		return true
	})
	return janitor{name: "swap-snapshots", matters: predicate.And(watches.Later, ended), local: true, sweep: e.sweep}.add(mgr)
}

func (e *expiry) sweep(ctx context.Context, namespace string) (time.Duration, error) {
	var all snapshotv1.VolumeSnapshotList
	err := e.Client.List(ctx, &all, client.InNamespace(namespace), client.HasLabels{v1alpha1.SwapLabel})
	if err != nil && !lookup.KindMissing(err) {
		return 0, err
	}
	next := e.Recheck
	for _, snapshot := range lookup.Pointers(all.Items) {
		until, expires := gate.KeptUntil(snapshot)
		if !expires || snapshot.DeletionTimestamp != nil {
			continue
		}
		switch refusal, err := e.settle(ctx, snapshot); {
		case err != nil:
			// To return the error would hold up the snapshots of every other namespace.
			klog.FromContext(ctx).Error(err, "A swap's snapshot will be looked at again", "snapshot", klog.KObj(snapshot))
			next = min(next, e.backOff(), time.Minute)
		case refusal == nil:
		case refusal.Reason == gate.MemberNotReady:
			next = min(next, e.backOff())
		default:
			next = min(next, max(time.Until(until), e.Poll))
		}
	}
	if namespace != "" && next == e.Recheck {
		return 0, nil // the sweep of all namespaces comes no later
	}
	return next, nil
}

func (e *expiry) backOff() time.Duration {
	return time.Second + time.Since(time.Unix(0, e.changed.Load()))/4
}

// settle deletes a snapshot, or notes that its member has been Ready.
func (e *expiry) settle(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) (*gate.Refusal, error) {
	readyOn, err := e.readyOn(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	refusal, err := destroy.Snapshot(ctx, e.Client, gate.SwapSnapshot{Snapshot: snapshot, Now: time.Now(), ReadyOn: readyOn})
	if refusal == nil || readyOn == "" {
		return refusal, err
	}
	return refusal, lookup.Patch(ctx, e.Client, snapshot, func() { delete(snapshot.Annotations, v1alpha1.AwaitsReadyAnnotation) })
}

// readyOn is the PV behind the snapshot's claim, if the member that the snapshot awaits is Ready.
func (e *expiry) readyOn(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) (string, error) {
	awaited := snapshot.Annotations[v1alpha1.AwaitsReadyAnnotation]
	pods, err := lookup.MemberPods(ctx, e.Client, snapshot.Namespace, awaited, snapshots.ClaimOf(snapshot))
	if !slices.ContainsFunc(pods, lifecycle.PodReady) {
		return "", err
	}
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, e.Client, snapshot.Namespace, snapshots.ClaimOf(snapshot))
	if claim == nil {
		return "", err
	}
	if claim.DeletionTimestamp != nil {
		return "", nil // the volume works, but is about to lose its claim
	}
	return claim.Spec.VolumeName, nil
}
