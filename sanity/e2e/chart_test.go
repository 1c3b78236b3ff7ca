//go:build e2e && full

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

var charted = &driver{ID: "charted"}

// A release is the packaged chart in one namespace.
type release struct {
	t                *testing.T
	chart, namespace string
}

// It has the cluster to itself.
func TestChartInstallsAdoptsTheLastReleaseAndUninstallsWithNothingLost(t *testing.T) {
	usual := release{t, packageChart(t), productNamespace}
	other := release{t, usual.chart, "ordinal-elsewhere"}
	reset := func() {
		kubectl(t, "delete", "namespace", other.namespace, "--ignore-not-found", "--timeout", patience.String())
		emptyCluster(t)
	}
	reset()
	t.Cleanup(func() {
		if !t.Failed() {
			reset()
			must(t, installProduct())
		}
	})

	t.Log("a first install")
	other.install("--create-namespace")
	other.uninstall()
	deleteProduct(t)

	t.Log("the last release keeps a volume")
	installLastRelease(t)
	s := newScene(t, charted)
	wrappedDriver, err := inject(s.liveWorkloads(), "--mode=enforce")
	must(t, err)
	must(t, admin.Apply(wrappedDriver))
	must(t, charted.awaitReady())
	set := newSet(2, charted.name(), map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"})
	prefer(&set.Spec.Template.Spec, "n2")
	s.create(set)
	first, live := s.awaitWriting("db-0", "data-db-0")
	second, kept := s.awaitWriting("db-1", "data-db-1")
	s.awaitPolicy(live, corev1.PersistentVolumeReclaimRetain)
	s.awaitPolicy(kept, corev1.PersistentVolumeReclaimRetain)
	s.kubectl("scale", "statefulset/db", "--replicas=1")
	s.delete("pvc/data-db-1")
	s.awaitState(kept, v1alpha1.Kept)
	s.awaitHolder(kept, "")
	before := s.belongings(live, kept)

	t.Log("the chart adopts it")
	usual.install("--take-ownership", "--force-conflicts")
	kubectl(t, "get", "volumerollouts")
	s.wantBelongings(before, live, kept)

	t.Log("it is uninstalled in the middle of a move")
	slow := s.stored("volumes", live.id, reference.SlowFile)
	must(t, os.WriteFile(slow, nil, 0o644))
	s.ordinal("move", "db-0", "--zone", zoneB, "--wait=false")
	eventually(t, "the move has asked for a snapshot", func() error {
		if len(s.calls("CreateSnapshot", "data-db-0")) == 0 {
			return fmt.Errorf("the swap is at %q", s.onlySwap().Status.Step)
		}
		return nil
	})
	usual.uninstall()
	s.wantBelongings(before, live, kept)
	s.wantUndisturbed(first)
	_, guarded := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitRefusal("second", "n1")
	s.wantHolder(guarded, "n1")
	s.delete("pod/second", "pod/first", "pvc/data")

	t.Log("a controller in another namespace ends the move, gives the kept volume back, and copies")
	must(t, os.Remove(slow))
	other.install("--take-ownership", "--force-conflicts", "--set=tools.enabled=true")
	s.kubectl("wait", "--for=condition=Succeeded", "--timeout", patience.String(), "volumeswap/"+s.onlySwap().Name)
	moved, v := s.awaitWriting("db-0", "data-db-0")
	s.wantNode("db-0", "n3")
	s.wantTurns(v, first, moved)
	s.kubectl("scale", "statefulset/db", "--replicas=2")
	back, v := s.awaitWriting("db-1", "data-db-1")
	if v != kept {
		t.Fatalf("db-1 has %+v, want the kept %+v", v, kept)
	}
	s.ordinal("move", "db-1", "--method", "copy", "--class", charted.immediateClass())
	copied, v := s.awaitWriting("db-1", "data-db-1")
	s.wantTurns(v, second, back, copied)
	kubectl(t, "get", "secret", "--namespace", other.namespace, "ordinal-mover-root")
	s.awaitCheck(passes, []string{"check"}, "Controller: running "+productImage)

	s.kubectl("annotate", "statefulset/db", v1alpha1.KeepForAnnotation+"-")
	s.expireKept()
	for ordinal := range 2 {
		s.awaitPolicy(s.awaitVolume(memberClaim(ordinal)), corev1.PersistentVolumeReclaimDelete)
	}
	other.uninstall()
}

func packageChart(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	runProgram(t, "make", "-C", "../..", "chart", "VERSION=v1.0.0", "CHART_DIR="+folder, "IMAGE="+productImage, "TOOLS_IMAGE="+toolsImage)
	return filepath.Join(folder, "csi-ordinal-1.0.0.tgz")
}

func runProgram(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func (r release) helm(args ...string) {
	r.t.Helper()
	runProgram(r.t, "helm", append(args, "--kubeconfig", admin.Kubeconfig, "--namespace", r.namespace, "--wait", "--timeout", patience.String())...)
}

func (r release) install(flags ...string) {
	r.t.Helper()
	r.helm(append([]string{"install", "csi-ordinal", r.chart, "--set=extraArgs={--probation=5s}"}, flags...)...)
}

func (r release) uninstall() {
	r.t.Helper()
	r.helm("uninstall", "csi-ordinal")
	kubectl(r.t, "wait", "--for=delete", "--timeout", patience.String(), "--namespace", r.namespace,
		"pods", "--selector=app.kubernetes.io/name="+v1alpha1.ControllerName)
}

// installLastRelease applies the manifests that the last release's plugin prints, with that release's controller.
func installLastRelease(t *testing.T) {
	t.Helper()
	built := filepath.Join(os.Getenv("LAB_DIR"), "last-release")
	manifests := runProgram(t, filepath.Join(built, "kubectl-ordinal"), "manifests", "--image", "localhost/last-release:lab")
	lab(t, "image", "last-release", filepath.Join(built, v1alpha1.ControllerName))
	must(t, admin.Apply(manifests))
	kubectl(t, "rollout", "status", "--namespace", productNamespace, "--timeout", patience.String(), "deployment/ordinal-controller")
}

// belongings has what an install must not change: the holds, the volumes' records and PVs, and the kept volume's note.
func (s *scene) belongings(live, kept volume) []string {
	s.t.Helper()
	var pv corev1.PersistentVolume
	must(s.t, s.get(kept.pv, &pv))
	found := []string{pv.Annotations[v1alpha1.KeepAnnotation]}
	for _, hold := range s.holds() {
		found = append(found, fmt.Sprintln("hold", hold.UID, hold.Spec.Node))
	}
	for _, v := range []volume{live, kept} {
		found = append(found,
			kubectl(s.t, "get", "volumerecord", v.pv, "--output=jsonpath=record {.metadata.uid} {.spec.member}"),
			kubectl(s.t, "get", "persistentvolume", v.pv, "--output=jsonpath=PV {.metadata.uid} {.spec}"))
	}
	return found
}

func (s *scene) wantBelongings(want []string, live, kept volume) {
	s.t.Helper()
	if got := s.belongings(live, kept); !slices.Equal(got, want) {
		s.t.Errorf("lost: %q\nnew: %q", without(want, got), without(got, want))
	}
}
