package bench

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

// way is one socket that leads to the driver.
type way struct{ name, socket string }

// load is how a way is called in one round.
type load struct {
	what           string
	callers, calls int
	redial         bool
	// direct is the target beside a direct call.
	direct figure.Target
}

// BenchmarkForwarding sends the call that costs the driver least, so a proxy's share is as large as it can be.
func BenchmarkForwarding(b *testing.B) {
	ways := startWays(b)
	for _, l := range []load{
		{what: "One call on a kept connection", callers: 1, calls: 300, direct: figure.AtMost(2.2)},
		{what: "One call on a new connection", callers: 1, calls: 60, redial: true},
		{what: "One call among 32 callers", callers: 32, calls: 20},
	} {
		const warmUp, rounds = 5, 41
		series := make([]figure.Series, len(ways))
		for round := range warmUp + rounds {
			for _, i := range rand.Perm(len(ways)) { // no way always follows the same one
				if took := rig.Must(l.run(b.Context(), ways[i].socket))(b); round >= warmUp {
					series[i].Name = ways[i].name
					series[i].Add(took.Seconds() * 1e6 / float64(l.callers*l.calls))
				}
			}
		}
		series[1].Target, series[4].Target = l.direct, figure.Under(1)
		figure.Figure{What: l.what, Unit: "µs", Ours: series[0], Beside: series[1:]}.Save(b)
	}
}

// startWays puts each proxy, as a process of its own, in front of one reference driver.
func startWays(b *testing.B) []way {
	dir := rig.Dir(b)
	driver, ours, haproxy, nginx, siderolabs := filepath.Join(dir, "driver"), filepath.Join(dir, "ours"), filepath.Join(dir, "haproxy"), filepath.Join(dir, "nginx"), filepath.Join(dir, "siderolabs")
	configure := func(template, listen string) string {
		text := strings.NewReplacer("$LISTEN", listen, "$DRIVER", driver).Replace(string(rig.Must(os.ReadFile(filepath.Join("testdata", template)))(b)))
		path := filepath.Join(dir, template)
		rig.OK(b, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	serve(b, driver, build(b, "cmd/reference-driver"), "--endpoint="+driver, "--root="+filepath.Join(dir, "storage"), "--node-id=n1", "--zone=a")
	serve(b, ours, build(b, "cmd/ordinal-proxy"), "--listen="+ours, "--csi-address="+driver, "--node-name=n1", "--ledger="+filepath.Join(dir, "ledger"))
	serve(b, haproxy, "haproxy", "-f", configure("haproxy.cfg", haproxy))
	serve(b, nginx, "nginx", "-e", "stderr", "-c", configure("nginx.conf", nginx))
	serve(b, siderolabs, build(b, "sanity/bench/siderolabs"), siderolabs, driver)
	return []way{{"ordinal-proxy", ours}, {"a direct call", driver}, {"HAProxy", haproxy}, {"nginx", nginx}, {"siderolabs/grpc-proxy", siderolabs}}
}

// run times all calls of all callers. Each caller has a connection of its own.
func (l load) run(ctx context.Context, socket string) (time.Duration, error) {
	callers := make([]func() error, l.callers)
	for i := range callers {
		if l.redial {
			callers[i] = func() error { return callAfresh(ctx, socket) }
			continue
		}
		conn, err := spawn.Connect(socket)
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		callers[i] = func() error { return call(ctx, conn) }
		if err := callers[i](); err != nil {
			return 0, err
		}
	}
	var group errgroup.Group
	start := time.Now()
	for _, caller := range callers {
		group.Go(func() (err error) {
			for n := 0; n < l.calls && err == nil; n++ {
				err = caller()
			}
			return err
		})
	}
	err := group.Wait()
	return time.Since(start), err
}

func callAfresh(ctx context.Context, socket string) error {
	conn, err := spawn.Connect(socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	return call(ctx, conn)
}

// call has a deadline, as kubelet's and the sidecars' do.
func call(ctx context.Context, conn *grpc.ClientConn) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	_, err := csi.NewNodeClient(conn).NodeGetCapabilities(ctx, &csi.NodeGetCapabilitiesRequest{})
	return err
}
