//go:build api

package rewrite

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

func TestRewriteOnAPIServer(t *testing.T) {
	cluster := installed.Start(t, "../../../deploy")
	newStore := func(t *testing.T) store {
		s := &apiStore{t: t, cluster: cluster}
		account := rig.Must(cluster.Account("default", installed.ControllerAccount))(t)
		for n := range s.ways {
			gate := rig.Must(account.Through(s.ways[n].serve))(t)
			t.Cleanup(gate.Close)
			s.ways[n].kubeconfig = gate.Kubeconfig
		}
		return s
	}
	t.Run("retries", func(t *testing.T) { retriesKeepThePromise(t, newStore) })
	t.Run("bugs", func(t *testing.T) { bugsAreCaught(t, newStore) })
}

// apiStore has the replicas under the shipped role, each behind a gate of its own.
type apiStore struct {
	t       *testing.T
	cluster *installed.Cluster
	ways    [replicas]way
}

func (s *apiStore) flags(replica int) []string {
	return []string{"--kubeconfig=" + s.ways[replica].kubeconfig}
}

func (s *apiStore) records() *ledger.Ledger { return s.cluster.Ledger }

func (s *apiStore) namespace() string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "round-"}}
	s.add(namespace)
	return namespace.Name
}

func (s *apiStore) add(objects ...client.Object) { s.cluster.Create(s.t, objects...) }

func (s *apiStore) addSnapshot(snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) {
	s.cluster.CreateSnapshot(s.t, snapshot, content)
}

func (s *apiStore) cut(replica int) func() {
	s.ways[replica].setCut(true)
	return func() { s.ways[replica].setCut(false) }
}

func (s *apiStore) faults() []fault {
	onWrite := func(name string, strike func(a *attempt, land func())) fault {
		return fault{name: name, ahead: func(a *attempt) {
			w := &s.ways[a.replica.number]
			w.mu.Lock()
			defer w.mu.Unlock()
			w.next = append(append(w.next, make([]func(func()), a.nth)...), func(land func()) {
				a.struck.Store(true)
				strike(a, land)
			})
		}}
	}
	return []fault{
		onWrite("write lost", func(*attempt, func()) {}),
		onWrite("reply to a write lost", func(_ *attempt, land func()) { land() }),
		onWrite("write lands after its caller gave up", func(a *attempt, land func()) { _ = abandon(a); land() }),
		onWrite("kill as a write lands", func(a *attempt, land func()) { land(); go a.replica.kill() }),
		onWrite("write lands after a kill", func(a *attempt, land func()) { go a.replica.kill(); _ = abandon(a); land() }),
	}
}

// way is one replica's way to the API server.
type way struct {
	kubeconfig string

	mu  sync.Mutex
	cut bool
	// next is what becomes of the coming writes to records. Its caller never learns whether it landed. nil lets one pass.
	next []func(land func())
}

func (w *way) setCut(cut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cut = cut
}

func (w *way) serve(out http.ResponseWriter, r *http.Request, api http.Handler) {
	var strike func(land func())
	w.mu.Lock()
	cut := w.cut
	if !cut && len(w.next) > 0 && r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/volumerecords") {
		strike, w.next = w.next[0], w.next[1:]
	}
	w.mu.Unlock()
	if !cut && strike == nil {
		api.ServeHTTP(out, r)
		return
	}
	if body, err := io.ReadAll(r.Body); err == nil && strike != nil {
		late := r.Clone(context.Background())
		late.Body = io.NopCloser(bytes.NewReader(body))
		strike(func() { api.ServeHTTP(httptest.NewRecorder(), late) })
	}
	http.Error(out, "the way is cut", http.StatusServiceUnavailable)
}
