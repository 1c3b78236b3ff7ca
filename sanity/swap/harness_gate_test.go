//go:build api && full

package swap

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
)

// write is a request by which the controller changes something.
type write struct {
	method, resource, name, subresource string
}

func (w write) String() string {
	return strings.TrimSpace(strings.Join([]string{w.method, w.resource, w.name, w.subresource}, " "))
}

// verdict is what the gate does with a write. It never holds one, since all scenes share the controller's workers.
type verdict int

const (
	pass verdict = iota
	// refuse is as if the controller had died before the write.
	refuse
	// loseReply is as if it had died right after it.
	loseReply
)

// gate is on loopback, between the controller and the API server. It shows each scene its own writes.
type gate struct {
	server     *httptest.Server
	kubeconfig string
	api        client.Client
	forward    *httputil.ReverseProxy

	mu     sync.Mutex
	scenes map[string]*scene
}

func startGate(plane *fakenode.Cluster) (*gate, error) {
	account, err := plane.Account("csi-ordinal", controller.Name)
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(account.Config.Host)
	if err != nil {
		return nil, err
	}
	g := &gate{kubeconfig: account.Kubeconfig, api: plane.API, forward: httputil.NewSingleHostReverseProxy(target), scenes: map[string]*scene{}}
	// The gate has no rights of its own: each request carries the controller's token.
	if g.forward.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(account.Config)); err != nil {
		return nil, err
	}
	g.forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	config, err := clientcmd.LoadFromFile(g.kubeconfig)
	if err != nil {
		return nil, err
	}
	g.server = httptest.NewUnstartedServer(g)
	g.server.EnableHTTP2 = true
	g.server.StartTLS()
	for _, server := range config.Clusters {
		server.Server, server.CertificateAuthority = g.server.URL, ""
		server.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.server.Certificate().Raw})
	}
	return g, clientcmd.WriteToFile(*config, g.kubeconfig)
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	outcome := pass
	if s, change := g.attribute(r); s != nil {
		outcome = s.judge(change)
	}
	switch outcome {
	case pass:
		g.forward.ServeHTTP(w, r)
		return
	case loseReply:
		g.forward.ServeHTTP(httptest.NewRecorder(), r)
	}
	http.Error(w, "the gate is shut", http.StatusServiceUnavailable)
}

// attribute finds the scene that r changes. Events and records are no part of a swap's state.
func (g *gate) attribute(r *http.Request) (*scene, write) {
	if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
		return nil, write{}
	}
	path := strings.Split(r.URL.Path, "/")
	path = append(path[slices.IndexFunc(path, func(part string) bool { return strings.HasPrefix(part, "v1") })+1:], "", "")
	var namespace string
	switch path[0] {
	case "namespaces":
		namespace, path = path[1], append(path[2:], "")
	case "persistentvolumes":
		if pv := new(corev1.PersistentVolume); g.api.Get(r.Context(), client.ObjectKey{Name: path[1]}, pv) == nil && pv.Spec.CSI != nil {
			namespace = strings.TrimSuffix(pv.Spec.CSI.Driver, ".example")
		}
	}
	if path[0] == "events" {
		return nil, write{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.scenes[namespace], write{method: r.Method, resource: path[0], name: path[1], subresource: path[2]}
}
