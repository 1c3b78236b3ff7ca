//go:build api

package keep

import (
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

func (s *scene) answers(pv *corev1.PersistentVolume, want string) {
	s.t.Helper()
	if got := s.purge(pv); !strings.Contains(got, want) {
		s.t.Fatalf("purge was answered %q, want %q", got, want)
	}
}

func policyComesBack(s *scene) {
	set := s.Run(s.set(1, "keep-for", "three days"))
	pv := s.protected(1)[0]
	s.awaitEvent(s.Namespace, "data-db-0", "BadAnnotation", "counts as 168h")
	s.answers(pv, "PurgeRefused: it belongs to claim")
	s.Change(set, func() { set.Annotations = nil })
	rig.Eventually(s.t, func() error {
		_, pv := s.Bound("data-db-0")
		return errors.Join(rig.Is("policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimDelete), rig.Is("note", s.note(pv.Name), nil))
	})
}

func expiryAppliesPolicy(s *scene) {
	set := s.Run(s.set(2))
	_, retained := s.Bound("data-db-1")
	s.Change(retained, func() { retained.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain })
	s.annotate("db", set, v1alpha1.KeepForAnnotation, "1s")
	deleted := s.protected(2)[0]
	s.removeSet()
	s.awaitState(deleted.Name, v1alpha1.Deleted)
	s.awaitState(retained.Name, v1alpha1.LeftBehind)
	rig.OK(s.t, errors.Join(rig.Is("the Delete disk exists", s.exists(deleted), false), rig.Is("the Retain disk exists", s.exists(retained), true)))

	s.answers(retained, "Purged")
	s.awaitState(retained.Name, v1alpha1.Deleted)
	rig.OK(s.t, rig.Is("the purged disk exists", s.exists(retained), false))
}

func sharedDataStays(s *scene) {
	s.Run(s.set(1, "keep-for", "1s"))
	pv := s.protected(1)[0]
	twin := rig.PV(s.Namespace+"-twin", s.Driver, pv.Spec.CSI.VolumeHandle, nil, corev1.ReadOnlyMany)
	s.Create(twin)
	s.removeSet()
	s.awaitEvent("default", pv.Name, "ExpiryBlocked", twin.Name)
	s.answers(pv, "has the same volume")

	s.remove(s.Namespace, &storagev1.StorageClass{})
	s.Create(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}, Provisioner: s.Driver, Parameters: map[string]string{"subDir": "${pvc.metadata.name}"}})
	s.remove(twin.Name, twin)
	s.awaitEvent("default", pv.Name, "ExpiryBlocked", "shares its folder")
	s.answers(pv, "shares its folder")
	rig.OK(s.t, rig.Is("the disk exists", s.exists(pv), true))
}

func deletedPVIsLeftBehind(s *scene) {
	s.Run(s.set(1, "keep-for", "1h"))
	pv := s.protected(1)[0]
	s.remove(pv.Name, pv)
	s.removeSet()
	s.awaitState(pv.Name, v1alpha1.LeftBehind)
	rig.OK(s.t, rig.Is("the disk exists", s.exists(pv), true))
}
