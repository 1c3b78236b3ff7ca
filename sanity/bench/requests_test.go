package bench

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/sidecar"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

// BenchmarkRequests counts what a node's proxy asks of the API server.
func BenchmarkRequests(b *testing.B) {
	w := newWorld(b)
	var requests atomic.Int64
	var readMode atomic.Bool
	gate := rig.Must(w.account("n1").Through(func(reply http.ResponseWriter, request *http.Request, api http.Handler) {
		if requests.Add(1); strings.Contains(request.URL.Path, "/csidrivers/") {
			readMode.Store(true)
		}
		api.ServeHTTP(reply, request)
	}))(b)
	b.Cleanup(gate.Close)
	count := func(into *figure.Series, call func() error) {
		before := requests.Load()
		rig.OK(b, call())
		into.Add(float64(requests.Load() - before))
	}
	save := func(what string, series figure.Series, most float64) {
		// The target is for every call, so the worst one stands for all.
		worst := figure.Series{Samples: []float64{series.Quantile(1)}}
		figure.Figure{What: what, Unit: "requests", Ours: worst, Target: figure.AtMost(most)}.Save(b)
	}

	proxy := w.startProxy("n1", gate.Client, "--sweep-interval=1h")
	proxy.Await(func() error { return rig.Is("whether the proxy has read its mode", readMode.Load(), true) })
	var stages, publishes, others figure.Series
	for n := range 100 {
		id := fmt.Sprint("vol-", n)
		target := proxy.Driver.Node.Target("pod", id)
		count(&stages, func() error { return proxy.Stage(id, proxy.Driver.Node.Staging(id)) })
		count(&publishes, func() error { return proxy.Publish(id, target) })
		count(&others, func() error {
			if _, err := csi.NewNodeClient(proxy.Conn).NodeGetVolumeStats(b.Context(), &csi.NodeGetVolumeStatsRequest{VolumeId: id, VolumePath: target}); err != nil {
				return err
			}
			return proxy.Probe()
		})
	}
	save("API requests for a stage", stages, 2)
	save("API requests for a publish", publishes, 2)
	save("API requests for stats and Probe", others, 0)

	// All that an idle proxy does follows the sweep's interval, so a short one shows two hours in half a minute.
	const interval, sweeps = 250 * time.Millisecond, 20
	proxy.Restart("--sweep-interval=" + interval.String())
	var idle figure.Series
	for range 5 {
		before, swept := requests.Load(), proxy.Metric("csi_ordinal_sweeps_total")
		proxy.Await(func() error {
			return rig.Is("enough sweeps", proxy.Metric("csi_ordinal_sweeps_total") >= swept+sweeps, true)
		})
		idle.Add(float64(requests.Load()-before) / (sweeps * usualSweepInterval(b).Minutes()))
	}
	save("API requests in an idle minute", idle, 1)
}

func usualSweepInterval(b *testing.B) time.Duration {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	new(sidecar.Options).Register(flags)
	return rig.Must(time.ParseDuration(flags.Lookup("sweep-interval").DefValue))(b)
}
