package testcluster

import (
	"fmt"
	"net"
	"net/netip"

	"k8s.io/client-go/rest"
)

func (c *Cluster) startEtcd(peerURL string) error {
	etcd, err := c.run("etcd", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+c.etcdURL, "--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	return etcd.await(&rest.Config{Host: c.etcdURL}, "/health")
}

func (c *Cluster) startControllers() error {
	common := []string{"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0"}
	if c.options.Scheduler {
		if _, err := c.run("kube-scheduler", append(common, "--kube-api-qps=200", "--kube-api-burst=400")...); err != nil {
			return err
		}
	}
	if !c.options.ControllerManager {
		return nil
	}
	manager, err := c.run("kube-controller-manager", append(common,
		// No kubelet reports, so the node controller would soon declare every Node dead.
		"--controllers=*,-node-lifecycle-controller",
		"--pvclaimbinder-sync-period=2s",
		"--kube-api-qps=200", "--kube-api-burst=400",
		"--flex-volume-plugin-dir="+c.path("flex"),
		"--root-ca-file="+c.path(certFile),
		"--service-account-private-key-file="+c.path(signingKeyFile))...)
	if err != nil {
		return err
	}
	return manager.await(c.Config, "/api/v1/namespaces/default/serviceaccounts/default")
}

// run starts a program that lives until Stop.
func (c *Cluster) run(program string, args ...string) (*process, error) {
	p, err := startProcess(c.dir, program, args...)
	if err != nil {
		return nil, err
	}
	c.others = append(c.others, p)
	return p, nil
}

// freePorts returns n different loopback ports that nothing listens on.
func freePorts(n int) ([]int, error) {
	var ports []int
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer listener.Close() // all stay open to the end, so that none is chosen twice
		ports = append(ports, int(netip.MustParseAddrPort(listener.Addr().String()).Port()))
	}
	return ports, nil
}

func loopbackURL(scheme string, port int) string {
	return fmt.Sprintf("%s://127.0.0.1:%d", scheme, port)
}
