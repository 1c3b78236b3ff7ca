//go:build e2e && full

package e2e

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	kustomized = &driver{ID: "kustomized", Base: "wrapped"}
	nonRoot    = &driver{ID: "non-root", Wrapped: true, Patches: "nonroot.yaml"}
)

func TestWrappedBasePlacesGuardsAndSweeps(t *testing.T) {
	t.Parallel()
	s := newScene(t, kustomized)
	v := s.wantPlacedAndGuarded()

	// A new proxy sweeps first of all, and finds the mount that has lost its hold.
	hold := s.mountHold(v)
	s.delete("pod/second")
	must(t, api.Delete(t.Context(), &hold))
	s.killContainer(s.nodePod(hold.Spec.Node), "ordinal-proxy")
	s.awaitHolder(v, hold.Spec.Node)
}

func TestNonRootPodWithAReadOnlyRootWorksWrapped(t *testing.T) {
	t.Parallel()
	const user = 1000
	for _, folder := range []string{"", "volumes", "snapshots", "nodes", "scratch"} {
		path := labFile("storage", nonRoot.name(), folder)
		must(t, os.MkdirAll(path, 0o755))
		must(t, os.Chown(path, user, user))
	}
	s := newScene(t, nonRoot)
	s.wantPlacedAndGuarded()

	controller := s.driverPods(client.MatchingLabels{"app.kubernetes.io/component": "controller"})[0]
	got := kubectl(t, "exec", "--namespace", controller.Namespace, controller.Name, "--container=ordinal-proxy", "--", "sh", "-c", "id -u; touch /tmp/file 2>&1 || true")
	if !strings.HasPrefix(got, "1000\n") || !strings.Contains(got, "Read-only file system") {
		t.Errorf("the proxy's user, and its try at a file:\n%swant 1000, and a read-only file system", got)
	}
}

// wantPlacedAndGuarded shows that both of a driver's proxies are at work. It leaves db-0 writing, and the pod "second" refused.
func (s *scene) wantPlacedAndGuarded() volume {
	s.t.Helper()
	set := newSet(1, s.driver.name(), map[string]string{"csi-ordinal.io/zones": zoneA})
	prefer(&set.Spec.Template.Spec, "n3")
	s.create(set)
	member, v := s.awaitWriting("db-0", "data-db-0")
	if v.zone != zoneA {
		s.t.Fatalf("the volume is in %s, want %s", v.zone, zoneA)
	}
	holder := s.pod("db-0").Spec.NodeName
	s.create(newWriter("second", map[string]string{"n1": "n2", "n2": "n1"}[holder], "data-db-0"))
	s.awaitRefusal("second", holder)
	s.wantTurns(v, member)
	return v
}
