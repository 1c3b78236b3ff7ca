//go:build api

package cli_test

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

const chartSource = "../../../deploy/chart"

// helmTemplate renders the chart with an image, and with these values on top.
func helmTemplate(t *testing.T, values string, flags ...string) outcome {
	t.Helper()
	args := []string{"template", "release", chartSource, "-n", "csi-ordinal"}
	for _, text := range []string{"image: " + image, values} {
		args = append(args, "--values", write(t, filepath.Join(t.TempDir(), "values.yaml"), text))
	}
	return program(t, "helm", append(args, flags...)...)
}

// packagedChart is what make chart writes.
func packagedChart(t *testing.T, variables ...string) string {
	t.Helper()
	folder := t.TempDir()
	output(t, program(t, "make", append([]string{"-C", "../../..", "chart", "VERSION=v1.2.3", "CHART_DIR=" + folder}, variables...)...))
	return filepath.Join(folder, "csi-ordinal-1.2.3.tgz")
}

// sameAsManifests allows the two differences: the chart has no Namespace, and marks what helm uninstall keeps.
func sameAsManifests(t *testing.T, rendered string, flags ...string) {
	t.Helper()
	got, want := byName(t, rendered), byName(t, mustRun(t, "", append([]string{"manifests", "--image", image}, flags...)...).stdout)
	delete(want, "Namespace//csi-ordinal")
	for name, object := range got {
		if other := want[name]; len(other.GetAnnotations()) == 0 && len(object.GetAnnotations()) == 1 &&
			object.GetAnnotations()["helm.sh/resource-policy"] == "keep" {
			object.SetAnnotations(nil)
		}
	}
	same(t, "objects", got, want)
}

// TestManifestsAreWhatKustomizeBuilds holds the third side.
func TestChartIsWhatManifestsPrints(t *testing.T) {
	const awkward = `{{.Release.Name}}"'\n#$(A)*:`
	for name, c := range map[string]struct {
		values          string
		helm, manifests []string
	}{
		"an image alone":          {},
		"tools that are not on":   {values: "tools: {image: tools}"},
		"the release's namespace": {helm: []string{"-n", "other"}, manifests: []string{"-n", "other"}},
		"the populate policy":     {values: "populatePolicy: true", manifests: []string{"--populate-policy"}},
		"the populate policy where it is beta": {
			values: "populatePolicy: true", manifests: []string{"--populate-policy=v1beta1"},
			helm: []string{"--api-versions=v1/Pod,admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy"},
		},
		"everything": {
			values:    `{namespace: "123", imagePullSecrets: [{name: "no"}, {name: "1.0"}], tools: {enabled: true, image: "tools:1"}}`,
			manifests: []string{"-n", "123", "--pull-secret=no", "--pull-secret=1.0", "--tools-image=tools:1"},
		},
		"images that look like code": {
			values:    "{image: " + strconv.Quote(awkward) + ", tools: {enabled: true, image: " + strconv.Quote(awkward) + "}}",
			manifests: []string{"--image=" + awkward, "--tools-image=" + awkward},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sameAsManifests(t, output(t, helmTemplate(t, c.values, c.helm...)), c.manifests...)
		})
	}
}

func TestPackagedChartHasTheBasesAndTheReleasesImages(t *testing.T) {
	chart := packagedChart(t, "IMAGE="+image, "TOOLS_IMAGE=tools:1")
	output(t, program(t, "helm", "lint", "--strict", chart))
	template := []string{"template", "release", chart, "-n", "csi-ordinal"}
	sameAsManifests(t, output(t, program(t, "helm", template...)))
	sameAsManifests(t, output(t, program(t, "helm", append(template, "--set=tools.enabled=true")...)), "--tools-image=tools:1")
}

func TestChartPlacesAndSizesTheController(t *testing.T) {
	want := pods(t, output(t, helmTemplate(t, "")))[0].Spec
	want.Tolerations = []corev1.Toleration{{Key: "no", Value: "a\n---\nkind: Secret", TolerationSeconds: new(int64(86400000))}}
	want.NodeSelector["pool"] = "1.0"
	want.Containers[0].Resources = corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}}
	want.Containers[0].Args = append(want.Containers[0].Args, "--max-stopped=2", "--zone-key=$$(POD_NAMESPACE)")
	same(t, "pod", pods(t, output(t, helmTemplate(t, `
tolerations: [{key: "no", value: "a\n---\nkind: Secret", tolerationSeconds: 86400000}]
nodeSelector: {pool: "1.0"}
resources: {requests: {cpu: 1}}
extraArgs: [--max-stopped=2, --zone-key=$(POD_NAMESPACE)]
`)))[0].Spec, want)
}

func TestChartNamesABadValue(t *testing.T) {
	for values, says := range map[string]string{
		`image: ""`:                            "set image to",
		`image: "a\nkind: Secret"`:             "image",
		`image: {repository: a}`:               "image",
		`tools: {enabled: true}`:               "set tools.image to",
		`toolsImage: a`:                        "toolsImage",
		`namespace: Other`:                     "namespace",
		`imagePullSecrets: [registry]`:         "imagePullSecrets",
		`resources: {limit: {cpu: 1}}`:         "limit",
		`tolerations: [{effect: Never}]`:       "effect",
		`serviceMonitor: {enabled: "false"}`:   "enabled",
		`extraArgs: [--leader-election=false]`: "the chart sets itself",
	} {
		refused(t, helmTemplate(t, values), says)
	}
}

func TestChartScrapesTheControllerAndCarriesTheAlerts(t *testing.T) {
	rendered := output(t, helmTemplate(t, `
namespace: other
serviceMonitor: {enabled: true, labels: {release: "no"}}
prometheusRule: {enabled: true, labels: {role: "1.0"}}`))
	all, pod := byName(t, rendered), pods(t, rendered)[0]
	service, monitor, rule := all["Service/other/ordinal-controller"], all["ServiceMonitor/other/ordinal-controller"], all["PrometheusRule/other/csi-ordinal"]
	selects := func(object unstructured.Unstructured, target map[string]string, path ...string) bool {
		selector, _, _ := unstructured.NestedStringMap(object.Object, path...)
		return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(target))
	}
	same(t, "the Service selects the pods", selects(service, pod.Labels, "spec", "selector"), true)
	same(t, "the ServiceMonitor selects the Service", selects(monitor, service.GetLabels(), "spec", "selector", "matchLabels"), true)
	same(t, "the pod has the port", slices.ContainsFunc(pod.Spec.Containers[0].Ports, func(port corev1.ContainerPort) bool {
		return strings.Contains(rendered, "targetPort: "+port.Name+"}")
	}), true)
	same(t, "labels", []string{monitor.GetLabels()["release"], rule.GetLabels()["role"]}, []string{"no", "1.0"})

	var alerts any
	if err := yaml.Unmarshal([]byte(read(t, "../../../deploy/monitoring/alerts.yml")), &alerts); err != nil {
		t.Fatal(err)
	}
	same(t, "rules", rule.Object["spec"], alerts)
}

func TestChartKeepsThePopulatePolicyOnUninstall(t *testing.T) {
	all := byName(t, output(t, helmTemplate(t, "populatePolicy: true")))
	for _, kind := range []string{"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"} {
		object := all[kind+"//ordinal-populate"]
		same(t, kind, object.GetAnnotations()["helm.sh/resource-policy"], "keep")
	}
}
