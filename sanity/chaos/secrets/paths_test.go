package secrets

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// pods is a controller pod's proxy and a node's.
type pods struct{ controller, node *grpc.ClientConn }

// send calls the named methods, or with no names every one, in the spec's order.
func (s *scene) send(to pods, u subject, names ...protoreflect.Name) {
	for _, method := range methods() {
		conn := to.controller
		if method.Parent().Name() == "Node" {
			conn = to.node
		}
		if len(names) == 0 || slices.Contains(names, method.Name()) {
			s.call(conn, method, u.request(method))
		}
	}
}

// reasons shows, in the logs, that walk took each of its paths.
var reasons = []string{"Restoring", "Placed", "WrongTopology", "CreateRefused", "VolumeHeld", "DeleteRefused", "WouldRefuse", "LedgerUnreachable"}

// walk sends every method along each path through the proxy. It returns a volume that n1 still holds.
func (s *scene) walk() subject {
	first := pods{s.proxy("", policy.Enforce), s.proxy("n1", policy.Enforce)}
	second := pods{first.controller, s.proxy("n2", policy.Enforce)}
	observing := pods{s.proxy("", policy.Observe), s.proxy("n2", policy.Observe)}
	hold := func(snapshot string) subject {
		u := s.subject(snapshot)
		s.send(first, u, "CreateVolume", "ControllerPublishVolume", "NodeStageVolume", "NodePublishVolume")
		s.look()
		u.nodeID = "id-n2"
		return u
	}

	s.send(first, s.subject("safe"))
	s.send(first, subject{}) // requests that lack their required fields
	s.wantMarkersToHavePassed()
	s.send(second, hold("missing"))
	s.send(second, hold("safe"))
	s.send(observing, hold("safe"))

	for _, code := range []codes.Code{codes.InvalidArgument, codes.Internal, codes.ResourceExhausted, codes.Unavailable, codes.Unimplemented} {
		s.driver.change(func() { s.driver.failure = code })
		s.send(first, s.subject("safe"))
	}
	s.driver.change(func() { s.driver.failure, s.driver.blind = codes.OK, codes.Internal })
	s.send(first, s.subject("safe"))
	s.driver.change(func() { s.driver.blind, s.driver.careless = codes.OK, true })
	s.send(first, s.subject("safe"), "CreateVolume")
	s.driver.change(func() { s.driver.careless = false })

	held := hold("safe")
	s.world.outages(func() {
		s.send(second, held)
		s.send(observing, held)
	})
	s.driver.server.Stop()
	s.send(first, s.subject("safe"))
	return held
}

// wantMarkersToHavePassed wants each marker at the other end, so that its absence elsewhere means something.
func (s *scene) wantMarkersToHavePassed() {
	s.driver.change(func() {
		for _, method := range methods() {
			name := fullName(method)
			wantAll(s.t, "what the driver heard in "+name, s.driver.heard[name], markers(append(carriers(method.Input()), "metadata", "metadata-bin")))
			wantAll(s.t, "the replies to "+name, s.replies[name], markers(append(carriers(method.Output()), "header", "trailer")))
		}
	})
}

func markers(of []string) (all []string) {
	for _, name := range of {
		all = append(all, marker(name))
	}
	return all
}

func wantAll(t *testing.T, what, text string, parts []string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %s", part, what)
		}
	}
}

// wantNoLeak ends the scene. evidence is more that the logs must have, to show that they were at their loudest.
func (s *scene) wantNoLeak(evidence ...string) {
	seen, size := s.end(), 0
	for where, text := range seen {
		if around := leak(text); around != "" {
			s.t.Errorf("a marker is in %s: %q", where, around)
		}
		size += len(text)
	}
	wantAll(s.t, string(inLogs), seen[inLogs], slices.Concat(reasons, evidence, []string{"[core]", "[transport]"}))
	wantAll(s.t, string(inMetrics), seen[inMetrics], []string{"NodePublishVolume", "csi_ordinal_refusals_total"})
	wantAll(s.t, string(inLedger), seen[inLedger], []string{"admissions", "decision", "CreateVolume ended with Internal"})
	var fields []string
	for _, method := range methods() {
		fields = slices.Concat(fields, carriers(method.Input()), carriers(method.Output()))
	}
	wantAll(s.t, "the fields with markers", strings.Join(fields, " "), []string{".secrets", ".volume_context", ".publish_context", ".parameters", ".mutable_parameters", ".mount_flags"})
	rig.OK(s.t, rig.Is("whether errors reach the caller whole", strings.Contains(s.replies["/csi.v1.Controller/CreateVolume"], marker("error")), true))
	chaos.Report(s.t, "%d methods, %d fields with markers, %d calls, %d KiB searched", len(methods()), len(slices.Compact(slices.Sorted(slices.Values(fields)))), s.calls, size>>10)
}

// leaky has a leak into each place.
var leaky = process.Bug{Name: "leaky", Edits: []process.Edit{
	{File: "proxy/recorder/create.go", Old: "status.Code(outcome).String()", New: "status.Convert(outcome).Message()"},
	{
		File: "proxy/recorder/create.go", Old: "reply, outcome := forward(ctx, request)",
		New: `r.env.Report.Warn(ctx, kube.AboutClaim(subject.Claim), "Asked", fmt.Sprint(request.GetSecrets())); reply, outcome := forward(ctx, request)`,
	},
	{File: "internal/sidecar/metrics.go", Old: "manager.RecordMetrics(", New: "manager.RecordMetrics(status.Convert(err).Message()+"},
	{File: "internal/base/command/command.go", Old: "min(level, 7)", New: "level"},
}}

func wantLeaks(t *testing.T, seen map[place]string, places ...place) {
	for _, where := range places {
		if leak(seen[where]) == "" {
			t.Errorf("the leak into %s was not found", where)
		}
	}
	chaos.Report(t, "caught: leaks into %q", places)
}
