// Package fakenode is for tests. It gives a real control plane, with its controller manager and
// scheduler, stand-ins for what needs a machine: kubelets, movers, a provisioner and a snapshotter, over
// a backend in memory. Each test has a [World] of its own, so that tests share one cluster.
package fakenode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

// tick is the time between a running pod's writes, and between looks at something that is held.
const tick = 100 * time.Millisecond

// errLater asks for another look after a tick.
var errLater = errors.New("not yet")

// errThrottled asks for another look after retryInterval.
var errThrottled = errors.New("the driver is throttled")

// Options chooses what a cluster lacks.
type Options struct {
	// NoSnapshotCRDs leaves out the VolumeSnapshot CRDs and the snapshotter.
	NoSnapshotCRDs bool
}

// Cluster is a control plane with the stand-ins running. csi-ordinal is not installed.
type Cluster struct {
	*testcluster.Cluster
	// API is an administrator's client, with no cache.
	API client.WithWatch

	options Options
	cache   client.Reader
	events  record.EventRecorder
	ledger  *ledger.Ledger
	stop    func()

	mu     sync.Mutex
	worlds []*World
}

// Start returns a cluster that is ready for [Cluster.NewWorld].
func Start(options Options) (*Cluster, error) {
	plane, err := testcluster.Start(testcluster.Options{ControllerManager: true, Scheduler: true})
	if err != nil {
		return nil, err
	}
	c := &Cluster{Cluster: plane, options: options}
	if err := c.start(); err != nil {
		plane.Stop()
		return nil, fmt.Errorf("start the stand-ins: %w", err)
	}
	return c, nil
}

// Stop ends the stand-ins and the control plane.
func (c *Cluster) Stop() {
	c.stop()
	c.Cluster.Stop()
}

func (c *Cluster) start() error {
	log.SetLogger(logr.Discard())
	scheme := lookup.NewScheme()
	if err := rbacv1.AddToScheme(scheme); err != nil {
		return err
	}
	direct, err := kube.NewClient(c.Config)
	if err != nil {
		return err
	}
	if c.API, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	mgr, err := manager.New(c.Config, manager.Options{Scheme: scheme, Metrics: server.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	c.cache, c.ledger = mgr.GetCache(), ledger.InCluster(direct)
	pods, err := mgr.GetCache().GetInformer(context.Background(), &corev1.Pod{})
	if err != nil {
		return err
	}
	_, err = pods.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: c.unmountVanished})
	err = errors.Join(err,
		follow(c, mgr, byNamespace[*corev1.Pod], (*World).syncPod),
		follow(c, mgr, byNamespace[*corev1.PersistentVolumeClaim], (*World).syncClaim),
		follow(c, mgr, byProvisioner, (*World).syncPV))
	if err == nil && !c.options.NoSnapshotCRDs {
		err = errors.Join(c.InstallSnapshotCRDs(),
			follow(c, mgr, byNamespace[*snapshotv1.VolumeSnapshot], (*World).syncSnapshot),
			follow(c, mgr, byDriver, (*World).syncContent))
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.events = direct.Recorder(ctx, corev1.EventSource{Component: "fakenode"})
	var running sync.WaitGroup
	running.Go(func() { _ = mgr.Start(ctx) }) // a test that waits for a stand-in reports that it is gone
	c.stop = func() { cancel(); running.Wait() }
	return nil
}

// follow calls act whenever an object changes, in the world that owns it. Like the programs that
// they stand in for, the stand-ins read from a cache.
func follow[T any, P interface {
	*T
	client.Object
}](c *Cluster, mgr manager.Manager, owns func(*World, P) bool, act func(*World, context.Context, P) error) error {
	return builder.ControllerManagedBy(mgr).For(P(new(T))).WithOptions(controller.Options{
		SkipNameValidation: new(true), MaxConcurrentReconciles: 8,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](tick/10, time.Second),
	}).Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		object := P(new(T))
		if err := c.cache.Get(ctx, request.NamespacedName, object); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		for _, w := range c.living() {
			if !owns(w, object) {
				continue
			}
			err := act(w, ctx, object)
			switch {
			case errors.Is(err, errLater):
				return reconcile.Result{RequeueAfter: tick}, nil
			case errors.Is(err, errThrottled):
				return reconcile.Result{RequeueAfter: retryInterval}, nil
			}
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, nil
	}))
}

// living lists the worlds whose tests have not ended.
func (c *Cluster) living() []*World {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.worlds), func(w *World) bool { return w.t.Context().Err() != nil })
}

func byNamespace[P client.Object](w *World, object P) bool {
	return object.GetNamespace() == w.Namespace
}
