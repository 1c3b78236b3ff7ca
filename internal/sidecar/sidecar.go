// Package sidecar puts ordinal-proxy together from its flags.
package sidecar

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/driver"
	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
	"github.com/csi-ordinal/csi-ordinal/internal/base/version"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/stdflags"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/file"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/report"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
	"github.com/csi-ordinal/csi-ordinal/proxy"
	"github.com/csi-ordinal/csi-ordinal/proxy/guard"
	"github.com/csi-ordinal/csi-ordinal/proxy/recorder"
	"github.com/csi-ordinal/csi-ordinal/proxy/rewrite"
)

// Name is the program's name.
const Name = "ordinal-proxy"

// Run checks all its input, waits for the driver, and then serves until ctx ends.
func (o *Options) Run(ctx context.Context) error {
	if err := o.check(); err != nil {
		return err
	}
	socket, _ := endpoint.Parse(o.listen)
	if err := endpoint.Check(ctx, socket); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	// Calls that drain after ctx has ended still need the watches and the Events.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop()

	env := rule.Env{Mode: o.mode, ZoneKey: o.zoneKey, LedgerTimeout: o.ledgerTimeout, FirstCreate: sync.OnceValue(time.Now)}
	events, err := o.connect(background, &env)
	if err != nil {
		return err
	}
	if env.Driver, err = driver.New(o.driver); err != nil {
		return err
	}
	defer func() { _ = env.Driver.Close() }()
	mux := http.NewServeMux()
	stopHTTP, err := o.ServeHTTP(ctx, mux)
	if err != nil {
		return err
	}
	defer stopHTTP()

	// The registrar exits if its first call fails, so nothing listens until the driver answers.
	log := klog.FromContext(ctx)
	log.Info("Waiting for the driver", "address", o.driver, "version", version.String())
	if env.DriverName, err = env.Driver.Name(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("--csi-address: %w", err)
	}
	log.Info("Wrapping", "driver", env.DriverName, "mode", o.mode, "node", o.guard.Node)
	config, registry := proxy.Config{Driver: env.Driver, Drain: o.drain}, prometheus.NewRegistry()
	env.Report = report.New(env.DriverName, registry, events)
	if o.HTTPEndpoint != "" {
		config.Observe = serveMetrics(mux, registry, env.DriverName)
	}

	g := guard.New(env, o.guard)
	tasks.Go(func() { g.FollowMode(background) })
	tasks.Go(g.StartSweeping(background))
	if o.ledger != "" {
		tasks.Go(func() { prune(background, env.Ledger, o.retention) })
	}
	config.Hooks = slices.Concat(g.Hooks(), recorder.Hooks(env), []proxy.Hook{rewrite.Hook(env)})
	return proxy.Serve(ctx, o.listen, config)
}

// connect gives env its ledger and objects. Without a cluster there is nowhere to send Events.
func (o *Options) connect(ctx context.Context, env *rule.Env) (record.EventRecorder, error) {
	if o.ledger != "" {
		var err error
		if env.Objects, err = kubeview.FromFile(o.objects); err != nil {
			return nil, err
		}
		opening, cancel := context.WithTimeout(ctx, o.ledgerTimeout)
		defer cancel()
		env.Ledger, err = file.Open(opening, o.ledger)
		return nil, err
	}
	config, err := o.RESTConfig(Name)
	if errors.Is(err, stdflags.ErrNoCluster) {
		return nil, fmt.Errorf("%w, or --ledger FILE to work without one", err)
	} else if err != nil {
		return nil, err
	}
	client, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	env.Ledger, env.Objects = ledger.InCluster(client), kubeview.Live(ctx, client)
	return client.Recorder(ctx, corev1.EventSource{Component: Name, Host: o.guard.Node}), nil
}
