//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/deploy"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

const toolsImage = "localhost/tools:lab"

// withTools installs the tools image until the test has ended. That changes every swap in the cluster, so the test must not be
// parallel, though its subtests may be. All other tests show that swaps work without the image.
func withTools(t testing.TB, image string) {
	t.Helper()
	must(t, installProduct())
	manifests, err := deploy.RenderTools(image)
	must(t, err)
	must(t, admin.Apply(manifests))
	t.Cleanup(func() {
		_, err := admin.KubectlWithInput(manifests, "delete", "--ignore-not-found", "-f", "-")
		must(t, err)
	})
}

// localClass has no StorageClass, as is common with PVs that are made by hand.
func (s *scene) localClass() string { return "local-" + s.namespace }

// folderOn makes an empty folder that only node has. It returns its path on that node, and on this machine.
func (s *scene) folderOn(node, name string) (onNode, here string) {
	s.t.Helper()
	here = labFile(node, "kubelet", "disks", s.namespace, name)
	must(s.t, os.MkdirAll(here, 0o755))
	return "/var/lib/kubelet/disks/" + s.namespace + "/" + name, here
}

// createLocalPV returns the PV's name, and its folder on this machine. Every node has the same path, as local disks do.
func (s *scene) createLocalPV(node string, change ...func(*corev1.PersistentVolume)) (name, folder string) {
	s.t.Helper()
	path, folder := s.folderOn(node, "disk")
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-" + node}, Spec: corev1.PersistentVolumeSpec{
		StorageClassName:       s.localClass(),
		Capacity:               corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("8Mi")},
		AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: path}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}}
	for _, edit := range change {
		edit(pv)
	}
	must(s.t, api.Create(s.t.Context(), pv))
	s.t.Cleanup(func() {
		if !s.t.Failed() {
			must(s.t, api.Delete(context.Background(), pv))
		}
	})
	kubectl(s.t, "wait", "--for=jsonpath={.status.phase}=Available", "--timeout", patience.String(), "pv/"+pv.Name)
	return pv.Name, folder
}

// setOn is a set of one writer that prefers node.
func setOn(node, class string) *appsv1.StatefulSet {
	set := newSet(1, class, nil)
	prefer(&set.Spec.Template.Spec, node)
	return set
}

// memberLog reads a volume from inside db-0, so it works on any kind of volume.
type memberLog struct {
	*scene
	command string
}

func (s *scene) logAt(path string) memberLog { return memberLog{s, "cat " + path} }

// await returns the whole lines of the log, once db-0's present pod has written one.
func (l memberLog) await() (pod *corev1.Pod, lines []string) {
	l.t.Helper()
	eventually(l.t, "db-0 writes", func() error {
		pod = &corev1.Pod{}
		if err := l.get("db-0", pod); err != nil || !lifecycle.PodReady(pod) || pod.DeletionTimestamp != nil {
			return fmt.Errorf("it is not Ready: %w", err)
		}
		text, err := admin.Kubectl("exec", "--namespace", l.namespace, "db-0", "--", "sh", "-c", l.command)
		lines = strings.Split(text, "\n")
		lines = lines[:len(lines)-1]
		if err == nil && len(linesOf(pod, lines)) == 0 {
			err = fmt.Errorf("the log is %q", lines)
		}
		return err
	})
	return pod, lines
}

func linesOf(pod *corev1.Pod, lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, string(pod.UID)) })
}

// moveAndUndo moves db-0 by copy, runs check, and undoes the move. The old volume is the witness of what the first pod has written.
func (l memberLog) moveAndUndo(args []string, check func(said string)) {
	l.t.Helper()
	first, _ := l.await()
	before := l.claim("data-db-0")
	said, err := l.try("move", append([]string{"db-0"}, args...)...)
	l.t.Log(said)
	must(l.t, err)
	if method := l.onlySwap().Status.Method; method != v1alpha1.ByCopy {
		l.t.Errorf("the method was %q, want a copy", method)
	}
	second, moved := l.await()
	l.wantNothingLeft()
	check(said)

	l.ordinal("undo", "db-0")
	_, original := l.await()
	if got, want := linesOf(first, moved), linesOf(first, original); !slices.Equal(got, want) || len(want) == 0 {
		l.t.Errorf("of the first pod's writes, the copy has %q and the original %q", got, want)
	}
	if stray := linesOf(second, original); len(stray) > 0 {
		l.t.Errorf("the original volume has %q, which was written after the move", stray)
	}
	if got, want := describeClaim(l.claim("data-db-0")), describeClaim(before); got != want {
		l.t.Errorf("after the undo the claim has %s, want %s", got, want)
	}
}

func (s *scene) claim(name string) *corev1.PersistentVolumeClaim {
	s.t.Helper()
	var claim corev1.PersistentVolumeClaim
	must(s.t, s.get(name, &claim))
	return &claim
}

func describeClaim(claim *corev1.PersistentVolumeClaim) string {
	return fmt.Sprintf("%s of class %s on PV %s", claim.Spec.Resources.Requests.Storage(), *claim.Spec.StorageClassName, claim.Spec.VolumeName)
}

func (s *scene) wantClaim(name, size, class string) {
	s.t.Helper()
	if got, want := describeClaim(s.claim(name)), size+" of class "+class+" "; !strings.HasPrefix(got, want) {
		s.t.Errorf("claim %s has %s, want %s", name, got, want)
	}
}

// wantNothingLeft is for a swap that has ended.
func (s *scene) wantNothingLeft() {
	s.t.Helper()
	left := s.kubectl("get", "pods,secrets", "--output=name", "--selector", v1alpha1.MoverLabel) +
		s.kubectl("get", "persistentvolumeclaims", "--output=name", "--selector", v1alpha1.SwapLabel)
	if left != "" {
		s.t.Errorf("the swap has left %s", left)
	}
	eventually(s.t, "no scratch volume is left", func() error {
		var pvs corev1.PersistentVolumeList
		must(s.t, api.List(s.t.Context(), &pvs))
		for _, pv := range pvs.Items {
			if ref := pv.Spec.ClaimRef; ref != nil && ref.Namespace == s.namespace && strings.Contains(ref.Name, "-swap-") {
				return fmt.Errorf("PV %s is %s", pv.Name, pv.Status.Phase)
			}
		}
		return nil
	})
}

// movers are the pods that the scene's swaps have created.
func (s *scene) movers() []corev1.Pod {
	s.t.Helper()
	var pods corev1.PodList
	must(s.t, s.api.List(s.t.Context(), &pods, client.HasLabels{v1alpha1.MoverLabel}))
	return pods.Items
}

func wantSaid(t testing.TB, said string, texts ...string) {
	t.Helper()
	if !containsAll(said, texts) {
		t.Errorf("the plugin said\n%s\nwant all of %q", said, texts)
	}
}
