//go:build api && full

package browse

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestPodReadsAsTheMemberAndIsAdmittedWhereRestricted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		member     *corev1.PodSecurityContext
		restricted bool
		want       string
	}{
		"a member with a user": {&corev1.PodSecurityContext{RunAsUser: new(int64(999)), FSGroup: new(int64(70))}, true, "999 [70] []"},
		"root":                 {nil, false, "0 [] [DAC_OVERRIDE]"},
		"root is not admitted": {nil, true, "65532 [] []"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, fakenode.Driver{})
			s.DB.Spec.Template.Spec.SecurityContext = c.member
			pv := s.keepByScalingDown()
			s.enforce(map[bool]string{true: "restricted", false: "baseline"}[c.restricted])
			pod := s.start("db-0", fromVolume(pv.Name)).Pod
			own := pod.Spec.SecurityContext
			got := fmt.Sprint(*own.RunAsUser, " ", own.SupplementalGroups, " ", pod.Spec.Containers[0].SecurityContext.Capabilities.Add)
			rig.OK(t, errors.Join(
				rig.Is("its user, groups and capabilities", got, c.want), rig.Is("its fsGroup", own.FSGroup, nil),
				rig.Is("whether it has a token", *pod.Spec.AutomountServiceAccountToken, false),
				rig.Is("the member's label", pod.Labels["app"], ""), rig.Is("a mesh's label", pod.Labels["sidecar.istio.io/inject"], "false")))
		})
	}
}

// enforce returns once admission refuses a pod that the level forbids.
func (s *scene) enforce(level string) {
	s.t.Helper()
	s.changeNamespace(func(n *corev1.Namespace) { n.Labels["pod-security.kubernetes.io/enforce"] = level })
	eventually(s.t, func() error {
		pod := &corev1.Pod{ObjectMeta: s.Meta("trial"), Spec: corev1.PodSpec{HostPID: true, Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
		return rig.Is("whether it is refused", s.API.Create(s.t.Context(), pod, client.DryRunAll) != nil, true)
	})
}

// It is not parallel, since the tools image is the whole cluster's.
func TestTenantGetsTheToolsImageWithoutReadingItsPolicy(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	o := fromVolume(s.keepByScalingDown().Name)
	o.Image = ""
	s.create("db-0", o).failsWith("with --image")
	product.InstallTools(t, shared.Cluster)
	rig.OK(t, rig.Is("the image", s.start("db-0", o).Pod.Spec.Containers[0].Image, "tools.example/mover:test"))
}

func TestPodThatCannotStartEndsWithItsCause(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	pv := s.keepByScalingDown()
	before := s.volumeIDs()
	var nodes corev1.NodeList
	rig.OK(t, s.API.List(t.Context(), &nodes, client.MatchingLabels(s.DB.Spec.Template.Spec.NodeSelector)))
	for _, node := range nodes.Items {
		full := node.DeepCopy()
		full.Status.Allocatable[corev1.ResourceMemory] = resource.MustParse("1Mi")
		rig.OK(t, s.API.Status().Patch(t.Context(), full, client.MergeFrom(&node)))
	}
	o := fromVolume(pv.Name)
	o.Patience = 20 * time.Second
	s.create("db-0", o).failsWith("Insufficient memory")
	s.awaitTidy(before)
}

func TestRenewedBrowseOutlivesItsLease(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	o := fromVolume(s.keepByScalingDown().Name)
	o.Lease = 12 * time.Second
	v, renewals := s.start("db-0", o), map[string]bool{}
	eventually(t, func() error {
		pod := &corev1.Pod{}
		rig.OK(t, errors.Join(s.Get(v.Pod.Name, pod), rig.Is("its deletion", pod.DeletionTimestamp, nil)))
		renewals[pod.Annotations[v1alpha1.BrowseRenewedAnnotation]] = true
		return rig.Is("whether a lease and a half have passed", len(renewals) > 9, true)
	})
}
