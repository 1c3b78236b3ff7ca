package cli_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestManifestsComeAfterWhatTheyNeed(t *testing.T) {
	var kinds []string
	for _, object := range objects(t, mustRun(t, "", "manifests", "--image", image).stdout) {
		if object.GetNamespace() != "" && !slices.Contains(kinds, "Namespace") {
			t.Errorf("%s comes before its namespace", object.GetKind())
		}
		if object.GetKind() == "CustomResourceDefinition" {
			contains(t, object.GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune=false")
			same(t, "Flux's mark", object.GetAnnotations()["kustomize.toolkit.fluxcd.io/prune"], "disabled")
		}
		kinds = append(kinds, object.GetKind())
	}
	same(t, "first and last kind", []string{kinds[0], kinds[len(kinds)-1]}, []string{"CustomResourceDefinition", "Deployment"})
}

func TestManifestsImageStaysText(t *testing.T) {
	for _, given := range []string{image, "a@sha256:" + strings.Repeat("0", 64), "1.0", "no", "null", "~", "*a", "#a", "a:", `"'`, "{a}", "---", "$(A)"} {
		all := pods(t, mustRun(t, "", "manifests", "--image="+given).stdout)
		same(t, "image", all[0].Spec.Containers[0].Image, given)
	}
}

func TestManifestsNamesABadFlag(t *testing.T) {
	refused(t, run(t, "", "manifests"), "--image", "ordinal-controller")
	refused(t, run(t, "", "manifests", "--image", "a\nkind: Secret"), "--image")
	refused(t, run(t, "", "manifests", "--image", image, "-n", "Other"), "--namespace")
	refused(t, run(t, "", "manifests", "--image", image, "--pull-secret", "a,b"), "--pull-secret", "repeat the flag")
	refused(t, run(t, "", "manifests", "--image", image, "--populate-policy=true"), "--populate-policy", "v1beta1")
}

func TestManifestsGiveTheControllerItsPullSecrets(t *testing.T) {
	got := mustRun(t, "", "manifests", "--image", image, "--pull-secret=no", "--pull-secret=", "--pull-secret=1.0", "--pull-secret=no").stdout
	same(t, "pull secrets", pullSecrets(t, got), []string{"no", "1.0"})
}

// Applying a Namespace would restrict the pods that are in it, and deleting the manifests would delete them.
func TestManifestsInAnotherNamespaceLeaveThatNamespaceAlone(t *testing.T) {
	args := []string{"manifests", "--image", image, "--tools-image", image, "--populate-policy"}
	moved := mustRun(t, "", append(args, "-n", "kube-system")...).stdout
	same(t, "the controller's namespace", pods(t, moved)[0].Namespace, "kube-system")
	same(t, "what is left", regexp.MustCompile(`(?m)^kind: Namespace$|(namespace: |serviceaccount:)csi-ordinal\b`).FindAllString(moved, -1), nil)
	same(t, "with the usual namespace named", mustRun(t, "", append(args, "-n", "csi-ordinal")...).stdout, mustRun(t, "", args...).stdout)
}

func TestManifestsAllowMoversOnlyWithAToolsImage(t *testing.T) {
	plain := mustRun(t, "", "manifests", "--image", image).stdout
	same(t, "whether the plain manifests name movers", strings.Contains(plain, "name: ordinal-movers"), false)
	added, follows := strings.CutPrefix(mustRun(t, "", "manifests", "--image", image, "--tools-image", "registry.example/tools:v1").stdout, plain)
	same(t, "whether the rest is unchanged", follows, true)
	contains(t, added, `"registry.example/tools:v1"`)
	var kinds []string
	for _, object := range objects(t, strings.TrimPrefix(added, "---\n")) {
		kinds = append(kinds, object.GetKind())
	}
	same(t, "whether a role is granted", slices.Contains(kinds, "ClusterRoleBinding"), true)
	same(t, "whether a policy limits it", slices.Contains(kinds, "ValidatingAdmissionPolicyBinding"), true)
	for _, bad := range []string{"", "a\nkind: Secret"} {
		refused(t, run(t, "", "manifests", "--image", image, "--tools-image="+bad), "--tools-image")
	}
}
