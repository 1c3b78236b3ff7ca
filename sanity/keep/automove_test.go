//go:build api

package keep

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func (s *scene) swaps() []v1alpha1.VolumeSwap {
	var swaps v1alpha1.VolumeSwapList
	rig.OK(s.t, s.API.List(s.t.Context(), &swaps, client.InNamespace(s.Namespace)))
	return swaps.Items
}

// strand drains the member's node, which is the only one in its zone.
func (s *scene) strand() {
	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	s.DeletePod("db-0")
}

// awaitLooks returns once auto-move has said text five times, so it has looked that often. It fails at a second swap.
func (s *scene) awaitLooks(text string) {
	s.t.Helper()
	fakenode.Eventually(s.t, func() error {
		rig.OK(s.t, rig.Is("more than one swap", len(s.swaps()) > 1, false))
		var events corev1.EventList
		rig.OK(s.t, s.API.List(s.t.Context(), &events, client.InNamespace(s.Namespace), client.MatchingFields{"reason": "AutoMove"}))
		return rig.Is("said five times", slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, text) && e.Count >= 5 }), true)
	})
}

func strandedMemberMoves(s *scene) {
	s.Run(s.set(1, "auto-move", "true"))
	zone := s.Volume("data-db-0").Zone
	s.strand()
	s.awaitMove(zone)
}

func (s *scene) awaitMove(from string) {
	s.t.Helper()
	s.awaitEvent(s.Namespace, "db", "AutoMove", "moves it with its data")
	s.AwaitReady("db-0")
	_, pv := s.Bound("data-db-0")
	s.hasAllWrites(0, pv)
	rig.OK(s.t, errors.Join(rig.Is("in its old zone", s.Volume("data-db-0").Zone == from, false), rig.Is("swaps", len(s.swaps()), 1)))
}

// otherPendingPodsStay has two members that a move could be made for, and that it would not help.
// A third, which is stranded last and cannot be moved, shows by its Events that auto-move has looked at all of them.
func otherPendingPodsStay(s *scene) {
	set := s.set(3, "auto-move", "true")
	set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	s.Run(set)
	s.Change(set, func() {
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		set.Spec.Template.Spec.SchedulerName = "gke.io/optimize-utilization-scheduler" // known, but not run here: the test is the scheduler
	})
	rig.Eventually(s.t, func() error {
		return errors.Join(s.Get("db", set), rig.Is("generation", set.Status.ObservedGeneration, set.Generation))
	})
	claim, _ := s.Bound("data-db-2")
	s.Change(claim, func() { claim.Finalizers = append(claim.Finalizers, "example.com/mine") })
	s.Cordon(s.Node("a"))
	s.Cordon(s.Node("c"))

	const zone = "2 node(s) didn't match PersistentVolume's node affinity"
	for ordinal, message := range []string{
		"3 node(s) didn't have free ports for the requested pod ports",          // its node is drained too, but no other would take it
		"1 node(s) didn't have free ports for the requested pod ports, " + zone, // its own node reaches its volume, and has room
		"1 node(s) were unschedulable, " + zone,
	} {
		pod := &corev1.Pod{}
		s.DeletePod(fmt.Sprint("db-", ordinal))
		rig.Eventually(s.t, func() error {
			if err := s.Get(fmt.Sprint("db-", ordinal), pod); err != nil {
				return err
			}
			pod.Status.Conditions = []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message, LastTransitionTime: metav1.Now(),
			}}
			return s.API.Status().Update(s.t.Context(), pod)
		})
	}
	rig.Eventually(s.t, func() error {
		rig.OK(s.t, rig.Is("swaps", len(s.swaps()), 0))
		return s.hasEvent(s.Namespace, "db", "AutoMove", "db-2 is stranded, and cannot be moved")
	})
	rig.OK(s.t, rig.Is("swaps", len(s.swaps()), 0))
}

// spreadMemberMoves has a member in each zone, so the scheduler would put a moved one nowhere until there is a fourth.
func spreadMemberMoves(s *scene) {
	set := s.set(3, "auto-move", "true")
	set.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: set.Spec.Selector,
	}}
	s.Run(set)
	zone := s.Volume("data-db-0").Zone
	s.strand()
	s.awaitEvent(s.Namespace, "db", "AutoMove", "topology spread constraint")
	rig.OK(s.t, rig.Is("swaps", len(s.swaps()), 0))
	s.AddNode("d", "d")
	s.awaitMove(zone)
	rig.OK(s.t, rig.Is("its zone", s.Volume("data-db-0").Zone, "d"))
}

// attractedMemberStays has a member that must run beside another, which stays in the cordoned zone.
func attractedMemberStays(s *scene) {
	set := s.set(2, "auto-move", "true")
	set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelTopologyZone, LabelSelector: set.Spec.Selector}},
	}}
	s.Run(set)
	s.strand()
	s.awaitLooks("the pod's affinity wants a pod")
	rig.OK(s.t, rig.Is("swaps", len(s.swaps()), 0))
}

// failedMoveIsTriedAgain has a driver that refuses every move, so auto-move uses up its tries.
func failedMoveIsTriedAgain(s *scene) {
	s.Run(s.set(1, "auto-move", "true"))
	_, before := s.Bound("data-db-0")
	s.strand()
	s.awaitEvent(s.Namespace, "db", "AutoMove", "auto-move tries again at")
	fakenode.Eventually(s.t, func() error { return s.hasEvent(s.Namespace, "db", "AutoMove", "has given up after 5 tries") })
	swaps := s.swaps()
	_, after := s.Bound("data-db-0")
	rig.OK(s.t, errors.Join(rig.Is("swaps", len(swaps), 5), rig.Is("the PV", after.Name, before.Name)))
	for i, swap := range swaps {
		rig.OK(s.t, errors.Join(rig.Is("reason", swap.Outcome().Reason, "Driver"), rig.Is("prepareDeadline", swap.Spec.PrepareDeadline, "24h")))
		if i > 0 {
			waited := swap.CreationTimestamp.Sub(swaps[i-1].CreationTimestamp.Time)
			rig.OK(s.t, rig.Is(fmt.Sprint("a doubled wait before ", swap.Name), waited >= time.Second<<(i-1), true))
		}
	}

	// The way to try again that its Event gives.
	last := swaps[len(swaps)-1]
	s.remove(last.Name, &v1alpha1.VolumeSwap{})
	rig.Eventually(s.t, func() error {
		again := s.swaps()
		return rig.Is("one more try", len(again) == len(swaps) && again[len(again)-1].UID != last.UID, true)
	})
}
