// Package testcluster runs a real Kubernetes control plane for tests: on loopback, in a temporary
// folder, without root and without kubelets. Tests that start one carry the build tag "api".
package testcluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Options chooses what runs beside etcd and the API server.
type Options struct {
	// ControllerManager runs kube-controller-manager, so that sets make pods, claims bind and
	// garbage is collected. Without it, pods need no service account.
	ControllerManager bool
	// Scheduler runs kube-scheduler.
	Scheduler bool
	// MutatingPolicies has the API server serve and apply MutatingAdmissionPolicies, as v1beta1.
	MutatingPolicies bool
}

// Cluster is a running control plane. Its Client is an administrator.
type Cluster struct {
	*Client

	options   Options
	dir       string
	etcdURL   string
	apiPort   int
	apiServer *process
	others    []*process
}

// Start returns once the API server is ready. On Linux its programs die with the calling process.
func Start(options Options) (*Cluster, error) {
	// A port that was free when it was chosen can be taken before its server listens.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		dir, err := os.MkdirTemp("", "testcluster-")
		if err != nil {
			return nil, fmt.Errorf("make the cluster's folder: %w", err)
		}
		c := &Cluster{options: options, dir: dir}
		if err = c.start(); err == nil {
			return c, nil
		}
		c.Stop()
		if !errors.Is(err, errPortTaken) || attempt == attempts {
			return nil, err
		}
	}
}

// Stop ends the programs and removes their folder.
func (c *Cluster) Stop() {
	c.StopAPIServer()
	for _, p := range slices.Backward(c.others) {
		p.stop()
	}
	_ = os.RemoveAll(c.dir) // only temporary files are at stake
}

// StopAPIServer begins an outage. Stored objects stay.
func (c *Cluster) StopAPIServer() {
	if c.apiServer != nil {
		c.apiServer.stop()
		c.apiServer = nil
	}
}

// StartAPIServer ends an outage. Addresses and tokens stay valid.
func (c *Cluster) StartAPIServer() error {
	// No controller lifts not-ready taints, and only the controller manager makes default accounts.
	disabled := "TaintNodesByCondition"
	if !c.options.ControllerManager {
		disabled += ",ServiceAccount"
	}
	mutating := strconv.FormatBool(c.options.MutatingPolicies)
	var err error
	c.apiServer, err = startProcess(c.dir, "kube-apiserver",
		"--etcd-servers="+c.etcdURL,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port="+strconv.Itoa(c.apiPort),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/24",
		"--allow-privileged",
		"--authorization-mode=RBAC",
		"--disable-admission-plugins="+disabled,
		"--feature-gates=MutatingAdmissionPolicy="+mutating,
		"--runtime-config=admissionregistration.k8s.io/v1beta1="+mutating,
		"--tls-cert-file="+c.path(certFile),
		"--tls-private-key-file="+c.path(keyFile),
		"--token-auth-file="+c.path(tokenFile),
		"--service-account-issuer=https://testcluster",
		"--service-account-key-file="+c.path(signingKeyFile),
		"--service-account-signing-key-file="+c.path(signingKeyFile))
	if err != nil {
		return err
	}
	return c.apiServer.await(c.Config, "/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system")
}

func (c *Cluster) start() error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	c.apiPort, c.etcdURL = ports[0], loopbackURL("http", ports[1])
	if c.Client, err = c.writeCredentials(); err != nil {
		return err
	}
	if err := c.startEtcd(loopbackURL("http", ports[2])); err != nil {
		return err
	}
	if err := c.StartAPIServer(); err != nil {
		return err
	}
	return c.startControllers()
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }
