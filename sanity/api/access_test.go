//go:build api

package api

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

func TestTokenChangesOnlyItsOwnNodesHolds(t *testing.T) {
	s := newScene(t, shared)
	holder, a := s.node("a")
	rig.OK(t, a.Publish("volume", "/target"))
	hold := s.hold(v1alpha1.MountHold, "volume")
	key, admission := ledger.KeyOf(hold), v1alpha1.Admission{Path: "/p", Token: "t", Time: metav1.Now()}
	fresh := func(kind v1alpha1.HoldKind) ledger.HoldKey {
		return ledger.HoldKey{Volume: volumes.Volume{Driver: s.driver, ID: "fresh"}, Kind: kind}
	}
	as := func(account *testcluster.Client) *ledger.Ledger {
		return ledger.InCluster(rig.Must(kube.NewClient(account.Config))(t))
	}
	denied := func(what string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "ordinal-holds") {
			t.Errorf("%s = %v, want the admission policy's refusal", what, err)
		}
	}
	other := as(rig.Must(shared.AccountOnNode("default", nodeRole, s.name("b")))(t))
	rig.Eventually(t, func() error { // a new policy takes a moment to come into force
		_, err := other.Take(t.Context(), ledger.HoldKey{Volume: volumes.Volume{Driver: s.driver, ID: "probe"}, Kind: key.Kind}, holder.Name, admission)
		return rig.Is("refused", err != nil, true)
	})
	for name, l := range map[string]*ledger.Ledger{
		"another node's token":   other,
		"a token of no pod":      as(rig.Must(shared.Account("default", nodeRole))(t)),
		"the controller proxy's": as(rig.Must(shared.Account("default", controllerRole))(t)),
	} {
		denied(name+": delete", l.End(t.Context(), hold))
		_, err := l.Take(t.Context(), key, holder.Name, admission)
		denied(name+": update", err)
		_, err = l.Take(t.Context(), fresh(v1alpha1.MountHold), holder.Name, admission)
		denied(name+": create", err)
	}
	_, err := other.Take(t.Context(), fresh(v1alpha1.AttachHold), s.name("b"), admission)
	denied("a node's Attach hold", err)

	hold.Spec.Node = s.name("b")
	if err := s.api.Update(t.Context(), hold); err == nil || !strings.Contains(err.Error(), "cannot be handed over") {
		t.Errorf("changing a hold's node = %v, want it refused even for an administrator", err)
	}
	rig.OK(t, a.Unpublish("volume", "/target"))
	rig.OK(t, rig.Is("released by its own node", s.hold(v1alpha1.MountHold, "volume") == nil, true))
}

func TestProxiesCannotWriteWorkloadsOrReadSecrets(t *testing.T) {
	for _, role := range []string{nodeRole, controllerRole} {
		rules := rig.Must(rig.Must(shared.Account("default", role))(t).Kubectl("auth", "can-i", "--list", "--no-headers"))(t)
		rig.OK(t, rig.Is(role+" has its role", strings.Contains(rules, "volumeholds"), true))
		for line := range strings.Lines(rules) {
			resource := strings.Fields(line)[0]
			writes := strings.Contains(line, "create") || strings.Contains(line, "update") || strings.Contains(line, "patch") || strings.Contains(line, "delete")
			allowed := resource == "events" || resource == "volumeholds.csi-ordinal.io" || strings.HasPrefix(resource, "selfsubject") ||
				(resource == "volumerecords.csi-ordinal.io" && role == controllerRole)
			if (writes && !allowed) || resource == "secrets" || strings.HasPrefix(resource, "*") || strings.HasSuffix(strings.TrimSpace(line), "[*]") {
				t.Errorf("%s may: %s", role, line)
			}
		}
	}
}

func TestLedgerRestoredFromAnotherClusterIsIgnored(t *testing.T) {
	elsewhere := ownCluster(t, testcluster.Options{})
	rig.OK(t, install(elsewhere))
	s, old := newScene(t, shared), newScene(t, elsewhere)
	old.driver = s.driver
	request := rig.Request(rig.Claim("none", "none"), "old-zone")
	id := "id-" + request.GetName()
	rig.OK(t, old.provisioner().Create(request))
	_, holder := old.node("a")
	rig.OK(t, holder.Publish(id, "/target"))

	hold, record := old.hold(v1alpha1.MountHold, id), rig.Must(old.ledger.Record(t.Context(), request.GetName()))(t)
	hold.ResourceVersion, record.ResourceVersion = "", ""
	s.create(hold, record)
	s.controller("--node-gone-wait=0")
	s.awaitRecord(record.Name, "none")

	pv := rig.PV(record.Name, s.driver, id, nil, corev1.ReadWriteOnce)
	pv.Spec.NodeAffinity = rig.Affinity("new-zone")
	s.create(pv)
	s.awaitRecord(record.Name, "Created in new-zone: Found")
	_, b := s.node("b")
	rig.OK(t, b.Publish(id, "/target"))
	rig.OK(t, b.Unpublish(id, "/target"))
	rig.OK(t, s.provisioner().Delete(id))
	s.catchUp()
	s.change(hold, func() {}) // the controller has left it alone, though it names no Node of this cluster
}

func TestMissingInstallationSaysWhatToApplyAndWorkResumes(t *testing.T) {
	cluster := ownCluster(t, testcluster.Options{})
	rig.OK(t, installed.AddAccounts(cluster))
	s := newScene(t, cluster)
	_, node := s.node("a")
	provisioner := s.provisioner()
	calls := []func() error{
		func() error { return node.Publish("volume", "/target") },
		func() error { return provisioner.Create(rig.Request(rig.Claim("none", "none"))) },
		func() error { return provisioner.Delete("other") },
	}
	refusedWith := func(text string) {
		t.Helper()
		for _, call := range calls {
			rig.Eventually(t, func() error {
				err := call()
				rig.Fails(t, err, codes.Unavailable, "apply what `kubectl ordinal manifests` prints")
				return rig.Is(err.Error(), strings.Contains(err.Error(), text), true)
			})
		}
		rig.OK(t, node.Probe())
		rig.OK(t, node.Unpublish("volume", "/target"))
	}
	refusedWith("forbidden")
	rig.OK(t, cluster.ApplyKustomize("../../deploy/rbac"))
	refusedWith("CustomResourceDefinition is not installed")
	rig.OK(t, cluster.ApplyKustomize("../../deploy/crds"))
	for _, call := range calls {
		rig.Eventually(t, call)
	}
}
