//go:build api

package keep

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// These worlds have no proxy to refuse a recreated claim's CreateVolume, so they hold the provisioner instead.

func setComesBack(from string) func(*scene) {
	return func(s *scene) {
		annotations := []string{"reuse", "true"}
		switch from {
		case retention.FromSet:
			annotations = append(annotations, "keep-for", "1h")
		case retention.FromNamespace:
			s.annotate(s.Namespace, &corev1.Namespace{}, v1alpha1.KeepForAnnotation, "1h")
		case retention.FromClass:
			s.annotate(s.Namespace, &storagev1.StorageClass{}, v1alpha1.KeepForAnnotation, "1h")
		}
		s.Run(s.set(2, annotations...))
		pvs := s.protected(2)
		s.removeSet()
		for _, pv := range pvs {
			s.awaitState(pv.Name, v1alpha1.Kept)
		}
		s.Hold(fakenode.Provisioning)
		s.Run(s.set(2, annotations...))
		for ordinal, pv := range pvs {
			s.hasAllWrites(ordinal, pv)
			s.awaitState(pv.Name, v1alpha1.Created)
		}
		s.protected(2)
	}
}

func claimComesBack(s *scene) {
	s.Run(s.set(2, "keep-for", "1h", "reuse", "true"))
	pv := s.protected(2)[1]
	s.Hold(fakenode.Provisioning)
	s.remove("data-db-1", &corev1.PersistentVolumeClaim{})
	s.remove("db-1", &corev1.Pod{})
	s.awaitEvent(s.Namespace, "data-db-1", "Reused", pv.Name)
	s.hasAllWrites(1, pv)
}

func staticVolumesComeBack(s *scene) {
	create := func() {
		set := s.set(2, "keep-for", "1h", "reuse", "true")
		spec := &set.Spec.VolumeClaimTemplates[0].Spec
		spec.StorageClassName, spec.AccessModes = new(""), []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
		s.Run(set)
	}
	for ordinal := range 2 {
		name := fmt.Sprint(s.Namespace, "-static-", ordinal)
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint("data-db-", ordinal)}}
		s.AddVolume(fakenode.Disk{ID: name})
		s.Create(rig.PV(name, s.Driver, name, claim, corev1.ReadWriteMany))
	}
	create()
	pvs := s.protected(2)
	s.removeSet()
	create()
	for ordinal, pv := range pvs {
		s.hasAllWrites(ordinal, pv)
	}
}

func newNamespaceNeedsAllowing(s *scene) {
	s.Run(s.set(1, "keep-for", "1h", "reuse", "true"))
	pv := s.protected(1)[0]
	s.remove(s.Namespace, &corev1.Namespace{})
	s.awaitState(pv.Name, v1alpha1.Kept)
	rig.Eventually(s.t, func() error {
		return rig.Is("gone", apierrors.IsNotFound(s.Get(s.Namespace, &corev1.Namespace{})), true)
	})

	s.Hold(fakenode.Provisioning)
	s.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, s.set(1, "keep-for", "1h", "reuse", "true"))
	s.awaitEvent(s.Namespace, "data-db-0", "ReuseRefused", "kubectl annotate --overwrite volumerecord "+pv.Name+" csi-ordinal.io/allow-namespace="+s.Namespace)
	s.annotate(pv.Name, s.awaitState(pv.Name, v1alpha1.Kept), v1alpha1.AllowNamespaceAnnotation, s.Namespace)
	s.hasAllWrites(0, pv)
	rig.OK(s.t, rig.Is("the permission, once used", s.awaitState(pv.Name, v1alpha1.Created).Annotations[v1alpha1.AllowNamespaceAnnotation], ""))
}

