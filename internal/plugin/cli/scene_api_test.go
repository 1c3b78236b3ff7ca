//go:build api

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

const diskDriver = "disk.example.com"

// A scene is an API server on which the test plays kubelet and the controllers.
type scene struct {
	*testing.T
	cluster
	api kubernetes.Interface
}

func startCluster(t *testing.T, options testcluster.Options) cluster {
	t.Helper()
	started, err := testcluster.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(started.Stop)
	return cluster{started}
}

func (c cluster) scene(t *testing.T) scene {
	return scene{t, c, kubernetes.NewForConfigOrDie(c.Config)}
}

func (s scene) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scene) do(args ...string) string { s.Helper(); return s.kubectl(s.T, "", args...) }

// clear deletes what a test has put in the namespaces storage and db, and around them.
func (s scene) clear() {
	client, ctx := dynamic.NewForConfigOrDie(s.Config), s.Context()
	for _, name := range []string{
		"pods.v1.", "events.v1.", "persistentvolumeclaims.v1.", "persistentvolumes.v1.", "nodes.v1.", "daemonsets.v1.apps", "deployments.v1.apps",
		"csinodes.v1.storage.k8s.io", "csidrivers.v1.storage.k8s.io", "volumeholds.v1alpha1.csi-ordinal.io", "volumerecords.v1alpha1.csi-ordinal.io",
	} {
		resource, _ := schema.ParseResourceArg(name)
		list, err := client.Resource(*resource).List(ctx, metav1.ListOptions{})
		s.ok(err)
		for _, item := range list.Items {
			one := client.Resource(*resource).Namespace(item.GetNamespace())
			_, err := one.Patch(ctx, item.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			s.ok(err)
			s.ok(one.Delete(ctx, item.GetName(), *metav1.NewDeleteOptions(0)))
		}
	}
	s.ok(s.api.RbacV1().ClusterRoleBindings().DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "csi-ordinal.io/injected-for"}))
	_, err := s.api.CoreV1().Namespaces().Patch(ctx, "db", types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`), metav1.PatchOptions{})
	s.ok(err)
}

// start runs a pod, in place of any of that name.
func (s scene) start(template corev1.PodTemplateSpec, name, node string) *corev1.Pod {
	s.Helper()
	client := s.api.CoreV1().Pods(template.Namespace)
	s.ok(client.DeleteCollection(s.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{FieldSelector: "metadata.name=" + name}))
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.Spec.NodeName = name, node
	pod, err := client.Create(s.Context(), pod, metav1.CreateOptions{})
	s.ok(err)
	pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, c := range pod.Spec.InitContainers {
		running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
		pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, corev1.ContainerStatus{Name: c.Name, State: running})
	}
	return s.setStatus(pod)
}

func (s scene) setStatus(pod *corev1.Pod) *corev1.Pod {
	s.Helper()
	pod, err := s.api.CoreV1().Pods(pod.Namespace).UpdateStatus(s.Context(), pod, metav1.UpdateOptions{})
	s.ok(err)
	return pod
}

func (s scene) register(node, system string, drivers ...string) {
	s.Helper()
	meta := metav1.ObjectMeta{Name: node, Labels: map[string]string{corev1.LabelOSStable: system}}
	ready := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}
	_, err := s.api.CoreV1().Nodes().Create(s.Context(), &corev1.Node{ObjectMeta: meta, Status: ready}, metav1.CreateOptions{})
	s.ok(err)
	csiNode := &storagev1.CSINode{ObjectMeta: meta}
	for _, name := range drivers {
		csiNode.Spec.Drivers = append(csiNode.Spec.Drivers, storagev1.CSINodeDriver{Name: name, NodeID: node, TopologyKeys: []string{"example.com/zone"}})
	}
	_, err = s.api.StorageV1().CSINodes().Create(s.Context(), csiNode, metav1.CreateOptions{})
	s.ok(err)
}

// roll applies a driver's manifests, whose controller comes first, and replaces its pods.
func (s scene) roll(manifests string) {
	s.Helper()
	s.ok(s.Apply(manifests))
	templates := pods(s.T, manifests)
	s.start(templates[0], "controller", "n1")
	s.start(templates[1], "node-1", "n1")
	s.start(templates[1], "node-2", "n2")
}

func (s scene) bare() string { return shapeText(s.T, "usual") }

func (s scene) wrapped(flags ...string) string { return inject(s.T, s.bare(), flags...).stdout }

// claim makes a bound claim in the namespace db, with a running pod on each of nodes.
func (s scene) claim(name, modes string, nodes ...string) corev1.ObjectReference {
	s.Helper()
	uid := s.kubectl(s.T, fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, namespace: db},
  spec: {volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}`, name), "create", "-f", "-", "-o", "jsonpath={.metadata.uid}")
	s.ok(s.Apply(fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {accessModes: [%s], capacity: {storage: 1},
  claimRef: {namespace: db, name: %[1]s, uid: %[3]q}, csi: {driver: %s, volumeHandle: %[1]s}}}`, name, modes, uid, diskDriver)))
	user := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Namespace: "db"}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "app", Image: "app"}},
		Volumes:    []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}},
	}}
	for i, node := range nodes {
		s.start(user, fmt.Sprintf("%s-%d", name, i), node)
	}
	return corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: "db", Name: name, UID: types.UID(uid)}
}

func (s scene) event(about corev1.ObjectReference, reason, message string) {
	s.Helper()
	namespace := about.Namespace
	if namespace == "" {
		namespace = "default"
	}
	event := &corev1.Event{ObjectMeta: metav1.ObjectMeta{GenerateName: "event-"}, InvolvedObject: about, Reason: reason, Message: message}
	_, err := s.api.CoreV1().Events(namespace).Create(s.Context(), event, metav1.CreateOptions{})
	s.ok(err)
}

// checked is the outcome of check, with its lines also joined, so that a phrase can be looked for.
type checked struct {
	outcome
	prose string
}

// check runs the verb, and holds all output to the terminal's rules.
func (s scene) check(flags ...string) checked {
	s.Helper()
	got := run(s.T, "", append([]string{"check", "--kubeconfig", s.Kubeconfig}, flags...)...)
	for line := range strings.SplitSeq(got.stdout, "\n") {
		if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			s.Errorf("unfit for a terminal: %q", line)
		}
	}
	remedies.Saw(s.T, got.stdout)
	return checked{got, strings.Join(strings.Fields(got.stdout), " ")}
}

// want runs check. A phrase that starts with ! must not be in the output.
func (s scene) want(status int, phrases ...string) checked {
	s.Helper()
	got := s.check()
	if got.status != status {
		s.Errorf("status %d, want %d:\n%s%s", got.status, status, got.stdout, got.stderr)
	}
	for _, phrase := range phrases {
		if bare, negated := strings.CutPrefix(phrase, "!"); strings.Contains(got.prose, bare) == negated {
			s.Errorf("want %q in:\n%s", phrase, got.stdout)
		}
	}
	return got
}

// follow pastes each suggested command into a shell.
func (s scene) follow(got checked) {
	s.Helper()
	self, err := os.Executable()
	s.ok(err)
	bin := s.TempDir()
	s.ok(os.Symlink(self, filepath.Join(bin, "kubectl-ordinal")))
	for _, step := range remedies.Steps(got.stdout) {
		output(s.T, program(s.T, "env", "PATH="+bin+":"+os.Getenv("PATH"), "KUBECONFIG="+os.DevNull, "KUBECACHEDIR="+bin, "bash", "-o", "pipefail", "-c", step.Command))
		remedies.Ran(s.T, step, step.LeadIn)
	}
}
