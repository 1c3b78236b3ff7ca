//go:build api

package api

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

func (s *scene) snapshot(set *appsv1.StatefulSet, ordinal int, sourceID, class string) {
	s.t.Helper()
	snapshot, content := rig.Snapshot(s.driver, "safe", set, "data", ordinal, time.Now())
	ready, handle := snapshot.Status, content.Status
	s.create(snapshot)
	content.Spec.VolumeSnapshotRef.UID, content.Spec.Source.VolumeHandle, content.Spec.VolumeSnapshotClassName = snapshot.UID, &sourceID, &class
	s.create(content)
	s.changeStatus(content, func() { content.Status = handle })
	s.changeStatus(snapshot, func() { snapshot.Status = ready })
}

func firstChoice(proxy *rig.Proxy) string {
	return fmt.Sprint(proxy.Driver.LastCreate().GetAccessibilityRequirements().GetPreferred()[0].GetSegments())
}

func TestRestoreUnderTheShippedRole(t *testing.T) {
	cluster := ownCluster(t, testcluster.Options{})
	rig.OK(t, install(cluster))
	rig.OK(t, cluster.InstallSnapshotCRDs())
	initial := policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "safe"}

	t.Run("a zonal snapshot goes to its source's zone", func(t *testing.T) {
		s := newScene(t, cluster)
		s.controller()
		s.node("a")
		s.node("b")
		source := rig.PV(s.name("source"), s.driver, "older-than-the-proxy", nil, corev1.ReadWriteOnce)
		source.Spec.NodeAffinity = rig.Affinity("b")
		set := rig.Set(s.namespace, "db", initial, "data")
		claim := rig.ClaimOf(set, "data", 0)
		s.create(source, set, claim, &snapshotv1.VolumeSnapshotClass{
			ObjectMeta: metav1.ObjectMeta{Name: "zonal", Annotations: map[string]string{v1alpha1.SnapshotReachAnnotation: "zone"}},
			Driver:     s.driver, DeletionPolicy: snapshotv1.VolumeSnapshotContentDelete,
		})
		s.snapshot(set, 0, "older-than-the-proxy", "zonal")
		s.awaitRecord(source.Name, "Created in b: Found")

		proxy := s.provisioner()
		rig.OK(t, proxy.Create(rig.Request(claim, "a")))
		rig.OK(t, rig.Is("zone", firstChoice(proxy), "map["+rig.ZoneKey+":b]"))
		s.awaitEvent(claim, "Restoring", "safe-data-db-0")
		s.awaitEvent(claim, "Placed", "goes to b", "snapshot-reach")
	})

	t.Run("a claim that the bare driver was asked for gets no source", func(t *testing.T) {
		s := newScene(t, cluster)
		set := rig.Set(s.namespace, "db", initial, "data")
		tried, fresh := rig.ClaimOf(set, "data", 0), rig.ClaimOf(set, "data", 1)
		s.create(set, tried, fresh)
		for i, claim := range []*corev1.PersistentVolumeClaim{tried, fresh} {
			s.snapshot(set, i, "any", "any")
			s.create(&corev1.Event{
				ObjectMeta:     metav1.ObjectMeta{Namespace: s.namespace, Name: claim.Name},
				InvolvedObject: *rig.PV("", "", "", claim).Spec.ClaimRef,
				Reason:         "Provisioning", FirstTimestamp: metav1.NewTime(time.Now().Add([]time.Duration{-time.Hour, time.Hour}[i])),
			})
		}
		proxy := s.provisioner()
		rig.Fails(t, proxy.Create(rig.Request(tried)), codes.FailedPrecondition, "may exist and be empty")
		rig.OK(t, proxy.Create(rig.Request(fresh)))
	})
}

func TestClaimOfADeletedSetWaitsForItsReturn(t *testing.T) {
	cluster := ownCluster(t, testcluster.Options{ControllerManager: true})
	rig.OK(t, errors.Join(install(cluster), cluster.InstallSnapshotCRDs()))
	s := newScene(t, cluster)
	s.create(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "any"}, Provisioner: s.driver})
	newSet := func() *appsv1.StatefulSet {
		return rig.Set(s.namespace, "db", policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "safe"}, "data")
	}
	set := newSet()
	set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = new("any")
	set.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "cache-0", VolumeSource: corev1.VolumeSource{
		Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: set.Spec.VolumeClaimTemplates[0].Spec}},
	}}}
	byHand := rig.Claim(s.namespace, "data-other-0")
	byHand.Spec.StorageClassName = new("any")
	s.create(set, byHand)
	s.snapshot(set, 0, "any", "any")
	// The controller manager has then written to each claim, whoever made it.
	handedOver := func(name string) *csi.CreateVolumeRequest {
		claim := &corev1.PersistentVolumeClaim{}
		rig.Eventually(t, func() error {
			err := s.api.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, claim)
			return errors.Join(err, rig.Is("provisioner of "+name, claim.Annotations[volume.AnnStorageProvisioner], s.driver))
		})
		return rig.Request(claim)
	}
	ofSet := handedOver("data-db-0")
	rig.OK(t, s.api.Delete(t.Context(), set, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	rig.Eventually(t, func() error {
		return rig.Is("the set is gone", apierrors.IsNotFound(s.api.Get(t.Context(), client.ObjectKeyFromObject(set), set)), true)
	})

	proxy := s.provisioner()
	rig.Fails(t, proxy.Create(ofSet), codes.FailedPrecondition, "is gone; apply it again")
	rig.OK(t, proxy.Create(handedOver(byHand.Name)))
	rig.OK(t, proxy.Create(handedOver("db-0-cache-0")))
	s.create(newSet())
	rig.OK(t, proxy.Create(ofSet))
	rig.OK(t, rig.Is("restored", proxy.Driver.LastCreate().GetVolumeContentSource().GetSnapshot() != nil, true))
}

func TestZoneKeySteersWhereTheDriversIsUnclear(t *testing.T) {
	s := newScene(t, shared)
	set := rig.Set(s.namespace, "db", policy.Annotations{v1alpha1.ZonesAnnotation: "east"}, "data")
	claim := rig.ClaimOf(set, "data", 0)
	s.create(set, claim)
	request := rig.Request(claim, "unused")
	request.AccessibilityRequirements = &csi.TopologyRequirement{}
	for _, site := range []string{"west", "east"} {
		labels := map[string]string{"site": site, "rack": "1"}
		s.create(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.name(site), Labels: labels}})
		request.AccessibilityRequirements.Requisite = append(request.AccessibilityRequirements.Requisite, &csi.Topology{Segments: labels})
	}
	proxy := s.provisioner()
	rig.Fails(t, proxy.Create(request), codes.FailedPrecondition)
	s.awaitEvent(claim, "CreateRefused", "--zone-key")
	proxy.Restart("--zone-key=site")
	rig.OK(t, proxy.Create(request))
	rig.OK(t, rig.Is("first choice", firstChoice(proxy), "map[rack:1 site:east]"))
}