func importedVolumeIsNotGivenBack(s *scene) {
	pv := s.keptOne()
	twin := rig.Twin(pv)
	claim := rig.ClaimFor(twin, s.Namespace, "imported")
	s.Create(twin, claim)
	s.Bound(claim.Name)
	s.awaitState(twin.Name, v1alpha1.Created)

	s.Hold(fakenode.Provisioning)
	s.Create(s.set(1, "keep-for", "1h", "reuse", "true"))
	s.awaitEvent(s.Namespace, "data-db-0", "ReuseRefused", twin.Name)
	s.remove(claim.Name, claim)
	s.hasAllWrites(0, pv)
}

func smallVolumeWaits(s *scene) {
	s.Run(s.set(2, "keep-for", "1h", "reuse", "true"))
	pvs := s.protected(2)
	s.removeSet()
	s.Hold(fakenode.Provisioning)
	larger := s.set(2, "keep-for", "1h", "reuse", "true")
	larger.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Ti")
	s.Create(larger)
	s.awaitEvent(s.Namespace, "data-db-0", "ReuseRefused",
		"asks for 1Ti; run: kubectl delete -n "+s.Namespace+" --cascade=orphan statefulset/db pvc/data-db-0 pod/db-0; then, within 30m, create the set again")

	// Their time runs out while db-0 waits with its claim, and db-1 behind it with none.
	for ordinal, pv := range pvs {
		s.runOut(pv)
		s.staysFor(pv, fmt.Sprintf("member %s/db-%d is to get it back", s.Namespace, ordinal))
	}

	// The Event's remedy begins with deleting the set, and then nothing waits for them.
	s.remove("db", larger)
	for _, pv := range pvs {
		s.getsItsTimeAgain(pv)
	}
	s.runOut(pvs[1])
	s.awaitState(pvs[1].Name, v1alpha1.Deleted)
}

// lostOfferIsWithdrawn is what happens on an unwrapped driver when the provisioner is the quicker.
func lostOfferIsWithdrawn(s *scene) {
	s.Run(s.set(1, "keep-for", "1h"))
	pv := s.protected(1)[0]
	s.removeSet()
	s.awaitState(pv.Name, v1alpha1.Kept)
	s.Run(s.set(1, "keep-for", "1h"))
	claim, _ := s.Bound("data-db-0")
	s.Change(pv, func() { rig.Must(retention.Read(pv))(s.t).Offer(pv, claim) })
	rig.Eventually(s.t, func() error {
		now := &corev1.PersistentVolume{}
		rig.OK(s.t, s.Get(pv.Name, now))
		return rig.Is("its claimRef", retention.ClaimOf(now.Spec.ClaimRef), retention.Tombstone(pv, "csi-ordinal"))
	})
}

// smallVolumeComesBack follows the Event just before the volumes' time is up, on a set whose claims go with it.
func smallVolumeComesBack(s *scene) {
	s.Run(s.set(2, "keep-for", "1h", "reuse", "true"))
	pvs := s.protected(2)
	s.removeSet()
	s.Hold(fakenode.Provisioning)
	larger := s.set(2, "reuse", "true")
	larger.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: appsv1.DeletePersistentVolumeClaimRetentionPolicyType}
	fitting := larger.DeepCopy()
	larger.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Ti")
	for _, pv := range pvs {
		s.leave(pv, 10*time.Minute)
		rig.Eventually(s.t, func() error {
			return rig.Is("its record has the short time", time.Until(s.awaitState(pv.Name, v1alpha1.Kept).Status.KeptUntil.Time) <= 10*time.Minute, true)
		})
	}
	s.Create(larger)
	remedy := "delete -n " + s.Namespace + " --cascade=orphan statefulset/db pvc/data-db-0 pod/db-0"
	s.awaitEvent(s.Namespace, "data-db-0", "ReuseRefused", remedy)
	for _, pv := range pvs {
		rig.Eventually(s.t, func() error { return rig.Is("wanted", s.note(pv.Name).Wanted, true) })
	}

	rig.Must(s.cluster.Kubectl(strings.Fields(remedy)...))(s.t)
	for _, pv := range pvs {
		s.getsItsTimeAgain(pv)
	}
	s.Create(fitting)
	for ordinal, pv := range pvs {
		s.hasAllWrites(ordinal, pv)
	}
}
