// Package controller puts ordinal-controller together, and holds its work on records, holds and StatefulSets.
package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/automove"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/browse"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/finished"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/inventory"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/keep"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/populator"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/rollouts"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/secondpv"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/swap"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/stdflags"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Name is the program's name, and its Lease's.
const Name = v1alpha1.ControllerName

// Options is the controller's command line.
type Options struct {
	stdflags.Common
	namespace string
	zoneKey   string

	elect                     bool
	lease, renew, retry       time.Duration
	onDetach, onNodeGone      bool
	nodeGoneWait              time.Duration
	retention, settle, repeat time.Duration
	swapPoll, autoMoveAfter   time.Duration

	probation, driverErrorWait, unstageWait time.Duration
	resizeWait                              time.Duration
	maxStopped                              int
}

// Register adds the controller's flags to flags.
func (o *Options) Register(flags *flag.FlagSet) {
	o.Common.Register(flags)
	flags.StringVar(&o.namespace, "namespace", v1alpha1.ControllerNamespace, "The controller's own namespace.")
	flags.StringVar(&o.zoneKey, "zone-key", "", "The topology key that names a zone, for volumes where that is unclear.")
	flags.BoolVar(&o.elect, "leader-election", false, "Work only while holding the Lease. Needed with more than one replica.")
	flags.Var(text.NewDurationFlag(&o.lease, 15*time.Second), "leader-election-lease-duration", "How long a silent leader keeps the Lease.")
	flags.Var(text.NewDurationFlag(&o.renew, 10*time.Second), "leader-election-renew-deadline",
		"How long the leader tries to renew the Lease before it exits.")
	flags.Var(text.NewDurationFlag(&o.retry, 2*time.Second), "leader-election-retry-period", "The time between tries for the Lease.")
	flags.BoolVar(&o.onDetach, "release-on-detach", true, "End a hold once its volume has really been detached from the holder.")
	flags.BoolVar(&o.onNodeGone, "release-on-node-gone", true, "End the holds of a Node that has been deleted.")
	flags.Var(text.NewDurationFlag(&o.nodeGoneWait, 2*time.Minute), "node-gone-wait", "How long a Node has to stay deleted for that.")
	flags.Var(text.NewDurationFlag(&o.retention, 30*24*time.Hour), "record-retention", "How long a member's record outlives its volume.")
	flags.Var(text.NewDurationFlag(&o.settle, 10*time.Minute), "settle-time", "How long a new record may have neither a PV nor a claim.")
	flags.Var(text.NewDurationFlag(&o.swapPoll, 100*time.Millisecond), "swap-poll",
		"The shortest pause while a swap waits; it grows to twenty times this.")
	flags.Var(text.NewDurationFlag(&o.probation, 10*time.Minute), "probation",
		"How long after a swap a member's volume is kept, should it lose its claim.")
	flags.Var(text.NewDurationFlag(&o.driverErrorWait, time.Minute), "driver-error-wait",
		"How long a driver's refusal has to last before a swap gives up.")
	flags.Var(text.NewDurationFlag(&o.unstageWait, 10*time.Second), "unstage-wait",
		"The pause before a move's final snapshot, where nothing shows when the driver has unstaged.")
	flags.Var(text.NewDurationFlag(&o.resizeWait, 3*time.Minute), "resize-wait",
		"How long a growth in place waits for a resizer or for kubelet to act.")
	flags.IntVar(&o.maxStopped, "max-stopped", 4, "How many members all swaps together stop at once.")
	flags.Var(text.NewDurationFlag(&o.autoMoveAfter, 5*time.Minute), "auto-move-after",
		"How long a pod has to be stranded by its volume's zone before auto-move acts.")
	flags.Var(text.NewDurationFlag(&o.repeat, 30*time.Minute), "recheck-interval",
		"How often to look again at what no watch reports, and to repeat warnings.")
}

// env is what every reconciler works with.
type env struct {
	*Options
	// cache may lag. Whatever ends a hold or a record is confirmed with live.
	cache    watches.Cache
	live     client.WithWatch
	api      *kube.Client
	ledger   *ledger.Ledger
	cluster  string
	events   record.EventRecorder
	registry prometheus.Registerer
}

