package wiring

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

// defaultAddress is where Kubernetes' sidecars dial when they have no --csi-address.
const defaultAddress = "/run/csi/socket"

var (
	sidecarName    = regexp.MustCompile(`csi-(external-)?(provisioner|attacher|resizer|snapshotter|health-monitor)|driver-registrar|livenessprobe`)
	sidecarWord    = regexp.MustCompile(`attacher|resizer|snapshotter|health-monitor|registrar|liveness`)
	controllerName = regexp.MustCompile(`provisioner|attacher|resizer|snapshotter|health-monitor-controller`)
)

// Roles are the CSI services that are called through a socket.
type Roles struct {
	Node       bool `json:"node,omitempty"`
	Controller bool `json:"controller,omitempty"`
}

// With returns the roles of both.
func (r Roles) With(other Roles) Roles {
	return Roles{Node: r.Node || other.Node, Controller: r.Controller || other.Controller}
}

// A client is a container that calls the driver.
type client struct {
	Container
	address      string
	registration string // where it tells kubelet to dial
	roles        Roles
	upstream     bool // it is one of Kubernetes' own sidecars
	doubtful     bool // only its --csi-address makes it one, and some drivers call their own flag that
}

func asClient(c Container) (client, bool) {
	line := c.commandLine()
	program := path.Base(c.Repository())
	if len(c.Command) > 0 {
		program += " " + path.Base(c.Command[0])
	}
	address, hasAddress := line.flag("csi-address")
	registration, registers := line.flag("kubelet-registration-path")
	if kind, _ := line.flag("type"); kind == "liveness" {
		// A driver's own program, run as a prober.
		address, hasAddress = line.flag("endpoint")
		return client{Container: c, address: address}, hasAddress
	}
	if !hasAddress && !registers && !sidecarName.MatchString(program) {
		return client{}, false
	}
	_, elects := line.flag("leader-election")
	roles := Roles{
		Node:       registers || strings.Contains(program, "registrar"),
		Controller: elects || controllerName.MatchString(program+" "+c.Name),
	}
	if strings.Contains(registration, "$") {
		registration = ""
	}
	upstream := registers || sidecarName.MatchString(program)
	return client{
		Container: c, address: cmp.Or(address, defaultAddress), registration: registration, roles: roles,
		upstream: upstream, doubtful: !upstream && !sidecarWord.MatchString(program+" "+c.Name),
	}, true
}

// HasSidecars reports whether any of the pod's containers calls a CSI driver.
func (p *Pod) HasSidecars() bool {
	for _, c := range p.running() {
		if _, ok := asClient(c); ok {
			return true
		}
	}
	return false
}

// MentionsSidecar is the test for text that cannot be read as a pod.
func MentionsSidecar(text string) bool {
	return strings.Contains(text, "-csi-address") || sidecarName.MatchString(text)
}

// socket returns the one place that the clients dial. A client whose address the manifest does
// not show is taken to agree with the others.
func (p *Pod) socket(clients []client, hint string) (Place, error) {
	var socket Place
	var first string
	for _, c := range clients {
		if strings.Contains(c.address, "$") {
			continue
		}
		file, err := endpoint.Parse(c.address)
		if err != nil {
			return Place{}, fmt.Errorf("container %q: %w, or leave this pod out with --skip", c.Name, err)
		}
		place, _, ok := p.resolve(c.Container, file)
		switch {
		case !ok:
		case first == "":
			socket, first = place, c.Name
		case !place.same(socket):
			return Place{}, fmt.Errorf("container %q dials %s but %q dials %s, and a proxy serves one socket; leave this pod out with --skip", first, socket, c.Name, place)
		}
	}
	if first != "" {
		return socket, nil
	}
	for _, c := range clients {
		if place, ok := p.place(c.Container, hint); ok {
			return place, nil
		}
	}
	return Place{}, fmt.Errorf("container %q dials %q, which the manifest does not place in any of its volumes; give the path that it dials with --csi-address", clients[0].Name, clients[0].address)
}

// checkRegistration makes sure that kubelet, too, will reach the proxy. Kubelet's root may be a
// link, so only what follows it has to match.
func (c client) checkRegistration(socket Place) error {
	if c.registration == "" {
		return nil
	}
	registered := path.Clean(c.registration)
	_, tail := splitPlugins(registered)
	if _, hostTail := splitPlugins(socket.Host); registered == socket.Host || tail != "" && tail == hostTail {
		return nil
	}
	return fmt.Errorf("container %q sends kubelet to %q but dials %s, so kubelet would go around the proxy; make them agree, or leave this pod out with --skip", c.Name, c.registration, socket)
}
