//go:build api && full

package swap

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/volumes"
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
		err := startsWith(volume, s.Acknowledged(claim))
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
			if note := rig.Must(kept.Read(&pv))(s.t); note != nil && pv.Spec.StorageClassName == s.Namespace && (note.Swap != nil || note.Kept() == (pv.Status.Phase == corev1.VolumeBound)) {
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
			move, _ := s.newMove(0)
			s.freeze(move, s.at(p))
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
			s.delete(namespace)
			s.awaitTerminating("db-0")
			s.thaw()
			s.awaitGone(s.Namespace, namespace)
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
				s.set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: whenDeleted}
				move, _ := s.run().newMove(0)
				s.freeze(move, s.at(p))
				s.delete(s.set)
				s.awaitTerminating("db-0")
				s.thaw()
				s.awaitFailure(move, "StatefulSet")
				s.awaitGone("db-0", &corev1.Pod{})
				s.wantNoSwapOnPVs()
				s.wantCopy("data-db-0")
				if whenDeleted == "Retain" {
					s.set.ResourceVersion = ""
					s.run().wantEveryWrite("data-db-0")
				}
			})
		}
	}
}

func TestSwitchGoesOnWhenOldPVIsDeleted(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	_, old := s.Bound("data-db-0")
	move, _ := s.newMove(0)
	s.freeze(move, claimIsCreatedAgain)
	s.delete(old)
	s.thaw()
	s.awaitSuccess(move)
	s.wantEveryWrite("data-db-0")
}
