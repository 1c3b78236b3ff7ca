package inject

import (
	"net"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// warnOfSharedPorts is no refusal, since taints or selectors may keep the pods apart.
func (r *Result) warnOfSharedPorts(drivers []*workload) {
	users := map[string]*workload{}
	for _, w := range drivers {
		port := httpPort(w.choices.ProxyArgs)
		if !w.pod.HostNetwork || port == "" || port == "0" {
			continue
		}
		if other := users[port]; other != nil {
			r.warn(w, "and %s both use the host's network, with --http-endpoint on port %s, so on a node that has both one proxy cannot start; "+
				"pipe this output through inject once more, with another port, your other --proxy-arg flags again, and --skip for one of them", other, manifest.Printable(port))
		}
		users[port] = w
	}
}

// httpPort is the port of the last --http-endpoint in a proxy's arguments, or empty.
func httpPort(args []string) (port string) {
	for i, arg := range args {
		name, address, joined := strings.Cut(arg, "=")
		if name != "--http-endpoint" && name != "-http-endpoint" {
			continue
		}
		if !joined && i+1 < len(args) {
			address = args[i+1]
		}
		_, port, _ = net.SplitHostPort(address) // the proxy says what is wrong with a bad address
	}
	return port
}
