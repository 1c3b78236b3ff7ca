package input

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cli"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const pluginData = "../../../internal/plugin/cli/testdata/"

type outcome struct {
	stdout, stderr string
	status         int
}

func plugin(t *testing.T, stdin io.Reader, args ...string) outcome {
	var stdout, stderr strings.Builder
	argv := append([]string{"kubectl-ordinal", "--kubeconfig", os.DevNull}, args...)
	status := cli.Run(t.Context(), argv, genericiooptions.IOStreams{In: stdin, Out: &stdout, ErrOut: &stderr})
	return outcome{stdout.String(), stderr.String(), status}
}

func inject(t *testing.T, text string, flags ...string) outcome {
	return plugin(t, strings.NewReader(text), append([]string{"inject", "-f", "-", "--image", "proxy:1", "-n", "storage"}, flags...)...)
}

func uninject(t *testing.T, text string) outcome {
	return plugin(t, strings.NewReader(text), "uninject", "-f", "-")
}

// nextRefusal begins a further line of an error. inject gives one for each obstacle, with its place in the input.
var nextRefusal = regexp.MustCompile(`\nstdin:\d+: `)

// refused wants no output, since what reads it is often kubectl apply.
func (o outcome) refused(t *testing.T, input string, parts ...string) {
	t.Helper()
	if o.status == 0 || o.stdout != "" {
		t.Fatalf("status %d and %d bytes of output for %.5000q, want a refusal and none", o.status, len(o.stdout), input)
	}
	lines := nextRefusal.Split(strings.TrimSuffix(o.stderr, "\n"), -1)
	clearRefusal(t, input, lines[0], append(parts, "error: ")...)
	for _, line := range lines[1:] {
		clearRefusal(t, input, line)
	}
}

func (o outcome) objects(t *testing.T, input string) []unstructured.Unstructured {
	t.Helper()
	objects, err := rig.Manifests(o.stdout)
	if o.status != 0 || err != nil {
		t.Fatalf("status %d, %s%v, in %q, for the input %q", o.status, o.stderr, err, o.stdout, input)
	}
	return objects
}

func shapes(t testing.TB) []string {
	var texts []string
	for _, file := range append(rig.Must(filepath.Glob(pluginData+"shapes/*.yaml"))(t), pluginData+"anchors.yaml", pluginData+"version1/wrapped.yaml") {
		texts = append(texts, string(rig.Must(os.ReadFile(file))(t)))
	}
	return texts
}

// tidied finds what uninject takes out or rewrites even if inject never ran, such as an earlier wrapper.
var tidied = regexp.MustCompile(`csi-ordinal\.io|uid|resourceVersion|\r|\x{feff}|(?m:^\.\.\.|^---.)`)

// uninjectUndoesInject also says that injecting twice is injecting once. kubectl's reader is the judge.
func uninjectUndoesInject(t *testing.T, text string, rename bool) bool {
	var flags []string
	if rename {
		flags = []string{"--method=rename"}
	}
	once := inject(t, text, flags...)
	if once.status != 0 {
		once.refused(t, text)
		return false
	}
	original := text
	if tidied.MatchString(text) {
		original = uninject(t, text).stdout
	}
	want, err := rig.Manifests(original)
	if err != nil {
		return false // kubectl would not take this input either
	}
	same(t, "wrapped twice", text, inject(t, once.stdout, flags...).objects(t, text), once.objects(t, text))
	same(t, "unwrapped", text, uninject(t, once.stdout).objects(t, text), want)
	return true
}

func TestInjectThenUninject(t *testing.T) {
	all := shapes(t)
	forAll(t, 100, 3000, func(r *rand.Rand) bool { return uninjectUndoesInject(t, misedit(r, pick(r, all...)), r.IntN(3) == 0) })
}

func FuzzInjectThenUninject(f *testing.F) {
	for i, text := range shapes(f) {
		f.Add(text, i%3 == 0)
	}
	f.Add(`{"kind":"Pod","metadata":{"name":"p"},"spec":{"volumes":[{"name":"v"}],"containers":[`+
		`{"name":"d","args":["--endpoint=/c/s"],"volumeMounts":[{"name":"v","mountPath":"/c"}]},`+
		`{"name":"s","args":["-csi-address=/c/s"],"volumeMounts":[{"name":"v","mountPath":"/c"}]}]}}`, true)
	f.Fuzz(func(t *testing.T, text string, rename bool) { uninjectUndoesInject(t, text, rename) })
}

// barePod is JSON and flow-style YAML at once. Both are written afresh, so all of it meets the encoder.
const barePod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "annotations": {TEXT: TEXT}}, "spec": {
  "serviceAccountName": "disk", "volumes": [{"name": "v", "emptyDir": {}}], "containers": [
  {"name": "driver", "args": ["--endpoint=/c/s"], "workingDir": TEXT, "volumeMounts": [{"name": "v", "mountPath": "/c"}]},
  {"name": "sidecar", "image": "csi-attacher", "args": ["--csi-address=/c/s"], "volumeMounts": [{"name": "v", "mountPath": "/c"}]}]}}
`

// textStaysText puts text in a flag, in a key and in values, and wants it back from each.
func textStaysText(t *testing.T, text string, asYAML bool) bool {
	if text == "" || text == "<<" || !utf8.ValidString(text) || len(text) > 100 {
		return false // no argument, a merge to kubectl, no text, and too long for a key in flow style
	}
	asJSON := strings.ReplaceAll(barePod, "TEXT", string(rig.Must(json.Marshal(text))(t)))
	input := asJSON
	if asYAML {
		input = "# YAML\n" + strings.ReplaceAll(barePod, "TEXT", strconv.QuoteToASCII(text))
	}
	once := inject(t, input, "--proxy-arg="+text)
	if once.status != 0 && (strings.HasPrefix(text, "-") || strings.HasPrefix(text, prefix)) {
		once.refused(t, text)
		return false
	}
	wrapped := once.objects(t, text)
	same(t, "the objects, a pod and its binding", text, len(wrapped), 2)
	proxies, _, _ := unstructured.NestedSlice(wrapped[0].Object, "spec", "initContainers")
	args, _, _ := unstructured.NestedStringSlice(proxies[0].(map[string]any), "args")
	same(t, "the argument", text, args[len(args)-1], strings.ReplaceAll(text, "$", "$$"))
	same(t, "the annotation", text, wrapped[0].GetAnnotations()[text], text)
	same(t, "upgraded with remembered flags", text, inject(t, once.stdout).objects(t, text), wrapped)
	same(t, "unwrapped", text, uninject(t, once.stdout).objects(t, text), rig.Must(rig.Manifests(asJSON))(t))
	return true
}

func TestTextStaysText(t *testing.T) {
	forAll(t, 100, 3000, func(r *rand.Rand) bool {
		return textStaysText(t, pick(r, hostile...)+joined(r, 3, append(hostile, "a")...), pick(r, true, false))
	})
}

func FuzzTextStaysText(f *testing.F) {
	for i, text := range hostile {
		f.Add(text, i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, text string, asYAML bool) { textStaysText(t, text, asYAML) })
}
