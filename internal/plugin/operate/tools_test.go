//go:build api

package operate_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// This test is not parallel, since the other tests expect no tools.
func TestWithTheToolsImage(t *testing.T) {
	product.InstallTools(t, shared)
	var cases sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"undo brings back class and size":    undoesCopy,
		"a trial mount that works is silent": mountsOnTrial,
		"a quota of pods only warns":         func(t *testing.T) { warnsOfNoTrial(t, scene.limitPods, "raise the quota") },
		"an admission rule only warns":       func(t *testing.T) { warnsOfNoTrial(t, scene.denyMovers, "no movers here") },
	} {
		cases.Go(func() { t.Run(name, test) })
	}
	cases.Wait()
}

func undoesCopy(t *testing.T) {
	s := newScene(t, 1, "data", "wal")
	fast, original := s.AddClass("fast"), s.pv("data-db-0")
	s.ordinal("move", "db-0", "--yes", "--class=data="+fast, "--size=512Mi", "--size=wal=2Gi", "--verify=full", "--bandwidth-limit=50Mi/s").
		succeeds("by copy, since ", "every byte")
	same(t, "the limit", s.onlySwap().Spec.From.Data().BandwidthLimit, "50Mi")
	same(t, "the claims", []string{s.shape("data-db-0"), s.shape("wal-db-0")}, []string{fast + " 512Mi", s.Namespace + " 2Gi"})
	acknowledged := s.Acknowledged("data-db-0")
	copied := s.Volume("data-db-0").Writes
	same(t, "the writes", copied[:min(len(copied), len(acknowledged))], acknowledged)

	s.ordinal("undo", "db-0", "--yes").succeeds()
	same(t, "the PV", s.pv("data-db-0"), original)
	same(t, "the claims", []string{s.shape("data-db-0"), s.shape("wal-db-0")}, slices.Repeat([]string{s.Namespace + " 1Gi"}, 2))
}

const noTrial = "were not mounted on trial"

func mountsOnTrial(t *testing.T) {
	s := newScene(t, 1, "data")
	s.ordinal("move", "db-0", "--yes", "--empty").succeeds("!" + noTrial)
	same(t, "whether the mount was tried", s.onlySwap().Status.MountTried, true)
}

func warnsOfNoTrial(t *testing.T, block func(scene), why string) {
	s := newScene(t, 1, "data")
	block(s)
	probe := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "probe", Labels: map[string]string{v1alpha1.MoverLabel: "probe"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe", Resources: corev1.ResourceRequirements{Requests: oneByte}}}},
	}
	rig.Eventually(t, func() error {
		return rig.Is("whether a mover is turned down", s.API.Create(t.Context(), probe.DeepCopy(), client.DryRunAll) != nil, true)
	})
	original := s.pv("data-db-0")
	s.ordinal("move", "db-0", "--yes", "--empty").succeeds(noTrial, why)
	same(t, "whether the member has a new PV", s.pv("data-db-0") != original, true)
}

var oneByte = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1")}

// limitPods leaves no room for a pod that has requests. The member has none.
func (s scene) limitPods() {
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "full"}, Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}, Scopes: []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeNotBestEffort},
	}}
	s.Create(quota)
	s.kubectl("patch", "quota/full", "--subresource=status", "--type=merge", "-p", `{"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}}`)
}

func (s scene) denyMovers() {
	rig.OK(s.t, s.cluster.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    objectSelector: {matchExpressions: [{key: %[2]s, operator: Exists}]}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations: [{expression: "false", message: no movers here}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, s.Namespace, v1alpha1.MoverLabel)))
}
