//go:build e2e && full

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
)

var isolated = &driver{ID: "isolated", Wrapped: true, InjectFlags: []string{"--proxy-arg=--ledger-timeout=2s"}}

func TestProxyWithoutTheAPIServerStopsOnlyNewMounts(t *testing.T) {
	t.Parallel()
	s := newScene(t, isolated)
	for _, name := range []string{"staying", "leaving"} {
		s.create(newClaim(name, isolated.name()), newWriter(name, "n2", name))
	}
	_, staying := s.awaitWriting("staying", "staying")
	_, leaving := s.awaitWriting("leaving", "leaving")
	untouched := []corev1.Pod{*s.pod("staying"), s.nodePod("n2")}

	reconnect := s.cutProxyOff("n2")
	s.create(newClaim("new", isolated.name()), newWriter("new", "n2", "new"))
	s.delete("pod/leaving") // a pod is gone only once it is unmounted
	s.awaitReason("new", "FailedMount", "Unavailable", "csi-ordinal cannot store the hold")
	if calls := s.calls("NodePublishVolume", "new"); len(calls) > 0 {
		t.Errorf("the driver was asked to publish without a hold: %+v", calls)
	}
	s.wantProbeToPass("n2")
	s.awaitMoreWrites(staying)
	s.wantHolder(leaving, "n2")
	s.awaitMetric([]string{"n2"}, "csi_ordinal_ledger_errors_total", 1)

	reconnect()
	s.awaitHolder(leaving, nobody)
	_, fresh := s.awaitWriting("new", "new")
	s.wantHolder(fresh, "n2")
	s.wantHolder(staying, "n2")
	s.wantSameContainers(untouched...)
}

// cutProxyOff drops what the driver's pod on a node sends to the API server. Only its proxy sends anything.
func (s *scene) cutProxyOff(node string) (reconnect func()) {
	s.t.Helper()
	id := strings.TrimPrefix(container(s.nodePod(node), "ordinal-proxy").ContainerID, "containerd://")
	var pid string
	for task := range strings.Lines(lab(s.t, "node", node, "ctr", "--namespace=k8s.io", "tasks", "list")) {
		if cells := strings.Fields(task); cells[0] == id {
			pid = cells[1]
		}
	}
	if pid == "" {
		s.t.Fatalf("%s runs no container %q", node, id)
	}
	nft := func(script string) { lab(s.t, "node", node, "nsenter", "--target", pid, "--net", "nft", script) }
	reconnect = func() { nft("add table ip outage; delete table ip outage") }
	s.t.Cleanup(reconnect)
	nft("add table ip outage; add chain ip outage out { type filter hook output priority 0; }; add rule ip outage out tcp dport 443 drop")
	return reconnect
}

// wantProbeToPass calls the socket that kubelet and a liveness sidecar call.
func (s *scene) wantProbeToPass(node string) {
	s.t.Helper()
	folder, err := spawn.SocketFolder() // the socket's own path may be too long to dial
	must(s.t, err)
	defer os.RemoveAll(folder)
	socket := filepath.Join(folder, "csi.sock")
	must(s.t, os.Symlink(labFile(node, "kubelet", "plugins", s.driver.name(), "csi.sock"), socket))
	conn, err := spawn.Connect(socket)
	must(s.t, err)
	defer conn.Close()
	reply, err := csi.NewIdentityClient(conn).Probe(s.t.Context(), &csi.ProbeRequest{})
	if err != nil || reply.GetReady() != nil && !reply.GetReady().GetValue() {
		s.t.Errorf("Probe = %v, %v; want ready", reply, err)
	}
}
