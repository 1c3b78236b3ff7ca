package wiring

import (
	"path"
	"slices"
)

// Survey is Find for a pod that already runs, perhaps with a proxy, which counts as a sidecar.
// It refuses nothing, and returns a Wiring for each container that could be the driver.
// wrapped names the container that inject took for the driver, if that is known, and rules out the others.
func Survey(pod *Pod, wrapped string) []*Wiring {
	var roles Roles
	var sockets []Place
	var others, doubtful []Container
	for _, c := range pod.running() {
		found, ok := asClient(c)
		if !ok || c.Name == wrapped {
			others = append(others, c)
			continue
		}
		if roles = roles.With(found.roles); found.doubtful {
			doubtful = append(doubtful, c)
		}
		// Where the sidecars are in other pods, only the proxy's --listen shows the socket that they dial.
		for _, address := range []string{found.address, c.Flag("listen")} {
			if socket, ok := pod.place(c, address); ok {
				sockets = append(sockets, socket)
			}
		}
	}
	// Only the socket that kubelet dials has a path on the node, which may show the driver's name.
	onNode := max(0, slices.IndexFunc(sockets, func(socket Place) bool { return socket.Host != "" }))
	if i := slices.IndexFunc(others, func(c Container) bool { return c.Name == wrapped }); i >= 0 {
		others = others[i : i+1]
	} else if len(others) == 0 && len(doubtful) == 1 && roles != (Roles{}) {
		others = doubtful // its own flag is --csi-address
	}
	var drivers []*Wiring
	for _, c := range others {
		if slices.ContainsFunc(sockets, func(socket Place) bool { return pod.reaches(c, socket) }) {
			drivers = append(drivers, &Wiring{Socket: sockets[onNode], Roles: roles, Driver: &c, pod: pod})
		}
	}
	return drivers
}

// Bypasses reports whether the driver has gone back to the socket that proxy is meant to serve.
func (w *Wiring) Bypasses(proxy Container) bool {
	public, okPublic := w.pod.place(proxy, proxy.Flag("listen"))
	private, okPrivate := w.pod.place(proxy, proxy.Flag("csi-address"))
	switch {
	case !okPublic || !okPrivate:
		return false
	case path.Base(private.Path) == RenamedSocket(path.Base(public.Path)):
		return len(w.pod.naming(*w.Driver, private)) == 0
	}
	return !w.pod.reaches(*w.Driver, private)
}

// Flag returns the value of a flag on the container's command line, or "".
func (c Container) Flag(name string) string {
	value, _ := c.commandLine().flag(name)
	return value
}
