//go:build e2e && full

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// This test is not parallel, since it restarts the controller and drains n3, the only node of its zone.
func TestEvacuationEmptiesAZoneForItsDrain(t *testing.T) {
	s := newSwapScene(t, wrapped)
	t.Cleanup(func() {
		kubectl(t, "uncordon", "n3")
		awaitSchedulable(t, "n3")
	})
	s.fillZoneB()
	written := map[string]string{}
	logOf := func(workload string) string { return s.kubectl("exec", workload, "--", "cat", "/data/log") }
	for _, workload := range []string{"db-0", "db-1", "queue-0", "queue-1", "deployment/web"} {
		written[workload] = logOf(workload)
	}

	kubectl(t, "cordon", "n3")
	ended := make(chan string, 1)
	go func() {
		said, _ := s.rollOut("evacuate", "--zone", zoneB, "--parallel=3")
		ended <- said
	}()
	eventually(t, "a member has been stopped", func() error {
		var swaps v1alpha1.VolumeSwapList
		must(t, s.api.List(t.Context(), &swaps))
		if !slices.ContainsFunc(swaps.Items, func(swap v1alpha1.VolumeSwap) bool { return swap.Status.Stopped != nil }) {
			return fmt.Errorf("none of %d swaps has stopped one", len(swaps.Items))
		}
		return nil
	})
	kubectl(t, "delete", "pods", "--namespace", productNamespace, "--selector=app.kubernetes.io/name="+v1alpha1.ControllerName)
	wantSaid(t, <-ended, "pod debug uses claim debug and has no controller", "/pvc/unused: done",
		"for the reasons above: "+s.namespace+"/pvc/debug.")

	s.delete("pod/debug")
	kubectl(t, "drain", "n3", "--ignore-daemonsets", "--timeout", patience.String())
	for workload, before := range written {
		if now := logOf(workload); !strings.HasPrefix(now, before) {
			t.Errorf("%s has the log %q, which does not begin with %q", workload, now, before)
		}
	}
	pv := s.kubectl("get", "pvc/unused", "-o", "jsonpath={.spec.volumeName}")
	if affinity := kubectl(t, "get", "pv", pv, "-o", "jsonpath={.spec.nodeAffinity}"); strings.Contains(affinity, zoneB) {
		t.Errorf("the unused claim's PV has the affinity %s", affinity)
	}
	// The claim's old volume does not expire until a pod has been Ready on the new one.
	s.create(newWriter("reader", "n2", "unused"))
	s.awaitRunning("reader")
	if log := logOf("reader"); !strings.HasPrefix(log, "unused ") {
		t.Errorf("the unused claim has the log %q, want what its last pod wrote", log)
	}
	kubectl(t, "uncordon", "n3")
	s.delete("volumesnapshots", "--all")
}

// fillZoneB starts two sets with disruption budgets, a Deployment, a bare pod and an unused claim there.
func (s *scene) fillZoneB() {
	template := func(name string) (corev1.PodTemplateSpec, *metav1.LabelSelector) {
		pod := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}}, Spec: writerSpec()}
		prefer(&pod.Spec, "n3")
		return pod, &metav1.LabelSelector{MatchLabels: pod.Labels}
	}
	for _, name := range []string{"db", "queue"} {
		set := newSet(2, s.driver.name(), nil)
		set.Name = name
		set.Spec.Template, set.Spec.Selector = template(name)
		s.create(set)
		s.kubectl("create", "poddisruptionbudget", name, "--selector=app="+name, "--max-unavailable=1")
	}
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	web.Spec.Template, web.Spec.Selector = template("web")
	web.Spec.Template.Spec.Volumes = newWriter("web", "n3", "web").Spec.Volumes
	s.create(newClaim("web", s.driver.name()), web)
	for _, name := range []string{"debug", "unused"} {
		s.create(newClaim(name, s.driver.name()), newWriter(name, "n3", name))
	}
	s.awaitWriting("unused", "unused")
	s.delete("pod/unused")
	s.awaitBudget("db")
	s.awaitBudget("queue")
	s.kubectl("wait", "--for=condition=Ready", "--timeout", patience.String(), "pods", "--all")
	for _, pod := range s.pods() {
		s.wantNode(pod.Name, "n3")
	}
}