// Run works until ctx ends, and then gives up the Lease.
func (o *Options) Run(ctx context.Context) error {
	if o.repeat == 0 || o.retry == 0 || o.swapPoll == 0 || o.autoMoveAfter == 0 {
		return errors.New("--recheck-interval, --swap-poll, --auto-move-after and --leader-election-retry-period must be more than zero")
	}
	if o.maxStopped < 1 {
		return errors.New("--max-stopped must be at least 1")
	}
	restConfig, err := o.RESTConfig(Name)
	if err != nil {
		return err
	}
	api, err := kube.NewClient(restConfig)
	if err != nil {
		return err
	}
	registry, mux := prometheus.NewRegistry(), http.NewServeMux()
	var ready atomic.Bool
	mux.Handle("/metrics", promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, registry}, promhttp.HandlerOpts{}))
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "the caches have not been filled; the log says why", http.StatusServiceUnavailable)
		}
	})
	stopHTTP, err := o.ServeHTTP(ctx, mux)
	if err != nil {
		return err
	}
	defer stopHTTP()

	events := api.Recorder(ctx, corev1.EventSource{Component: Name})
	e := &env{Options: o, api: api, ledger: ledger.InCluster(api), events: events, registry: registry}
	if !e.awaitInstallation(ctx) {
		return nil
	}
	mgr, err := o.newManager(ctx, restConfig)
	if err != nil {
		return err
	}
	e.cache = watches.Cache{Trimmed: mgr.GetCache()}
	uncached := client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(), FieldOwner: Name}
	if e.live, err = client.NewWithWatch(restConfig, uncached); err != nil {
		return err
	}
	for _, add := range []func(context.Context, manager.Manager) error{addIndexes, e.addRecords, e.addHolds, e.addSets, e.addSwapAndKeep} {
		if err := add(ctx, mgr); err != nil {
			return fmt.Errorf("set up the controller: %w", err)
		}
	}
	go func() { ready.Store(mgr.GetCache().WaitForCacheSync(ctx)) }()
	return mgr.Start(ctx)
}

func (e *env) addSwapAndKeep(ctx context.Context, mgr manager.Manager) error {
	return errors.Join(
		swap.Add(ctx, mgr, swap.Config{
			Client: e.live, Cache: e.cache, Ledger: e.ledger, Events: e.events, Registry: e.registry, Cluster: e.cluster, Namespace: e.namespace,
			Poll: e.swapPoll, Recheck: e.repeat, Probation: e.probation,
			DriverErrorWait: e.driverErrorWait, UnstageWait: e.unstageWait, MaxStopped: e.maxStopped,
		}),
		rollouts.Add(mgr, rollouts.Config{
			Client: e.live, Cache: e.cache, Poll: e.swapPoll, Patience: rollout.Patience{Error: e.driverErrorWait, Silence: e.resizeWait},
		}),
		finished.Add(mgr, finished.Config{Client: e.live, Cache: e.cache, Recheck: e.repeat}),
		browse.Add(ctx, mgr, browse.Config{Client: e.live, Cache: e.cache, Namespace: e.namespace, DriverErrorWait: e.driverErrorWait}),
		secondpv.Add(ctx, mgr, secondpv.Config{Client: e.live, Cache: e.cache}),
		populator.Add(ctx, mgr, populator.Config{
			Client: e.live, API: e.api, Cache: e.cache, Ledger: e.ledger, Events: e.events,
			Namespace: e.namespace, ZoneKey: e.zoneKey, Recheck: e.repeat,
		}),
		inventory.Add(mgr, inventory.Config{Client: e.live, Registry: e.registry, Cluster: e.cluster}),
		automove.Add(mgr, automove.Config{Client: e.live, Cache: e.cache, Events: e.events, After: e.autoMoveAfter}),
		keep.Add(ctx, mgr, keep.Config{
			Client: e.live, Cache: e.cache, Ledger: e.ledger, Events: e.events, Namespace: e.namespace, Recheck: e.repeat,
		}),
	)
}

// awaitInstallation returns once the CRDs and the role are there, or false once ctx has ended.
func (e *env) awaitInstallation(ctx context.Context) bool {
	told := ""
	return wait.PollUntilContextCancel(ctx, e.retry, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, e.lease)
		defer cancel()
		_, err := e.ledger.Holds(ctx, Name, "")
		if err == nil {
			_, err = e.ledger.RecordsOfVolume(ctx, volumes.Volume{})
		}
		if err == nil {
			e.cluster, err = e.ledger.Cluster(ctx)
		}
		if err != nil && err.Error() != told {
			klog.FromContext(ctx).Error(err, "Waiting for the ledger")
			told = err.Error()
		}
		return err == nil, nil
	}) == nil
}

func (o *Options) newManager(ctx context.Context, restConfig *rest.Config) (manager.Manager, error) {
	log.SetLogger(klog.Background())
	return manager.New(restConfig, manager.Options{
		Scheme:     lookup.NewScheme(),
		Logger:     klog.FromContext(ctx),
		Metrics:    server.Options{BindAddress: "0"},
		Cache:      watches.CacheOptions(),
		Controller: config.Controller{MaxConcurrentReconciles: 4, SkipNameValidation: new(true), CacheSyncTimeout: 10 * time.Minute},

		LeaderElection:                o.elect,
		LeaderElectionID:              Name,
		LeaderElectionNamespace:       o.namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.lease,
		RenewDeadline:                 &o.renew,
		RetryPeriod:                   &o.retry,
	})
}
