package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestUpgradeChangesOnlyWhatIsGiven(t *testing.T) {
	flags := []string{"--mode=enforce", "--method=rename", "--proxy-arg=-v=4", "--driver-name=other.example.com", "-n", "storage"}
	untidy := shapeText(t, "untidy")
	old := inject(t, untidy, flags...).stdout
	same(t, "a new image", inject(t, old, "--image=new:2").stdout, edit(t, old, image, "new:2"))
	same(t, "new choices",
		inject(t, old, "--mode=observe", "--method=auto", "--proxy-arg=", "-n", "moved").stdout,
		inject(t, untidy, "--mode=observe", "--method=auto", "--driver-name=other.example.com", "-n", "moved").stdout)
}

func TestUpgradeFindsASocketThatOnlyTheDriversOwnFlagShows(t *testing.T) {
	text := edit(t, shapeText(t, "own-csi-address"), "--csi-address=/csi/csi.sock", "--csi-address=$(FROM_A_CONFIGMAP)")
	once := inject(t, text).stdout
	contains(t, once, "name: ordinal-proxy")
	same(t, "upgraded", inject(t, once).stdout, once)
}

func TestUpgradeOfOnePodKeepsTheRolesOfItsOtherSidecars(t *testing.T) {
	node := strings.Split(inject(t, shapeText(t, "sidecars-elsewhere")).stdout, "---\n")[0]
	same(t, "label", pods(t, inject(t, node).stdout)[0].Labels["csi-ordinal.io/wrapped"], "both")

	alone := strings.Split(inject(t, shapeText(t, "driver-alone")).stdout, "---\n")[0]
	refused(t, run(t, alone, injectArgs()...), "its sidecars are not in the input")
}

func TestWarnsOfProxiesThatWouldShareAPort(t *testing.T) {
	const warning = `DaemonSet/node and Deployment/controller both use the host's network, with --http-endpoint on port 9810`
	apart := shapeText(t, "usual")
	onHost := edit(t, apart, "      serviceAccountName: disk\n", "      serviceAccountName: disk\n      hostNetwork: true\n")
	for _, port := range [][]string{
		{"--proxy-arg=--http-endpoint=:9810"},
		{"--proxy-arg=--http-endpoint=:1", "--proxy-arg=-http-endpoint", "--proxy-arg=localhost:9810"},
	} {
		contains(t, inject(t, onHost, port...).stderr, warning)
		same(t, "a warning on the pods' own networks", strings.Contains(inject(t, apart, port...).stderr, "--http-endpoint"), false)
	}

	first := inject(t, onHost, "--proxy-arg=--http-endpoint=:9810")
	second := inject(t, first.stdout, "--proxy-arg=--http-endpoint=:9811", "--skip=node")
	contains(t, second.stdout, "--http-endpoint=:9810")
	contains(t, second.stdout, "--http-endpoint=:9811")
	same(t, "a warning with a port each", strings.Contains(inject(t, second.stdout).stderr, "--http-endpoint"), false)
}

func TestNewAccountKeepsWhatDefaultHad(t *testing.T) {
	wrapped := inject(t, shapeText(t, "default-account")).stdout
	account := pods(t, wrapped)[0].Spec.ServiceAccountName
	for _, role := range []string{"ClusterRole\n  name: provisioner\n", "Role\n  name: leases\n"} {
		contains(t, wrapped, "name: "+account+"\n  namespace: storage\nroleRef:\n  apiGroup: rbac.authorization.k8s.io\n  kind: "+role)
	}
	workloadAlone := strings.Split(wrapped, "---\n")[3]
	contains(t, inject(t, workloadAlone).stdout, "imagePullSecrets:\n- name: registry\n")
}

func TestLiveObjectsComeOutFitToApply(t *testing.T) {
	bare := shapeText(t, "no-token")
	live := edit(t, bare, "  namespace: storage\n", `  namespace: storage
  uid: "1"
  resourceVersion: "7"
  generation: 2
  creationTimestamp: "2026-01-01T00:00:00Z"
  managedFields: [{manager: helm}]
  annotations:
    deployment.kubernetes.io/revision: "2"
    kubectl.kubernetes.io/last-applied-configuration: "{}"
`) + "status: {replicas: 1}\n"
	replicaSet := edit(t, live, "kind: Deployment", "kind: ReplicaSet", "  generation: 2\n", "  ownerReferences: [{kind: Deployment, controller: true}]\n")
	got := inject(t, live+"---\n"+replicaSet)
	same(t, "output", got.stdout, inject(t, bare).stdout)
	contains(t, got.stderr, "ReplicaSets that a controller makes are left out")

	operated := edit(t, live, "  generation: 2\n", "  ownerReferences: [{kind: StorageCluster, controller: true}]\n")
	contains(t, inject(t, operated).stderr, "managed by a StorageCluster")
}

