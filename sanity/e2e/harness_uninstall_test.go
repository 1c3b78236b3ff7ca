//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// emptyCluster removes what earlier runs have left on a lab that stays up: failed scenes, drivers and the product.
func emptyCluster(t testing.TB) {
	t.Helper()
	timeout := "--timeout=" + patience.String()
	kubectl(t, "delete", "namespaces", "--selector", sceneLabel, timeout)
	kubectl(t, "delete", "namespaces,csidrivers,storageclasses,volumesnapshotclasses,clusterroles,clusterrolebindings", "--selector", driverLabel, timeout)
	deleteInjected(t)
	deleteProduct(t)
	installed.Clear()
}

func deleteInjected(t testing.TB) {
	t.Helper()
	kubectl(t, "delete", "clusterrolebindings,rolebindings,serviceaccounts", "--all-namespaces", "--selector=csi-ordinal.io/injected-for")
}

func deleteProduct(t testing.TB) {
	t.Helper()
	installed.Delete(productNamespace)
	manifests, _, err := ordinal("", "manifests", "--image", "unused", "--tools-image", "unused")
	must(t, err)
	_, err = admin.KubectlWithInput(manifests, "delete", "--ignore-not-found", "--timeout", patience.String(), "-f", "-")
	must(t, err)
}

// The exit codes of check.
const (
	passes = 0
	fails  = 1
)

// awaitCheck waits until the plugin exits with this code, and says all of texts.
func (s *scene) awaitCheck(want int, args []string, texts ...string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%q exits %d and says %q", args, want, texts), func() error {
		out, report, err := ordinal("", args...)
		code := passes
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			code = exit.ExitCode()
		} else {
			must(s.t, err)
		}
		if code != want || !containsAll(strings.Join(strings.Fields(out), " "), texts) {
			return fmt.Errorf("it exits %d with:\n%s%s", code, out, report)
		}
		return nil
	})
}

// footprint lists all that wrapping could leave behind: objects, marks on objects, the driver's pod templates, and files beside its sockets.
func (s *scene) footprint() []string {
	const (
		kinds = "namespaces,customresourcedefinitions,clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,leases," +
			"validatingadmissionpolicies,validatingadmissionpolicybindings,deployments,daemonsets"
		name = `{.kind} {.metadata.namespace}/{.metadata.name}`
	)
	list := func(fields string, args ...string) []string {
		return strings.Split(kubectl(s.t, append([]string{"get", `--output=jsonpath={range .items[*]}` + name + " " + fields + `{"\n"}{end}`}, args...)...), "\n")
	}
	const marks = "{.metadata.labels} {.metadata.annotations} {.metadata.finalizers}"
	all := slices.Concat(
		list("", "--all-namespaces", kinds),
		list("{.spec.template}", "--namespace", s.driver.namespace(), "deployments,daemonsets"),
		list(marks, "--namespace", s.namespace, "statefulsets,pods,persistentvolumeclaims"))
	for ordinal := range 3 {
		all = append(all, kubectl(s.t, "get", "persistentvolume", s.awaitVolume(memberClaim(ordinal)).pv, "--output=jsonpath="+name+marks+"{.spec}"))
	}
	for _, node := range nodes {
		files, err := os.ReadDir(labFile(node, "kubelet", "plugins", s.driver.name()))
		must(s.t, err)
		for _, file := range files {
			all = append(all, node+" "+file.Name())
		}
	}
	return all
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}
