// Package stdflags has the flags that every CSI sidecar has, and what they turn on.
package stdflags

import (
	"errors"
	"flag"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/csi-ordinal/csi-ordinal/internal/base/version"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
)

// Common is the flags that every CSI sidecar has, under their usual names.
type Common struct {
	Kubeconfig   string
	HTTPEndpoint string
	qps          float64
	burst        int
}

// Register adds the flags. The rate limits are higher than the upstream sidecars', because a mount waits on these requests.
func (c *Common) Register(flags *flag.FlagSet) {
	flags.StringVar(&c.Kubeconfig, "kubeconfig", "", "The kubeconfig file to use in place of the pod's service account.")
	flags.Float64Var(&c.qps, "kube-api-qps", 200, "The most requests a second to the API server.")
	flags.IntVar(&c.burst, "kube-api-burst", 400, "The most requests to the API server in one burst.")
	flags.StringVar(&c.HTTPEndpoint, "http-endpoint", "", "Serve /metrics and /healthz at this address, such as :8080. Off by default.")
}

// RESTConfig is how program reaches the API server.
func (c *Common) RESTConfig(program string) (*rest.Config, error) {
	if !(c.qps > 0) || c.burst < 1 {
		return nil, errors.New("--kube-api-qps and --kube-api-burst must be more than zero")
	}
	config, err := kube.Config(c.Kubeconfig)
	switch {
	case err != nil && c.Kubeconfig != "":
		return nil, fmt.Errorf("--kubeconfig %q: %w", c.Kubeconfig, err)
	case errors.Is(err, rest.ErrNotInCluster):
		return nil, fmt.Errorf("%w; give --kubeconfig FILE", ErrNoCluster)
	case err != nil:
		return nil, fmt.Errorf("read the pod's service account: %w; set automountServiceAccountToken: true", err)
	}
	config.QPS, config.Burst, config.UserAgent = float32(c.qps), c.burst, program+"/"+version.String()
	return config, nil
}

// ErrNoCluster means that there is neither a kubeconfig nor a pod's service account.
var ErrNoCluster = errors.New("not running in a cluster")
