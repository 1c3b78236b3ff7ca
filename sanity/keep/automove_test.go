//go:build api

package keep

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

func (s *scene) swaps() []v1alpha1.VolumeSwap {
	var swaps v1alpha1.VolumeSwapList
	rig.OK(s.t, s.API.List(s.t.Context(), &swaps, client.InNamespace(s.Namespace)))
	return swaps.Items
}

// strand drains the member's node, which is the only one in its zone.
func (s *scene) strand() {
	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	s.remove("db-0", &corev1.Pod{})
}

func strandedMemberMoves(s *scene) {
	set := s.Run(s.set(1, "auto-move", "true"))
	zone := s.Volume("data-db-0").Zone

	// First it also asks for more than any node has, so that a move would not help.
	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	s.Change(set, func() {
		set.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1M")}
	})
	rig.Eventually(s.t, func() error {
		var events corev1.EventList
		err := s.API.List(s.t.Context(), &events, client.InNamespace(s.Namespace), client.MatchingFields{"reason": "FailedScheduling"})
		return errors.Join(err, rig.Is("Pending", len(events.Items) > 0, true))
	})
	rig.OK(s.t, rig.Is("swaps", len(s.swaps()), 0))

	s.Change(set, func() { set.Spec.Template.Spec.Containers[0].Resources.Requests = nil })
	s.remove("db-0", &corev1.Pod{})
	s.awaitEvent(s.Namespace, "db", "AutoMove", "moves it with its data")
	s.AwaitReady("db-0")
	_, pv := s.Bound("data-db-0")
	s.hasAllWrites(0, pv)
	rig.OK(s.t, errors.Join(rig.Is("in its old zone", s.Volume("data-db-0").Zone == zone, false), rig.Is("swaps", len(s.swaps()), 1)))
}

func failedMoveIsNotRepeated(s *scene) {
	s.Run(s.set(1, "auto-move", "true"))
	_, before := s.Bound("data-db-0")
	s.strand()
	s.awaitEvent(s.Namespace, "db", "AutoMove", "has tried to move it once")
	swaps := s.swaps()
	_, after := s.Bound("data-db-0")
	rig.OK(s.t, errors.Join(rig.Is("swaps", len(swaps), 1), rig.Is("reason", swaps[0].Outcome().Reason, "Driver"), rig.Is("the PV", after.Name, before.Name)))
}
