package cli_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const image = "registry.example/csi-ordinal:1"

var update = flag.Bool("update", false, "write the golden files")

type outcome struct {
	stdout, stderr string
	status         int
}

// run runs the plugin with an empty kubeconfig, unless args name another.
func run(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	return runAs(t, "kubectl-ordinal", stdin, append([]string{"--kubeconfig", os.DevNull}, args...)...)
}

func runAs(t *testing.T, program, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	streams := genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &stdout, ErrOut: &stderr}
	status := cli.Run(t.Context(), append([]string{program}, args...), streams)
	return outcome{stdout.String(), stderr.String(), status}
}

func mustRun(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	got := run(t, stdin, args...)
	if got.status != 0 {
		t.Fatalf("%q: status %d\n%s", args, got.status, got.stderr)
	}
	return got
}

func injectArgs(flags ...string) []string {
	return append([]string{"inject", "-f", "-", "--image", image}, flags...)
}

func inject(t *testing.T, input string, flags ...string) outcome {
	t.Helper()
	return mustRun(t, input, injectArgs(flags...)...)
}

func uninject(t *testing.T, input string) outcome {
	t.Helper()
	return mustRun(t, input, "uninject", "-f", "-")
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

// edit replaces text in turn, given as pairs, and fails if there is nothing to replace.
func edit(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("no %q in:\n%s", pairs[i], text)
		}
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return text
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func objects(t *testing.T, text string) []unstructured.Unstructured {
	t.Helper()
	all, err := rig.Manifests(text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return all
}

// pods returns each pod template, with its workload's namespace.
func pods(t *testing.T, text string) []corev1.PodTemplateSpec {
	t.Helper()
	var all []corev1.PodTemplateSpec
	for _, object := range objects(t, text) {
		fields, found, _ := unstructured.NestedMap(object.Object, "spec", "template")
		if object.GetKind() == "Pod" {
			fields, found = object.Object, true
		}
		if !found {
			continue
		}
		var pod corev1.PodTemplateSpec
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &pod); err != nil {
			t.Fatal(err)
		}
		pod.ObjectMeta = metav1.ObjectMeta{Namespace: object.GetNamespace(), Labels: pod.Labels, Annotations: pod.Annotations}
		all = append(all, pod)
	}
	return all
}

// proxyOf returns the proxy of the first pod.
func proxyOf(t *testing.T, text string) corev1.Container {
	t.Helper()
	containers := pods(t, text)[0].Spec.InitContainers
	if len(containers) == 0 {
		t.Fatalf("no proxy in:\n%s", text)
	}
	return containers[len(containers)-1]
}