// Applied, it would make the next apply of the driver's own manifests remove the mode, and so turn the guard off.
func TestLiveCSIDriverNamesTheDriverAndIsLeftOut(t *testing.T) {
	const live = `---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: live.example.com
  uid: "1"
  annotations: {csi-ordinal.io/mode: enforce}
`
	bare := shapeText(t, "no-token")
	wrapped := inject(t, bare+live)
	same(t, "the driver", pods(t, wrapped.stdout)[0].Annotations["csi-ordinal.io/driver"], "live.example.com")
	same(t, "a CSIDriver in the output", strings.Contains(wrapped.stdout, "kind: CSIDriver"), false)
	contains(t, wrapped.stderr, "their mode annotations stay as they are")
	same(t, "unwrapped", run(t, wrapped.stdout+live, "uninject", "-f", "-").stdout, bare)
}

func TestReportSaysHowToEnforceAndWhatARestartBreaks(t *testing.T) {
	got := inject(t, shapeText(t, "usual"))
	same(t, "mode", flagOf(proxyOf(t, got.stdout), "--mode"), "observe")
	contains(t, got.stderr, "csidriver disk.example.com csi-ordinal.io/mode=enforce", "FUSE")
}

func TestWindowsPodsPassWithAWarning(t *testing.T) {
	windows := strings.Split(shapeText(t, "windows"), "---\n")[0]
	for name, spec := range map[string]string{
		"selector": "nodeSelector: {kubernetes.io/os: windows}",
		"os":       "os: {name: windows}",
		"affinity": "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}",
	} {
		text := edit(t, windows, "nodeSelector: {kubernetes.io/os: windows}", spec)
		got := inject(t, text)
		same(t, name, got.stdout, text)
		contains(t, got.stderr, "DaemonSet/windows runs on Windows")
	}
}

func TestNamespaceComesFromThePodThenTheFlagThenTheKubeconfig(t *testing.T) {
	named := shapeText(t, "no-token")
	unnamed := edit(t, named, "  namespace: storage\n", "")
	kubeconfig := write(t, filepath.Join(t.TempDir(), "config"),
		"current-context: c\ncontexts: [{name: c, context: {cluster: c, namespace: mine}}]\nclusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\n")
	contains(t, inject(t, named, "-n", "given").stdout, "name: disk\n  namespace: storage\n")
	contains(t, inject(t, unnamed, "-n", "given", "--kubeconfig", kubeconfig).stdout, "name: disk\n  namespace: given\n")
	contains(t, inject(t, unnamed).stdout, "name: disk\n  namespace: default\n")
	guessed := inject(t, unnamed, "--kubeconfig", kubeconfig)
	contains(t, guessed.stdout, "name: disk\n  namespace: mine\n")
	contains(t, guessed.stderr, "names no namespace", `"mine"`)
}

func TestDriverIsNamedOnlyOnEvidence(t *testing.T) {
	parts := strings.Split(shapeText(t, "usual"), "---\n")
	object, controller, node := parts[0], parts[1], parts[2]
	other := func(text string) string {
		return strings.NewReplacer("disk.example.com", "file.example.com", "name: node", "name: file", "name: controller", "name: files", "disk:1", "file:1").Replace(text)
	}
	for name, c := range map[string]struct{ documents, flags, want []string }{
		"a folder alone":     {[]string{node}, nil, []string{""}},
		"the flag":           {[]string{node}, []string{"--driver-name=given.example.com"}, []string{"given.example.com"}},
		"the only CSIDriver": {[]string{object, controller}, nil, []string{"disk.example.com"}},
		"the driver's flag":  {[]string{edit(t, controller, "  # where it listens", "\n            - --drivername=own.example.com")}, nil, []string{"own.example.com"}},
		"two drivers":        {[]string{object, other(object), node, other(node), controller}, nil, []string{"disk.example.com", "file.example.com", ""}},
		"one of two objects": {[]string{object, controller, other(controller)}, nil, []string{"", ""}},
	} {
		var got []string
		for _, pod := range pods(t, inject(t, strings.Join(c.documents, "---\n"), c.flags...).stdout) {
			got = append(got, pod.Annotations["csi-ordinal.io/driver"])
		}
		same(t, name, got, c.want)
	}
	two := strings.Join([]string{object, other(object), node, other(node)}, "---\n")
	refused(t, run(t, two, injectArgs("--driver-name=disk.example.com")...), "one at a time")
}

