//go:build api && full

package swap

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// midway is where the member is stopping, stopped, and at each write of Switch.
func midway(t *testing.T) []place {
	return append(placesOfMove(t, v1alpha1.StepSwitch), place{v1alpha1.StepPrepare, 2}, place{v1alpha1.StepStop, 2}, place{v1alpha1.StepCopy, 2})
}

// wantCopy checks that the backend has a volume with every write, whose PV will not delete it.
func (s *scene) wantCopy(claim string) {
	s.t.Helper()
	var pvs corev1.PersistentVolumeList
	rig.OK(s.t, s.API.List(s.t.Context(), &pvs))
	problems := []error{errors.New("no volume has every write")}
	for _, pv := range pvs.Items {
		volume, exists := s.Volumes()[volumes.Identity(&pv).ID]
		if !exists || (pv.Status.Phase != corev1.VolumeBound && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete) {
			continue
		}
		err := stage.StartsWith(volume, s.Acknowledged(claim))
		if err == nil {
			return
		}
		problems = append(problems, err)
	}
	s.t.Fatal(errors.Join(problems...))
}

// wantNoSwapOnPVs checks that each PV with a note is free of the swap, and is either bound or kept.
func (s *scene) wantNoSwapOnPVs() {
	s.t.Helper()
	eventually(s.t, func() error {
		var pvs corev1.PersistentVolumeList
		problems := []error{s.API.List(s.t.Context(), &pvs)}
		for _, pv := range pvs.Items {
			if pv.Spec.StorageClassName != s.Namespace {
				continue
			}
			if note := rig.Must(retention.Read(&pv))(s.t); note != nil && (note.Swap != nil || note.Kept() == (pv.Status.Phase == corev1.VolumeBound)) {
				problems = append(problems, fmt.Errorf("PV %s has the note %+v", pv.Name, note))
			}
		}
		return errors.Join(problems...)
	})
}

func TestDeletedNamespaceGoesAndLeavesTheData(t *testing.T) {
	t.Parallel()
	for _, p := range midway(t) {
		t.Run(p.String(), func(t *testing.T) {
			s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
			move, _ := s.NewMove(0)
			s.Freeze(move, s.at(p))
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
			s.Delete(namespace)
			if p.step == v1alpha1.StepPrepare {
				s.AwaitGone("db-0", &corev1.Pod{}) // it has no finalizer yet
			} else {
				s.awaitTerminating("db-0")
			}
			s.Thaw()
			s.AwaitGone(s.Namespace, namespace)
			s.wantNoSwapOnPVs()
			s.wantCopy("data-db-0")
		})
	}
}

func TestDeletedSetEndsSwapAndLeavesTheData(t *testing.T) {
	t.Parallel()
	for _, whenDeleted := range []appsv1.PersistentVolumeClaimRetentionPolicyType{"Retain", "Delete"} {
		for _, p := range []place{{v1alpha1.StepStop, 2}, {v1alpha1.StepCopy, 2}, {v1alpha1.StepSwitch, 4}, {v1alpha1.StepSwitch, last}} {
			t.Run(fmt.Sprint(whenDeleted, ",", p), func(t *testing.T) {
				s := newScene(t, fakenode.Driver{Immediate: true}, 1)
				s.DB.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: whenDeleted}
				move, _ := s.run().NewMove(0)
				s.Freeze(move, s.at(p))
				s.Delete(s.DB)
				s.awaitTerminating("db-0")
				s.Thaw()
				s.AwaitFailure(move, "StatefulSet")
				s.AwaitGone("db-0", &corev1.Pod{})
				s.wantNoSwapOnPVs()
				s.wantCopy("data-db-0")
				if whenDeleted == "Retain" {
					s.DB.ResourceVersion = ""
					s.run().WantEveryWrite("data-db-0")
				}
			})
		}
	}
}

func TestSwitchGoesOnWhenOldPVIsDeleted(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	_, old := s.Bound("data-db-0")
	move, _ := s.NewMove(0)
	s.Freeze(move, claimIsCreatedAgain)
	s.Delete(old)
	s.Thaw()
	s.AwaitSuccess(move)
	s.WantEveryWrite("data-db-0")
}

func TestCancelLeavesClaimOnItsVolumeThoughThatPVIsBeingDeleted(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	_, old := s.Bound("data-db-0")
	empty := s.NewSwap(fromEmpty, 0)
	s.Freeze(empty, claimIsDeleted)
	s.Delete(old)
	s.Delete(empty)
	s.Thaw()
	s.AwaitGone(empty.Name, empty)
	s.WantEveryWrite("data-db-0")
	_, pv := s.Bound("data-db-0")
	rig.OK(t, rig.Is("the PV", pv.UID, old.UID))
}

func TestSwapRemovedByForceWithNoClaimLeavesMemberDownAndBothVolumes(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	before := s.State()
	move, _ := s.NewMove(0)
	s.Freeze(move, claimIsCreatedAgain)
	s.CancelFrozen(move)
	s.Change(move, func() { move.Finalizers = nil })
	s.Thaw()
	eventually(t, func() error {
		var events corev1.EventList
		s.List(&events, client.MatchingFields{"involvedObject.name": "db-0", "reason": "SwapFailed"})
		return rig.Is("whether the pod has a warning", len(events.Items) > 0, true)
	})
	pod := &corev1.Pod{}
	rig.OK(t, errors.Join(s.Get("db-0", pod), rig.Is("the pod", pod.UID, before.Pods["db-0"]), rig.Is("its finalizers", len(pod.Finalizers), 1)))
	for _, name := range []string{before.PVs["data-db-0"].Name, move.Status.Claims[0].NewVolume.Name} {
		eventually(t, func() error {
			pv := &corev1.PersistentVolume{}
			rig.OK(t, s.Get(name, pv))
			note := rig.Must(retention.Read(pv))(t)
			return rig.Is("whether "+name+" is left behind", note != nil && note.LeftBehind, true)
		})
	}
	s.wantCopy("data-db-0")
}
