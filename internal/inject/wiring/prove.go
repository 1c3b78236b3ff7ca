package wiring

import (
	"fmt"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// Prove follows each socket through wrapped, which is the wiring's pod with the container proxy added and the driver moved.
// It fails if a socket that somebody dials has no server, or two.
func (w *Wiring) Prove(wrapped *Pod, proxyName string) error {
	now := func(name string) Container {
		all := wrapped.running()
		return all[slices.IndexFunc(all, func(c Container) bool { return c.Name == name })]
	}
	proxy, driver := now(proxyName), now(w.Driver.Name)
	public, _ := wrapped.place(proxy, proxy.Flag("listen"))
	private, _ := wrapped.place(proxy, proxy.Flag("csi-address"))
	spelt := len(w.pod.naming(*w.Driver, w.Socket)) > 0
	switch {
	case !public.same(w.Socket):
		return fmt.Errorf("nothing would serve the socket %s, which the sidecars dial; leave this pod out with --skip", w.Socket)
	case len(wrapped.naming(driver, public)) > 0:
		return fmt.Errorf("both the proxy and container %q would serve the socket %s; try the other --method", driver.Name, public)
	case !wrapped.reaches(driver, private) || (spelt && len(wrapped.naming(driver, private)) == 0):
		return fmt.Errorf("nothing would serve the socket %s, which the proxy dials; try the other --method", private)
	}
	for _, was := range w.pod.running() {
		if was.Name == driver.Name {
			continue
		}
		if !spelt && !driver.mountsVolumes() && !w.isClient(was) && w.pod.listens(was, w.Socket) {
			return fmt.Errorf("both the proxy and container %q would serve the socket %s; name that container with --driver-container, "+
				"or if it only dials the socket, write the socket's path into the args of %q", was.Name, public, driver.Name)
		}
		for _, socket := range w.pod.sockets(was) {
			if !socket.same(w.Socket) && len(w.pod.naming(*w.Driver, socket)) > 0 && len(wrapped.naming(driver, socket)) == 0 {
				return fmt.Errorf("containers %q and %q would no longer share the socket %s; use --method=rename", driver.Name, was.Name, socket)
			}
		}
	}
	for _, dialer := range w.aside {
		if err := w.proveAside(wrapped, dialer, proxyName); err != nil {
			return err
		}
	}
	return nil
}

// proveAside is for a container that dials a socket of its own, which the proxy leaves alone.
func (w *Wiring) proveAside(wrapped *Pod, dialer client, proxyName string) error {
	socket, _ := wrapped.place(dialer.Container, dialer.address)
	servers := sift.Only(wrapped.running(), func(c Container) bool {
		_, dials := asClient(c)
		return (!dials || c.Name == w.Driver.Name) && c.Name != proxyName && wrapped.reaches(c, socket)
	})
	if listeners := sift.Only(servers, func(c Container) bool { return wrapped.listens(c, socket) }); len(listeners) > 0 {
		servers = listeners
	} else if len(servers) > 1 {
		return nil // one of them has the path built in
	}
	switch {
	case len(servers) == 0 && socket.Host == "":
		return fmt.Errorf("nothing would serve the socket %s, which container %q dials; use --method=rename, or leave this pod out with --skip", socket, dialer.Name)
	case len(servers) > 1:
		return fmt.Errorf("both %q and %q seem to serve the socket %s; leave this pod out with --skip", servers[0].Name, servers[1].Name, socket)
	case len(servers) == 1 && servers[0].Name == w.Driver.Name && dialer.roles != Roles{}:
		return fmt.Errorf("container %q calls the driver through a second socket, %s, and so would go around the proxy; "+
			"make it dial %s, or leave this pod out with --skip", dialer.Name, socket, w.Socket)
	}
	return nil
}
