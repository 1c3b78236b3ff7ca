//go:build api

package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

func TestHelmUpgradesTheCRDsAndUninstallKeepsWhatDriversAndRecordsNeed(t *testing.T) {
	s := startCluster(t, testcluster.Options{}).scene(t)
	chart := packagedChart(t, "IMAGE="+image, "TOOLS_IMAGE=tools:1")
	helm := func(args ...string) {
		t.Helper()
		output(t, program(t, "helm", append(args, "--kubeconfig", s.Kubeconfig, "-n", "other")...))
	}
	installed := func() []string {
		const kinds = "deployments,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,crds," +
			"validatingadmissionpolicies,validatingadmissionpolicybindings"
		return strings.Fields(s.do("get", kinds, "-A", "-l", "app.kubernetes.io/managed-by=Helm", "-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {end}`))
	}
	refused(t, program(t, "helm", "install", "release", chart, "--kubeconfig", s.Kubeconfig, "--set=populatePolicy=true"), "does not serve")
	helm("install", "release", chart, "--create-namespace", "--set=tools.enabled=true")
	before := installed()

	const crd = "crd/volumeswaps.csi-ordinal.io"
	schema := s.do("get", crd, "-o", "jsonpath={.spec}")
	s.do("patch", crd, "--type=json", "-p", `[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/force"}]`)
	helm("upgrade", "release", chart, "--reset-then-reuse-values", "--force-conflicts")
	same(t, "the CRD", s.do("get", crd, "-o", "jsonpath={.spec}"), schema)

	helm("uninstall", "release")
	var want []string
	for _, folder := range []string{"crds", "rbac"} {
		for _, object := range objects(t, rig.Must(s.Kubectl("kustomize", "../../../deploy/"+folder))(t)) {
			want = append(want, object.GetKind()+"/"+object.GetName())
		}
	}
	same(t, "what is kept", slices.Sorted(slices.Values(installed())), slices.Sorted(slices.Values(want)))
	same(t, "the namespace", s.do("get", "namespace/other", "-o", "jsonpath={.status.phase}"), "Active")

	helm("install", "release", chart, "--set=tools.enabled=true")
	same(t, "installed again", installed(), before)
}
