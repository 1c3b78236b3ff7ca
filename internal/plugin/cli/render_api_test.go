//go:build api

package cli_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
)

// TestMain lets Helm run this test program as the plugin, through a link of that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "kubectl-ordinal" {
		os.Exit(cli.Run(context.Background(), os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
	}
	if m.Run(); !remedies.WholeSuite() {
		return
	}
	if err := remedies.Unproven("../check"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func program(t *testing.T, name string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("these tests need %s on the PATH: %v", name, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func output(t *testing.T, got outcome) string {
	t.Helper()
	if got.status != 0 {
		t.Fatalf("status %d\n%s", got.status, got.stderr)
	}
	return got.stdout
}

// byName is for the output of tools that sort objects. Kustomize also drops null fields.
func byName(t *testing.T, text string) map[string]unstructured.Unstructured {
	t.Helper()
	all := map[string]unstructured.Unstructured{}
	for _, object := range objects(t, text) {
		dropNulls(object.Object)
		all[object.GetKind()+"/"+object.GetNamespace()+"/"+object.GetName()] = object
	}
	return all
}

func dropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	case map[string]any:
		for key, item := range value {
			if dropNulls(item); item == nil {
				delete(value, key)
			}
		}
	}
}

// postRenderer returns the flags with which the helm on the PATH, 3 or 4, runs the plugin.
func postRenderer(t *testing.T) []string {
	t.Helper()
	home := t.TempDir()
	for _, variable := range []string{"HELM_DATA_HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME"} {
		t.Setenv(variable, home)
	}
	t.Setenv("HELM_PLUGINS", filepath.Join(home, "plugins"))
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(home, "kubectl-ordinal"))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", home+string(os.PathListSeparator)+os.Getenv("PATH"))
	if strings.HasPrefix(output(t, program(t, "helm", "version", "--short")), "v3.") {
		return []string{"--post-renderer=kubectl-ordinal", "--post-renderer-args=post-render"}
	}
	output(t, program(t, "helm", "plugin", "install", "../../../deploy/helm-plugin"))
	return []string{"--post-renderer=ordinal"}
}

func TestHelmGivesWhatInjectGives(t *testing.T) {
	renderer := postRenderer(t)
	for _, name := range []string{"usual", "untidy", "shell", "windows", "default-account"} {
		t.Run(name, func(t *testing.T) {
			chart := t.TempDir()
			write(t, filepath.Join(chart, "Chart.yaml"), "apiVersion: v2\nname: disk\nversion: 1.0.0\n")
			write(t, filepath.Join(chart, "templates", "driver.yaml"), edit(t, shapeText(t, name), "registry.example", "{{ .Release.Name }}.example"))
			template := []string{"template", "release", chart}
			want := inject(t, output(t, program(t, "helm", template...)), "-n", "storage").stdout

			template = append(template, renderer...)
			refused(t, program(t, "helm", template...), "post render")
			got := output(t, program(t, "helm", append(template, "--post-renderer-args=--image="+image, "--post-renderer-args=--namespace=storage")...))
			same(t, "objects", byName(t, got), byName(t, want))
		})
	}
}

// kustomize builds a base with the Component that is in folder/ordinal.
func kustomize(t *testing.T, folder, base, more string) outcome {
	t.Helper()
	write(t, filepath.Join(folder, "driver.yaml"), base)
	write(t, filepath.Join(folder, "kustomization.yaml"), "resources: [driver.yaml]\ncomponents: [ordinal]\n"+more)
	return program(t, "kubectl", "kustomize", folder)
}

func TestComponentGivesWhatInjectGives(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		folder := t.TempDir()
		s.inject(t, "--kustomize", filepath.Join(folder, "ordinal"))
		same(t, "objects", byName(t, output(t, kustomize(t, folder, s.text, ""))), byName(t, s.inject(t).stdout))
	})
}

