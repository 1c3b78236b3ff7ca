package cli_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func refused(t *testing.T, got outcome, parts ...string) {
	t.Helper()
	if got.status == 0 || got.stdout != "" {
		t.Fatalf("status %d and %d bytes of output, want a refusal and none\n%s", got.status, len(got.stdout), got.stderr)
	}
	contains(t, got.stderr, parts...)
}

func TestUnclearPodIsRefusedWithTheFlagThatSettlesIt(t *testing.T) {
	plain, node, helped := shapeText(t, "mixed-spellings"), shapeText(t, "hooks"), shapeText(t, "two-candidates")
	const controller = "Deployment/controller"
	for name, c := range map[string]struct{ text, object, flag, value string }{
		"two candidates":           {shapeText(t, "two-candidates"), controller, "--driver-container", "driver"},
		"two with --csi-address":   {edit(t, plain, "--endpoint=", "--csi-address=", "name: attacher", "name: addons", "csi-attacher", "addons"), controller, "--driver-container", "driver"},
		"helper beside such a one": {edit(t, helped, "--endpoint=", "--csi-address="), controller, "--driver-container", "driver"},
		"helper that dials it": {
			edit(t, helped, "--endpoint=", "--csi-address=", "exporter:1\n", "exporter:1\n          args: [--socket=/csi/csi.sock]\n"),
			controller, "--driver-container", "driver",
		},
		"hidden address":         {shapeText(t, "hidden-address"), controller, "--csi-address", "/csi/csi.sock"},
		"TCP":                    {shapeText(t, "tcp"), controller, "--skip", "controller"},
		"two sockets":            {edit(t, plain, "- -csi-address=/csi/csi.sock", "- -csi-address=/csi/other.sock"), controller, "--skip", "controller"},
		"kubelet dials another":  {edit(t, node, "example.com/csi.sock", "example.com/other.sock"), "DaemonSet/node", "--skip", "node"},
		"nothing to rename":      {edit(t, plain, "--endpoint=unix:///csi/csi.sock", "--state=/csi/state"), controller, "--method", "mount"},
		"user only in the image": {edit(t, shapeText(t, "restricted"), "        runAsUser: 1000\n", ""), controller, "--run-as-user", "1000"},
		"wrong type":             {edit(t, plain, "emptyDir: {}", "emptyDir: 5"), controller, "--skip", "controller"},
		"our volume's name":      {plain + "        - name: ordinal-token\n", controller, "--skip", "controller"},
		"wrapped by hand":        {edit(t, plain, "name: attacher", "name: ordinal-proxy"), controller, "--skip", "controller"},
		"subPathExpr":            {edit(t, plain, "mountPath: /csi}", "mountPath: /csi, subPathExpr: $(POD)}"), controller, "--skip", "controller"},
	} {
		t.Run(name, func(t *testing.T) {
			file := write(t, filepath.Join(t.TempDir(), "driver.yaml"), c.text)
			args := []string{"inject", "--image", image, "-f", file}
			refused(t, run(t, "", args...), file+":", c.object, c.flag)
			mustRun(t, "", append(args, c.flag, c.value)...)
		})
	}
}

func TestOneRefusalNamesEveryFlagThatIsNeeded(t *testing.T) {
	unclear := edit(t, shapeText(t, "two-candidates"), "serviceAccountName: disk\n", "serviceAccountName: disk\n      securityContext: {runAsNonRoot: true}\n")
	hidden := edit(t, shapeText(t, "hidden-address"), "  name: controller\n", "  name: hidden\n")
	text := unclear + "---\n" + hidden
	refused(t, run(t, text, injectArgs()...), "Deployment/controller", "--driver-container", "--run-as-user", "Deployment/hidden", "--csi-address")
	inject(t, text, "--driver-container=driver", "--run-as-user=1000", "--csi-address=/csi/csi.sock")
}

func TestPodWithASocketThatHasNoServerOrTwoIsRefused(t *testing.T) {
	relay, vendor := shapeText(t, "relay"), shapeText(t, "vendor-socket")
	for name, c := range map[string]struct {
		text, want string
		flags      []string
	}{
		"a private volume parts relay and driver": {relay, "would no longer share the socket", []string{"--driver-container=backend", "--method=mount"}},
		"a bystander is named":                    {shapeText(t, "two-candidates"), `both the proxy and container "driver" would serve`, []string{"--driver-container=exporter"}},
		"the helper is named":                     {vendor, "--driver-container", []string{"--driver-container=helper", "--method=mount"}},
		"a second way into the driver": {
			edit(t, vendor, "--endpoint=unix:///csi/vendor.sock", "--idle", "--endpoint=unix:///csi/csi.sock", "--endpoint=unix:///csi/csi.sock,unix:///csi/vendor.sock"),
			"would go around the proxy", []string{"--driver-container=driver"},
		},
	} {
		t.Run(name, func(t *testing.T) { refused(t, run(t, c.text, injectArgs(c.flags...)...), c.want) })
	}
}

func TestDriverBehindARelayMayBeNamedAndGivesTheSweepItsMounts(t *testing.T) {
	relay := shapeText(t, "relay")
	got := inject(t, relay, "--driver-container=backend")
	same(t, "the pod", got.stdout, inject(t, relay).stdout)
	same(t, "kubelet's folder", flagOf(proxyOf(t, got.stdout), "--kubelet-dir"), "/var/lib/kubelet")
	same(t, "warnings", strings.Contains(got.stderr, "Warning"), false)
}

