//go:build e2e

package e2e

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func init() { copyCases["Deployment"] = deploymentIsRestoredMovedAndUndone }

// noteEmptyDisk makes a pod that finds its disk empty leave its name there.
const noteEmptyDisk = `[ -e /data/log ] || echo "$HOSTNAME" >>/data/found-empty
`

func deploymentIsRestoredMovedAndUndone(t *testing.T) {
	s := newSwapScene(t, wrapped)
	churn := s.startDeployment()
	stop := churn.Start(t)
	first := s.awaitVolume("files")
	firstPod := s.storedLines("volumes", first.id, "data", "found-empty")

	s.ordinal("snapshot", "deploy/web", "--name", "safe")
	s.awaitMoreWrites(first)
	s.ordinal("restore", "deploy/web", "--from", "safe")
	all := []volume{first, s.awaitVolume("files")}
	if before, after := s.logOf(all[0]), s.logOf(all[1]); after[0] != before[0] || slices.Contains(after, before[len(before)-1]) {
		t.Fatalf("the restored log is %q, want it to have only the start of %q", after, before)
	}
	for _, move := range [][]string{{"--zone", zoneB, "--method", "snapshot"}, {"--zone", zoneA, "--method", "copy"}} {
		s.ordinal("move", append([]string{"deploy/web"}, move...)...)
		all = append(all, s.awaitVolume("files"))
		s.awaitMoreWrites(all[len(all)-1])
		// The old volume is the witness of all that was written before the stop.
		before, after := s.logOf(all[len(all)-2]), s.logOf(all[len(all)-1])
		if len(after) <= len(before) || !slices.Equal(after[:len(before)], before) {
			t.Fatalf("after the move %q the log is %q, want it to go on from %q", move, after, before)
		}
	}
	s.ordinal("undo", "deploy/web")
	if now := s.awaitVolume("files"); now != all[2] {
		t.Fatalf("the undo has left the claim on %v, want %v", now, all[2])
	}
	s.awaitMoreWrites(all[2])
	stop()

	for _, v := range all {
		if empty := s.storedLines("volumes", v.id, "data", "found-empty"); !slices.Equal(empty, firstPod) {
			t.Errorf("the pods %q have found volume %s empty, want only the very first, %q", empty, v.id, firstPod)
		}
	}
	if ids := s.volumeIDs(); len(ids) != 1 {
		t.Errorf("the namespace's claims have the volumes %q, want one", ids)
	}
	s.delete("volumesnapshot/files-safe") // it would keep its volume from expiring
	must(t, churn.Apply(t.Context()))
	if owner := s.claim("files").Labels["app.kubernetes.io/managed-by"]; owner != "Helm" {
		t.Errorf("the claim is managed by %q, want Helm", owner)
	}
}

func (s *scene) logOf(v volume) []string { return s.storedLines("volumes", v.id, "data", "log") }

// startDeployment runs the Deployment web on n2. Its pods keep together, since their claim is for one node at a time.
func (s *scene) startDeployment() rig.Churn {
	s.t.Helper()
	labels, spec := map[string]string{"app": "web"}, newWriter("", "", "files").Spec
	selector := &metav1.LabelSelector{MatchLabels: labels}
	spec.NodeSelector, spec.Containers[0].Command[2] = nil, noteEmptyDisk+writeLog
	prefer(&spec, "n2")
	spec.Affinity.PodAffinity = &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: corev1.LabelHostname}},
	}
	churn := rig.Churn{
		API: api, Claim: newClaim("files", s.driver.name()), Replicas: []int32{2, 1}, ApplyEvery: time.Second, ScaleEvery: 3 * time.Second,
		Deployment: &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"},
			Spec:       appsv1.DeploymentSpec{Selector: selector, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec}},
		},
	}
	churn.Claim.Namespace, churn.Claim.Labels = s.namespace, map[string]string{"app.kubernetes.io/managed-by": "Helm"}
	must(s.t, churn.Apply(s.t.Context()))
	s.create(churn.Deployment)
	var pods []corev1.Pod
	eventually(s.t, "the Deployment has a pod", func() error { pods = s.pods(); return rig.Is("pods", len(pods), 1) })
	s.awaitWriting(pods[0].Name, "files")
	return churn
}
