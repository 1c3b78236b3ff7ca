//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
)

var dropIn = &driver{ID: "drop-in"}

// It has the cluster to itself, and on a new lab it runs before anything is installed.
func TestDriverIsWrappedEnforcedAndUnwrappedUnderAWritingSet(t *testing.T) {
	emptyCluster(t)
	t.Cleanup(func() { must(t, installProduct()) })
	s := newScene(t, dropIn)
	s.create(newSet(3, dropIn.name(), nil))
	var volumes []volume
	for ordinal := range 3 {
		_, v := s.awaitWriting(memberName(ordinal), memberClaim(ordinal))
		volumes = append(volumes, v)
	}
	members, before := s.pods(), s.footprint()

	s.wrapNodeByNode()
	for i, v := range volumes {
		s.awaitHolder(v, members[i].Spec.NodeName)
	}
	s.findWhatEnforcingWouldBreak()
	s.enforce()
	s.awaitMoreWrites(volumes...)
	s.uninstall()

	if after := s.footprint(); !slices.Equal(after, before) {
		t.Errorf("left behind: %q\nmissing: %q", without(after, before), without(before, after))
	}
	s.awaitMoreWrites(volumes...)
	s.wantSameContainers(members...)
	for i, v := range volumes {
		for n, line := range s.storedLines("volumes", v.id, "data", "log") {
			if want := fmt.Sprint(members[i].Name, " ", members[i].UID, " ", n+1); line != want {
				t.Fatalf("line %d on %s is %q, want %q", n+1, v.pv, line, want)
			}
		}
	}
	// The scene's cleanup shows that the bare driver unmounts and deletes these volumes.
}

func (s *scene) wrapNodeByNode() {
	strategy := func(patch string) {
		kubectl(s.t, "patch", "--namespace", s.driver.namespace(), "daemonset/node", "--type=merge", "--patch", `{"spec": {"updateStrategy": `+patch+`}}`)
	}
	strategy(`{"type": "OnDelete"}`)
	s.wrapLive()
	for _, node := range []string{"n1", "n2"} {
		must(s.t, api.Delete(s.t.Context(), new(s.nodePod(node))))
	}
	s.awaitCheck(fails, []string{"check"}, "Wrapped: 2 of 3 nodes, 1 of 1 controller pod", "Not wrapped on node n3")

	strategy(`{"type": "RollingUpdate"}`)
	must(s.t, s.driver.awaitReady())
	s.awaitCheck(passes, []string{"check"}, "Wrapped: 3 of 3 nodes", "observe")
}

func (s *scene) findWhatEnforcingWouldBreak() {
	_, v := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitWritingInTurn(v)
	s.awaitCheck(fails, []string{"check"}, "Claim "+s.namespace+"/data is for one node")
}

func (s *scene) enforce() {
	s.delete("pod/second")
	s.wrapLive("--mode=enforce")
	must(s.t, s.driver.awaitReady())
	s.create(newWriter("third", "n2", "data"))
	s.awaitRefusal("third", "n1")
	s.delete("pod/third", "pod/first", "pvc/data")
	s.awaitCheck(passes, []string{"check"}, "enforce")
}

// uninstall takes each step that `check --uninstall` asks for, as docs/guides/uninstall.md spells it.
func (s *scene) uninstall() {
	t, name := s.t, s.driver.name()
	asksFor := func(step string) { s.awaitCheck(fails, []string{"check", "--uninstall"}, "[next] "+step) }

	asksFor("Put every wrapped driver in observe mode")
	kubectl(t, "annotate", "csidriver", name, "csi-ordinal.io/mode=observe")

	asksFor("Take the proxies out")
	unwrapped, _, err := ordinal(s.liveWorkloads(), "uninject", "-f", "-")
	must(t, err)
	_, err = admin.KubectlWithInput(unwrapped, "replace", "-f", "-")
	must(t, err)
	must(t, s.driver.awaitReady())

	asksFor("Delete the proxies' bindings")
	deleteInjected(t)

	asksFor("Delete the controller")
	kubectl(t, "delete", "--namespace", productNamespace, "deployment/ordinal-controller")

	asksFor("Delete the CRDs")
	deleteProduct(t)

	asksFor("Remove the mode annotations")
	kubectl(t, "annotate", "csidriver", name, "csi-ordinal.io/mode-")
	s.awaitCheck(passes, []string{"check", "--uninstall"})
}
