// Package inventory serves the metrics on who has no snapshot, which schedule has stopped, and what is kept.
// It reads only caches, and writes nothing.
package inventory

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/prometheus/client_golang/prometheus"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// Config is what the metrics need of the controller.
type Config struct {
	// Client reads live. It is used only to learn which kinds can be watched.
	Client   client.Reader
	Registry prometheus.Registerer
	// Cluster is what this cluster's records have in spec.cluster.
	Cluster string
}

// A collector works the metrics out at each scrape. It leaves out those whose objects it does not know yet.
type collector struct {
	Config
	// shared is the manager's cache, whose objects are trimmed as [watches.CacheOptions] says.
	shared cache.Informers
	// own has the kinds that only the metrics watch, so that they hold up nothing else.
	own cache.Cache

	leading atomic.Bool
	// watchesSchedules and watchesSnapshots are true once own has all objects of those kinds.
	watchesSchedules, watchesSnapshots atomic.Bool
	// lacksSnapshots is true while the cluster has no snapshot CRDs, and so is known to have no snapshots.
	lacksSnapshots atomic.Bool
}

// Add makes the leader serve the metrics.
func Add(mgr manager.Manager, config Config) error {
	own, err := newCache(mgr)
	if err != nil {
		return err
	}
	c := &collector{Config: config, shared: mgr.GetCache(), own: own}
	return errors.Join(
		config.Registry.Register(c),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			c.leading.Store(true)
			return own.Start(ctx)
		})),
		// The right to watch snapshots came with the right to read CronJobs, so both wait for that.
		watches.OnceServed(mgr, c.Client, &batchv1.CronJobList{}, func() error { return mgr.Add(manager.RunnableFunc(c.watch)) }))
}

// watch fills own. The snapshot CRDs may be installed at any time, or never.
func (c *collector) watch(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, 10*time.Second, true, func(ctx context.Context) (bool, error) { // fails only as the manager stops
		c.watchesSchedules.Store(c.fill(ctx, &batchv1.CronJob{}) == nil)
		err := c.fill(ctx, &snapshotv1.VolumeSnapshot{}, &snapshotv1.VolumeSnapshotContent{})
		c.watchesSnapshots.Store(err == nil)
		c.lacksSnapshots.Store(lookup.KindMissing(err))
		return err == nil && c.watchesSchedules.Load(), nil
	})
	return nil
}

// fill returns once own has all objects of these kinds.
func (c *collector) fill(ctx context.Context, kinds ...client.Object) error {
	for _, kind := range kinds {
		if _, err := c.own.GetInformer(ctx, kind); err != nil {
			return err
		}
	}
	if !c.own.WaitForCacheSync(ctx) { // GetInformer does not wait for a cache that has yet to start
		return ctx.Err()
	}
	return nil
}

func newCache(mgr manager.Manager) (cache.Cache, error) {
	ofSchedules, err := labels.Parse(v1alpha1.ScheduleLabel)
	if err != nil {
		return nil, err
	}
	trimSnapshot := kube.Trimmed(func(v *snapshotv1.VolumeSnapshot) { delete(v.Annotations, corev1.LastAppliedConfigAnnotation) })
	trimContent := kube.Trimmed(func(content *snapshotv1.VolumeSnapshotContent) {
		*content = snapshotv1.VolumeSnapshotContent{
			ObjectMeta: metav1.ObjectMeta{Name: content.Name, ResourceVersion: content.ResourceVersion},
			Spec:       snapshotv1.VolumeSnapshotContentSpec{Source: content.Spec.Source},
		}
	})
	return cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultUnsafeDisableDeepCopy: new(true),
		// ByObject cannot name a kind whose CRD may be missing.
		DefaultTransform: func(object any) (any, error) {
			object, _ = trimSnapshot(object) // in place, and never fails
			return trimContent(object)
		},
		ByObject: map[client.Object]cache.ByObject{&batchv1.CronJob{}: {Label: ofSchedules, Transform: cache.TransformStripManagedFields()}},
	})
}
