//go:build api && full

package swap

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestPodThatIsSentToItsOldZoneIsReplaced(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	oldNode := s.AwaitReady("db-0").Spec.NodeName
	move, _ := s.NewMove(0)
	s.Freeze(move, s.at(place{v1alpha1.StepSwitch, 0}))
	s.CordonZones()
	s.Thaw()
	s.awaitMessage(move, "cannot be scheduled")

	// This is what a scheduler does that still knows the old claim.
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "db-0"}}
	binding := &corev1.Binding{ObjectMeta: pod.ObjectMeta, Target: corev1.ObjectReference{Kind: "Node", Name: oldNode}}
	rig.OK(t, s.API.SubResource("binding").Create(t.Context(), pod, binding))
	s.UncordonZones()
	s.AwaitSuccess(move)
	s.WantEveryWrite("data-db-0")
}
