package wiring

import (
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// Hints settle what a manifest leaves open.
type Hints struct {
	Containers []string // a container with one of these names is the driver
	Address    string   // what the sidecars dial, where no manifest shows it
}

// A Wiring is a socket with those who dial it and, if it is in the same pod, the driver that serves it.
type Wiring struct {
	Socket Place
	Roles  Roles
	// Driver is the container that serves the socket. That may be a relay, with the true driver behind it.
	Driver *Container

	pod     *Pod
	clients []client
	// aside are the containers that look like sidecars, and dial another socket than Kubernetes' own do.
	aside []client
	// behind are the containers that share another socket with Driver.
	behind []Container
}

// Find reads the wiring of a pod that has sidecars. For any other pod it returns nil.
func Find(pod *Pod, hints Hints) (*Wiring, error) {
	w := &Wiring{pod: pod}
	var others []Container
	for _, c := range pod.running() {
		// Some drivers call their own flag --csi-address.
		if found, ok := asClient(c); ok && !slices.Contains(hints.Containers, c.Name) {
			w.clients = append(w.clients, found)
		} else {
			others = append(others, c)
		}
	}
	if len(w.clients) == 0 {
		return nil, nil
	}
	if err := w.findSocket(hints.Address); err != nil {
		return nil, err
	}
	candidates := sift.Only(others, func(c Container) bool { return pod.reaches(c, w.Socket) })
	if len(candidates) == 0 && w.Socket.Host != "" && !slices.ContainsFunc(pod.running(), Container.mountsVolumes) {
		return w, nil // the driver is in another pod
	}
	return w, w.choose(candidates, hints)
}

// findSocket goes by Kubernetes' own sidecars, if the pod shows where any of them dials. It sets other callers of other sockets aside.
func (w *Wiring) findSocket(hint string) (err error) {
	deciding := sift.Only(w.clients, func(c client) bool {
		_, shown := w.pod.place(c.Container, c.address)
		return c.upstream && shown
	})
	elsewhere := func(c client) bool {
		place, shown := w.pod.place(c.Container, c.address)
		first, _ := w.pod.place(deciding[0].Container, deciding[0].address)
		return !c.upstream && shown && !strings.Contains(c.address, "$") && !place.same(first)
	}
	if len(deciding) > 0 {
		w.aside, w.clients = sift.Only(w.clients, elsewhere), sift.Only(w.clients, func(c client) bool { return !elsewhere(c) })
	}
	if w.Socket, err = w.pod.socket(w.clients, hint); err != nil {
		return err
	}
	for _, c := range w.clients {
		if err := c.checkRegistration(w.Socket); err != nil {
			return err
		}
		w.Roles = w.Roles.With(c.roles)
	}
	return nil
}

// Serving reads the wiring of a pod whose sidecars are all in other pods, and dial host on the node.
// It returns nil if no container names that socket.
func Serving(pod *Pod, host string, hints Hints) (*Wiring, error) {
	w := &Wiring{pod: pod}
	var candidates []Container
	for _, c := range pod.running() {
		for _, file := range c.commandLine().paths() {
			if place, _, ok := pod.resolve(c, file); ok && place.Host == host {
				w.Socket, candidates = place, append(candidates, c)
				break
			}
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	return w, w.choose(candidates, hints)
}

// LikelyRoles is for a driver whose sidecars show no role.
func (w *Wiring) LikelyRoles() Roles {
	mounts := slices.ContainsFunc(w.chain(), Container.mountsVolumes)
	return Roles{Node: mounts, Controller: !mounts}
}
