package wiring

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// An UnclearError means that more than one container could serve the socket that the sidecars dial.
type UnclearError struct{ Candidates []string }

func (e *UnclearError) Error() string {
	return fmt.Sprintf("any of the containers %q could be the driver; name it with --driver-container", e.Candidates)
}

func unclear(candidates []Container) error {
	return &UnclearError{sift.Map(candidates, func(c Container) string { return c.Name })}
}

// choose finds the one container that serves the socket. candidates are those that reach it and are no clients.
func (w *Wiring) choose(candidates []Container, hints Hints) error {
	possible := sift.Only(candidates, func(c Container) bool { return !w.servesAnother(c, candidates) })
	named := sift.Only(candidates, func(c Container) bool { return slices.Contains(hints.Containers, c.Name) })
	// A driver that is named, and has a relay in front of it, stands for that relay.
	if serving := sift.Only(possible, func(c Container) bool {
		return slices.ContainsFunc(named, func(n Container) bool {
			return n.Name == c.Name || (w.servesAnother(n, candidates) && w.shareSocket(c, n))
		})
	}); len(serving) > 0 {
		possible = serving
	} else if len(named) > 0 {
		return fmt.Errorf("container %q serves another socket than %s, which the sidecars dial; name the right one with --driver-container", named[0].Name, w.Socket)
	}
	rivals := sift.Only(w.clients, func(c client) bool { return c.doubtful && len(named) == 0 })
	switch {
	case len(possible) == 0 && len(rivals) == 1 && len(w.clients) > 1:
		w.adopt(rivals[0])
	case len(possible) == 0 && len(rivals) > 1:
		return unclear(sift.Map(rivals, func(c client) Container { return c.Container }))
	case len(possible) == 0:
		return fmt.Errorf("only sidecars seem to reach the socket %s; name the driver's container with --driver-container, or leave this pod out with --skip", w.Socket)
	case len(possible) > 1:
		return unclear(possible)
	default:
		w.Driver = &possible[0]
		if i := slices.IndexFunc(rivals, func(c client) bool { return !w.surelyServes(c) }); i >= 0 {
			return unclear([]Container{*w.Driver, rivals[i].Container})
		}
	}
	w.behind = sift.Only(w.pod.running(), func(c Container) bool {
		return c.Name != w.Driver.Name && !w.isClient(c) && w.shareSocket(*w.Driver, c)
	})
	return nil
}

// adopt takes a container for the driver that only its flag --csi-address made a client. Somebody has to serve the socket.
func (w *Wiring) adopt(driver client) {
	w.Driver, w.Roles = &driver.Container, Roles{}
	w.clients = sift.Only(w.clients, func(c client) bool { return c.Name != driver.Name })
	for _, c := range w.clients {
		w.Roles = w.Roles.With(c.roles)
	}
}

func (w *Wiring) isClient(c Container) bool {
	return slices.ContainsFunc(w.clients, func(known client) bool { return known.Name == c.Name })
}

// servesAnother tells whether c is accounted for without the socket: it does not name that, and names one that another container dials.
// That one must be in the same volume, or it would not explain why c mounts the volume.
func (w *Wiring) servesAnother(c Container, candidates []Container) bool {
	if len(w.pod.naming(c, w.Socket)) > 0 {
		return false
	}
	dialers := sift.Only(candidates, func(other Container) bool { return len(w.pod.naming(other, w.Socket)) > 0 })
	for _, aside := range w.aside {
		dialers = append(dialers, aside.Container)
	}
	return slices.ContainsFunc(w.pod.sockets(c), func(socket Place) bool {
		return socket.Volume == w.Socket.Volume && slices.ContainsFunc(dialers, func(dialer Container) bool { return len(w.pod.naming(dialer, socket)) > 0 })
	})
}

// shareSocket tells whether two containers both name a socket other than the sidecars'.
func (w *Wiring) shareSocket(a, b Container) bool {
	return slices.ContainsFunc(w.pod.sockets(a), func(socket Place) bool { return !socket.same(w.Socket) && len(w.pod.naming(b, socket)) > 0 })
}

// sockets are the places in the container's command line whose file name looks like a socket's.
func (p *Pod) sockets(c Container) (places []Place) {
	for _, file := range c.commandLine().paths() {
		if place, _, ok := p.resolve(c, file); ok && place.Path != "." && strings.Contains(path.Base(file), "sock") {
			places = append(places, place)
		}
	}
	return places
}

var listening = regexp.MustCompile(`(?i)endpoint|listen`)

// surelyServes reports whether the chosen container is the driver, and not a helper beside one that passes for a client.
func (w *Wiring) surelyServes(rival client) bool {
	if w.Driver.mountsVolumes() != rival.mountsVolumes() {
		return w.Driver.mountsVolumes()
	}
	return w.pod.listens(*w.Driver, w.Socket)
}

// listens tells whether the container names socket, and has a setting for where to listen.
func (p *Pod) listens(c Container, socket Place) bool {
	told := slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return listening.MatchString(v.Name) }) ||
		slices.ContainsFunc(c.commandLine().words, listening.MatchString)
	return told && len(p.naming(c, socket)) > 0
}

// chain is the container that serves the socket, and then those that it may pass calls on to.
func (w *Wiring) chain() []Container { return append([]Container{*w.Driver}, w.behind...) }