func TestSweepSeesKubeletsFoldersReadOnly(t *testing.T) {
	const root = "/var/lib/k0s/kubelet"
	proxy := proxyOf(t, inject(t, shapeText(t, "kubelet-root")).stdout)
	same(t, "root", flagOf(proxy, "--kubelet-dir"), root)
	follow := new(corev1.MountPropagationHostToContainer)
	same(t, "mounts", proxy.VolumeMounts[3:], []corev1.VolumeMount{
		{Name: "pods", MountPath: root + "/pods", ReadOnly: true, MountPropagation: follow},
		{Name: "staging", MountPath: root + "/plugins/kubernetes.io/csi", ReadOnly: true, MountPropagation: follow},
	})

	linked := edit(t, shapeText(t, "kubelet-root"), "registration-path="+root, "registration-path=/var/lib/kubelet")
	blind := inject(t, linked)
	same(t, "root that the driver does not mount", flagOf(proxyOf(t, blind.stdout), "--kubelet-dir"), "")
	contains(t, blind.stderr, "sweep off", "--kubelet-dir")
	same(t, "given root", flagOf(proxyOf(t, inject(t, linked, "--kubelet-dir", root).stdout), "--kubelet-dir"), root)
}

func TestProxyRunsAsTheDriversUser(t *testing.T) {
	for name, want := range map[string]int64{"usual": 0, "restricted": 1000, "driver-user": 65532, "selinux": 0} {
		security := proxyOf(t, inject(t, shapeText(t, name)).stdout).SecurityContext
		same(t, name+": user", security.RunAsUser, &want)
		same(t, name+": privileged", security.Privileged != nil, name == "selinux")
	}
}

func TestUninjectKeepsLaterEdits(t *testing.T) {
	wrapped := inject(t, shapeText(t, "default-account")).stdout
	wrapped = edit(t, wrapped, "      annotations:\n", "      annotations:\n        restarted: today\n", "disk:1", "disk:2", "serviceAccountName: ordinal-controller", "serviceAccountName: mine")
	pod := pods(t, uninject(t, wrapped).stdout)[0]
	same(t, "annotations", pod.Annotations, map[string]string{"restarted": "today"})
	same(t, "image", pod.Spec.Containers[0].Image, "registry.example/disk:2")
	contains(t, pod.Spec.ServiceAccountName, "mine")
}

func TestHalfRemovedWrapperIsRepairedOrRemoved(t *testing.T) {
	usual := shapeText(t, "usual")
	wrapped := inject(t, usual).stdout
	half := edit(t, wrapped, "{name: ordinal-private, mountPath: /csi}", "{name: socket, mountPath: /csi}")
	same(t, "injected", inject(t, half).stdout, wrapped)
	same(t, "uninjected", uninject(t, half).stdout, usual)
}

func TestUninjectPassesBareManifestsThrough(t *testing.T) {
	got := uninject(t, shapeText(t, "usual"))
	same(t, "output", got.stdout, shapeText(t, "usual"))
	contains(t, got.stderr, "No workload in the input was wrapped")
}

func TestUninjectReadsVersion1(t *testing.T) {
	same(t, "unwrapped", uninject(t, read(t, "testdata/version1/wrapped.yaml")).stdout, read(t, "testdata/version1/bare.yaml"))
}

func TestPostRenderNeverGuessesANamespace(t *testing.T) {
	untidy, report := shapeText(t, "untidy"), filepath.Join(t.TempDir(), "report")
	args := []string{"post-render", "--image", image, "--report", report}
	refused(t, run(t, untidy, args...), "--namespace")
	contains(t, read(t, report), "error:", "--namespace")
	same(t, "output", mustRun(t, untidy, append(args, "--namespace=storage")...).stdout, inject(t, untidy, "-n", "storage").stdout)
	contains(t, read(t, report), "DaemonSet/node: wrapped")
}

func TestComponentOverwritesOnlyItsOwnFiles(t *testing.T) {
	usual, folder := shapeText(t, "usual"), filepath.Join(t.TempDir(), "ordinal")
	file := filepath.Join(folder, "kustomization.yaml")
	same(t, "output", inject(t, usual, "--kustomize", folder).stdout, "")
	first := read(t, file)
	inject(t, inject(t, usual).stdout, "--kustomize", folder, "--image=new:2")
	same(t, "written again from wrapped manifests", read(t, file), edit(t, first, image, "new:2"))

	write(t, file, "resources: [mine.yaml]\n")
	refused(t, run(t, usual, injectArgs("--kustomize", folder)...), "not written by inject")
	same(t, "the user's file", read(t, file), "resources: [mine.yaml]\n")
}
