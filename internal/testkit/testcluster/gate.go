package testcluster

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Gate stands on loopback between one user and the API server. Its Client is that user's way through it.
type Gate struct {
	*Client
	server *httptest.Server
}

// Through starts a gate that gives each request to handle, which may pass it on to api. The gate
// has no rights of its own: each request carries the user's token.
func (c *Client) Through(handle func(w http.ResponseWriter, r *http.Request, api http.Handler)) (*Gate, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // callers that are killed break their connections
	api := httputil.NewSingleHostReverseProxy(target)
	api.ErrorLog, api.ErrorHandler = quiet, func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	if api.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config)); err != nil {
		return nil, err
	}
	config, err := clientcmd.LoadFromFile(c.Kubeconfig)
	if err != nil {
		return nil, err
	}
	g := &Gate{server: httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, api) }))}
	g.server.EnableHTTP2, g.server.Config.ErrorLog = true, quiet
	g.server.StartTLS()
	for _, cluster := range config.Clusters {
		cluster.Server, cluster.CertificateAuthority = g.server.URL, ""
		cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: g.server.Certificate().Raw})
	}
	path := filepath.Join(filepath.Dir(c.Kubeconfig), "kubeconfig-"+rand.Text())
	if err = clientcmd.WriteToFile(*config, path); err == nil {
		g.Client, err = Connect(path)
	}
	if err != nil {
		g.Close()
		return nil, fmt.Errorf("write the gate's kubeconfig: %w", err)
	}
	return g, nil
}

// Close ends the gate and its open watches.
func (g *Gate) Close() {
	g.server.CloseClientConnections()
	g.server.Close()
}
