//go:build api && full

package swap

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// runUntilUnscheduled runs a move to Start, and returns the new pod, which no node may take.
func (s *scene) runUntilUnscheduled(move *v1alpha1.VolumeSwap) *corev1.Pod {
	s.t.Helper()
	s.Freeze(move, s.at(place{v1alpha1.StepSwitch, 0}))
	s.CordonZones()
	s.Thaw()
	s.awaitMessage(move, "cannot be scheduled")
	var pods corev1.PodList
	s.List(&pods, client.MatchingFields{"spec.nodeName": ""})
	rig.OK(s.t, rig.Is("pods with no node", len(pods.Items), 1))
	return &pods.Items[0]
}

// misplace does what a scheduler does that still knows the old claim.
func (s *scene) misplace(pod *corev1.Pod, oldNode string) {
	s.t.Helper()
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Target:     corev1.ObjectReference{Kind: "Node", Name: oldNode},
	}
	rig.OK(s.t, s.API.SubResource("binding").Create(s.t.Context(), pod, binding))
	s.UncordonZones()
}

func TestPodThatIsSentToItsOldZoneIsReplaced(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	oldNode := s.AwaitReady("db-0").Spec.NodeName
	move, _ := s.NewMove(0)
	s.misplace(s.runUntilUnscheduled(move), oldNode)
	s.AwaitSuccess(move)
	s.WantEveryWrite("data-db-0")
}

func TestMisplacedPodStaysWhileItOwnsItsClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.RunWeb()
	oldNode, move := s.AwaitUser(files).Spec.NodeName, s.moveWeb()
	pod := s.runUntilUnscheduled(move)
	claim, _ := s.Bound(files)
	s.Change(claim, func() {
		claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	})
	s.misplace(pod, oldNode)
	s.awaitMessage(move, "to stop owning claim "+files)

	s.Change(claim, func() { claim.OwnerReferences = nil })
	s.AwaitSuccess(move)
	s.WantServedWithEveryWrite(files)
}

func TestMisplacedPodOfAnotherOwnerStays(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	oldNode := s.AwaitReady("db-0").Spec.NodeName
	move, _ := s.NewMove(0)
	pod := s.runUntilUnscheduled(move)
	other := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "other"}}
	s.Create(other)
	s.Change(pod, func() {
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(other, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	})
	s.misplace(pod, oldNode)
	s.awaitMessage(move, "does not belong to")
	now := &corev1.Pod{}
	rig.OK(t, s.Get(pod.Name, now))
	rig.OK(t, rig.Is("whether the pod is untouched", now.UID == pod.UID && now.DeletionTimestamp == nil, true))
}