func TestReportClaimsNoModeThatTheClusterMayOverride(t *testing.T) {
	usual := shapeText(t, "usual")
	report := inject(t, usual).stderr
	contains(t, report, "with --mode=observe;", "A mode annotation in the cluster overrides the flag")
	same(t, "a claim about the cluster", strings.Contains(report, ", in observe mode"), false)
	live := "apiVersion: storage.k8s.io/v1\nkind: CSIDriver\nmetadata: {name: disk.example.com, uid: x, annotations: {csi-ordinal.io/mode: enforce}}\n---\n"
	report = inject(t, live+usual).stderr
	contains(t, report, "which the CSIDriver's annotation overrides with enforce")
	same(t, "advice to enforce", strings.Contains(report, "To enforce"), false)
}

func TestUnknownSidecarLeavesAPlainDriverPlain(t *testing.T) {
	text := edit(t, shapeText(t, "mixed-spellings"), "name: attacher", "name: addons", "csi-attacher", "addons")
	contains(t, inject(t, text).stderr, `wrapped container "driver"`)
	text = edit(t, text, "args:\n            - --endpoint=unix:///csi/csi.sock", "env: [{name: CSI_ENDPOINT, value: 'unix:///csi/csi.sock'}]")
	contains(t, inject(t, text).stderr, `wrapped container "driver"`)
}

func TestNodePodWithNoRegistrarIsNotPassedOverInSilence(t *testing.T) {
	const warning = "DaemonSet/node looks like a driver's node pod"
	whole, _, _ := strings.Cut(shapeText(t, "driver-alone"), "---\n")
	registry := edit(t, whole, "{name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}", "{name: registry, mountPath: /registration}")
	controller := "---\n" + shapeText(t, "mixed-spellings")
	for _, node := range []string{whole, registry} {
		contains(t, inject(t, node+controller).stderr, "Warning: "+warning, "unprotected")
		refused(t, run(t, node, injectArgs()...), "DaemonSet/node", "looks like a driver's node pod")
	}
	agent := edit(t, whole, "Bidirectional", "HostToContainer")
	same(t, "warned of an agent that only reads kubelet's folder", strings.Contains(inject(t, agent+controller).stderr, warning), false)
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	usual := shapeText(t, "usual")
	wrapped := inject(t, usual).stdout
	for name, c := range map[string]struct{ text, want string }{
		"nothing":            {"", "no CSI driver"},
		"no driver":          {"kind: ConfigMap\n", "no CSI driver"},
		"only sidecars":      {strings.Split(shapeText(t, "sidecars-elsewhere"), "---\n")[1], "only sidecars"},
		"broken YAML":        {"kind: A\n---\nkind: B\nb: c: d\n", "stdin:4: not valid YAML"},
		"template":           {"kind: A\n{{- if .Values.x }}\nb: c\n", "helm template"},
		"tabs":               {"kind: A\nb:\n\tc: d\n", "not tabs"},
		"code fence":         {"```yaml\nkind: A\n```\n", "take out the lines"},
		"non-breaking space": {"kind:\u00a0A\nb: c\n", "non-breaking"},
		"values file":        {"replicas: 2\n", "stdin:1: this is not a Kubernetes object"},
		"Latin-1":            {"kind: A\n# gr\xf6\xdfe\n", "line 2 is neither UTF-8"},
		"two copies":         {usual + "---\n" + usual, "it is also at stdin:"},
		"newer annotation":   {edit(t, wrapped, `"version":1`, `"version":2`), "use a newer kubectl-ordinal"},
		"damaged annotation": {edit(t, wrapped, `"id":"`, `"id":"); `), "is damaged"},
		"escape in a name":   {edit(t, usual, "  name: controller\n", "  name: \"a\\e[2J\"\n"), `"Deployment/a\x1b[2J"`},
	} {
		t.Run(name, func(t *testing.T) { refused(t, run(t, c.text, injectArgs()...), c.want) })
	}
}

func TestBadFlagIsNamed(t *testing.T) {
	for _, flag := range []string{
		"--image=", "--image=a b", "--mode=strict", "--method=A", "--namespace=Not_One", "--driver-name=a/b", "--kubelet-dir=relative",
		"--csi-address=tcp://127.0.0.1:1", "--run-as-user=-1", "--proxy-arg=--listen=/x", "--skip=absent", "--driver-container=absent", "--kustomize=", "--unknown=1",
	} {
		t.Run(flag, func(t *testing.T) {
			name, _, _ := strings.Cut(flag, "=")
			refused(t, run(t, shapeText(t, "usual"), injectArgs(flag)...), name)
		})
	}
	refused(t, run(t, "", "inject", "--image", image), "-f FILE")
	refused(t, run(t, "", "uninject", "driver.yaml"), "its own -f")
	refused(t, run(t, "", "uninject", "-f", "absent.yaml"), "absent.yaml")
}

func TestForcedMethodThatCannotWorkIsRefused(t *testing.T) {
	refused(t, run(t, shapeText(t, "no-endpoint"), injectArgs("--method=rename")...), "--method=mount")
	refused(t, run(t, shapeText(t, "socket-in-kubelet"), injectArgs("--method=mount")...), "--method=rename")
}