func TestComponentStillWrapsAChangedChart(t *testing.T) {
	usual, folder := shapeText(t, "usual"), t.TempDir()
	inject(t, usual, "--kustomize", filepath.Join(folder, "ordinal"))
	for name, changed := range map[string]string{
		"images":    edit(t, usual, ":1\n", ":2\n"),
		"resources": edit(t, usual, "disk:1\n", "disk:1\n          resources: {limits: {memory: 1Gi}}\n"),
		"labels":    edit(t, usual, "      labels:\n", "      labels:\n        chart: disk-2\n"),
		"objects":   usual + "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: new}\n",
	} {
		same(t, name, byName(t, output(t, kustomize(t, folder, changed, ""))), byName(t, inject(t, changed).stdout))
	}
	annotated := edit(t, usual, "      labels:\n", "      annotations: {checksum: abc}\n      labels:\n")
	same(t, "annotations, unwrapped", byName(t, uninject(t, output(t, kustomize(t, folder, annotated, ""))).stdout), byName(t, annotated))
}

func TestComponentFailsOnChangedWiring(t *testing.T) {
	usual, folder := shapeText(t, "usual"), t.TempDir()
	inject(t, usual, "--kustomize", filepath.Join(folder, "ordinal"))
	for name, pairs := range map[string][]string{
		"workload renamed":  {"  name: node\n", "  name: agent\n"},
		"workload removed":  {"kind: Deployment", "kind: ReplicaSet"},
		"workload added":    {"kind: CSIDriver", "kind: DaemonSet"},
		"namespace":         {"namespace: storage", "namespace: other"},
		"container renamed": {"name: driver", "name: plugin"},
		"container first":   {"      containers:\n", "      containers:\n        - {name: new, image: new}\n"},
		"container last":    {"      volumes:\n", "        - {name: new, image: csi-provisioner}\n      volumes:\n"},
		"init container":    {"      volumes:\n", "      initContainers: [{name: new, image: new}]\n      volumes:\n"},
		"socket renamed":    {"csi.sock", "disk.sock"},
		"volume renamed":    {"name: socket", "name: sockets"},
		"mount moved":       {"mountPath: /csi", "mountPath: /run"},
		"kubelet's root":    {"/var/lib/kubelet", "/data/kubelet"},
		"account":           {"serviceAccountName: disk", "serviceAccountName: other"},
		"user":              {"      containers:\n", "      securityContext: {runAsUser: 7}\n      containers:\n"},
	} {
		t.Run(name, func(t *testing.T) {
			changed := edit(t, usual, pairs...)
			objects(t, changed)
			got := kustomize(t, folder, changed, "")
			refused(t, got)
			if !strings.Contains(got.stderr, "test") && !strings.Contains(got.stderr, "no resource matches") {
				t.Errorf("the build failed for another reason: %s", got.stderr)
			}
		})
	}
}

func TestComponentFollowsTheOverlaysPrefixAndNamespace(t *testing.T) {
	untidy, folder := shapeText(t, "untidy"), t.TempDir()
	inject(t, untidy, "-n", "storage", "--kustomize", filepath.Join(folder, "ordinal"))
	built := output(t, kustomize(t, folder, untidy, "namespace: storage\nnamePrefix: my-\n"))
	for _, pod := range pods(t, built) {
		if pod.Labels["csi-ordinal.io/wrapped"] == "node" {
			account := pod.Spec.ServiceAccountName
			contains(t, account, "my-ordinal-node-")
			contains(t, built, "- kind: ServiceAccount\n  name: "+account+"\n  namespace: storage\n")
			return
		}
	}
	t.Errorf("no wrapped node pod in:\n%s", built)
}

func TestComponentFailsWhenAKnownWorkloadGainsADriver(t *testing.T) {
	const agent = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: storage}
spec:
  template:
    spec:
      containers:
        - {name: agent, image: "agent:1", env: [{name: PASSWORD, value: hunter2}]}
`
	base, folder := shapeText(t, "usual")+agent, t.TempDir()
	inject(t, base, "--kustomize", filepath.Join(folder, "ordinal"))
	same(t, "a setting of the agent in the Component", strings.Contains(read(t, filepath.Join(folder, "ordinal", "kustomization.yaml")), "hunter2"), false)
	output(t, kustomize(t, folder, edit(t, base, "agent:1", "agent:2", "hunter2", "other"), ""))
	refused(t, kustomize(t, folder, base+"        - {name: provisioner, image: csi-provisioner, args: [--csi-address=/csi/csi.sock]}\n", ""), "test")
}
