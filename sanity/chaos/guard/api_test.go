//go:build api

package guard

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
)

func TestOneWriterOnAnAPIServer(t *testing.T) {
	cluster := rig.Must(testcluster.Start(testcluster.Options{}))(t)
	t.Cleanup(cluster.Stop)
	rig.OK(t, cluster.ApplyKustomize("../../../deploy/crds"))
	client := rig.Must(kube.NewClient(cluster.Config))(t)
	for _, v := range volumes {
		rig.OK(t, kube.For[corev1.PersistentVolume](client).Create(t.Context(), v.pv()))
	}
	prove(t, chaos.Size(1_000, 30_000), func(r *run) faultyLedger {
		return &apiLedger{run: r, cluster: cluster, ledger: ledger.InCluster(client)}
	})
}

const (
	ledgerDropped   fault = "dropped ledger replies"
	ledgerLate      fault = "late ledger replies"
	lateLedgerWrite fault = "late ledger writes"
)

// apiLedger puts a gate between each proxy and the API server.
type apiLedger struct {
	run     *run
	cluster *testcluster.Cluster
	ledger  *ledger.Ledger

	mu       sync.Mutex
	calmed   bool
	heldBack sync.WaitGroup
}

func (l *apiLedger) faults() []fault { return []fault{ledgerDropped, ledgerLate, lateLedgerWrite} }

func (l *apiLedger) calm() {
	l.mu.Lock()
	l.calmed = true
	l.mu.Unlock()
	l.heldBack.Wait()
}

func (l *apiLedger) holds(ctx context.Context) ([]*v1alpha1.VolumeHold, error) {
	return l.ledger.Holds(ctx, "", "")
}

func (l *apiLedger) join(*host) ([]string, []strike) {
	g := &gate{apiLedger: l, rng: chaos.Fork(l.run.rng)}
	through := rig.Must(l.cluster.Through(g.handle))(l.run.t)
	l.run.t.Cleanup(through.Close)
	return []string{"--kubeconfig=" + through.Kubeconfig, "--ledger-timeout=2s", "--sweep-interval=100ms", "--kube-api-qps=10000"}, []strike{g.cut}
}

// gate is one host's way to the API server. The ledger's lock covers its fields.
type gate struct {
	*apiLedger
	rng *rand.Rand
	// turnedAway is nil while the gate is open.
	turnedAway *sync.Once
}

func (g *gate) cut(length time.Duration) error {
	for _, state := range []*sync.Once{{}, nil} {
		g.mu.Lock()
		g.turnedAway = state
		g.mu.Unlock()
		time.Sleep(length)
	}
	return nil
}

// ledgerFaults has what the gate may do to a request, each once in a hundred for each time that it is listed.
var ledgerFaults = map[bool][]fault{
	false: {ledgerLate},
	true:  {ledgerLate, ledgerDropped, lateLedgerWrite, lateLedgerWrite},
}

func (g *gate) choose(r *http.Request) (chosen fault, delay time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.turnedAway != nil {
		g.turnedAway.Do(func() { g.run.counts.add(ledgerCut) })
		return ledgerCut, 0
	}
	faults := ledgerFaults[r.Method != http.MethodGet]
	i, delay := g.rng.IntN(100), between(g.rng, 0, 400*time.Millisecond)
	if g.calmed || i >= len(faults) || !strings.Contains(r.URL.Path, "/volumeholds") || r.URL.Query().Has("watch") {
		return "", 0
	}
	g.heldBack.Add(1)
	return faults[i], delay
}

func (g *gate) handle(w http.ResponseWriter, r *http.Request, api http.Handler) {
	chosen, delay := g.choose(r)
	switch chosen {
	case "":
		api.ServeHTTP(w, r)
		return
	case ledgerCut:
		http.Error(w, "the gate is shut", http.StatusServiceUnavailable)
		return
	}
	body, _ := io.ReadAll(r.Body) // the API server turns down half a request
	kept := r.Clone(g.run.t.Context())
	kept.Body = io.NopCloser(bytes.NewReader(body))
	pass := func() *httptest.ResponseRecorder {
		defer g.heldBack.Done()
		reply := httptest.NewRecorder()
		if api.ServeHTTP(reply, kept); reply.Code < http.StatusMultipleChoices {
			g.run.counts.add(chosen)
		}
		return reply
	}
	switch chosen {
	case ledgerLate: // so the proxy acts on what is no longer true
		reply := pass()
		time.Sleep(delay)
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w) // the proxy may have gone
		return
	case ledgerDropped:
		pass()
	case lateLedgerWrite:
		defer time.AfterFunc(delay, func() { pass() })
	}
	if delay%4 == 0 { // silence, until the proxy gives up
		<-r.Context().Done()
	}
	http.Error(w, "the gate timed out", http.StatusGatewayTimeout)
}
