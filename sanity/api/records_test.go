//go:build api

package api

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestVolumesThatNoProxySawGetRecords(t *testing.T) {
	s := newScene(t, shared)
	set := rig.Set(s.namespace, "db", nil, "data")
	older := rig.PV(s.name("older"), s.driver, "vol-1", nil, corev1.ReadWriteOnce)
	older.Spec.NodeAffinity = rig.Affinity("a", "b")
	s.bind(rig.ClaimOf(set, "data", 0), older)
	s.controller()

	inTree := rig.PV(s.name("in-tree"), "", "", nil, corev1.ReadWriteOnce)
	inTree.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: s.name("vol-2")}}
	s.bind(rig.ClaimOf(set, "data", 1), inTree)
	// A claimRef by name alone is a reservation, and makes no member.
	reserved := rig.PV(s.name("reserved"), s.driver, "vol-3", rig.ClaimOf(set, "data", 0), corev1.ReadWriteOnce)
	s.create(reserved)
	s.awaitRecord(older.Name, "Created in a,b: Found")

	s.create(set)
	s.awaitRecord(older.Name, "Created db-0 in a,b: Found")
	s.awaitRecord(inTree.Name, "Created db-1: Found")
	s.awaitRecord(reserved.Name, "Created: Found")
	found := rig.Must(s.ledger.RecordsOfVolume(t.Context(), volumes.Volume{Driver: "kubernetes.io/aws-ebs", ID: s.name("vol-2")}))(t)
	rig.OK(t, rig.Is("found by the backend's ID", len(found), 1))
}

func TestTimelineFollowsVolumeAndRecordIsPruned(t *testing.T) {
	s := newScene(t, shared)
	controller, proxy := s.controller(), s.provisioner()
	set := rig.Set(s.namespace, "db", nil, "data")
	claim := rig.ClaimOf(set, "data", 0)
	s.create(set, claim)
	request := rig.Request(claim, "a")
	name, id := request.GetName(), "id-"+request.GetName()
	rig.OK(t, proxy.Create(request))
	pv := rig.PV(name, s.driver, id, nil, corev1.ReadWriteOnce)
	s.bind(claim, pv)

	_, node := s.node("a")
	rig.OK(t, node.Publish(id, "/target"))
	s.awaitRecord(name, "Created db-0 in a: Requested Created Held")
	rig.OK(t, node.Unpublish(id, "/target"))
	s.change(pv, func() { pv.Spec.Capacity[corev1.ResourceStorage] = resource.MustParse("2Gi") })
	s.remove(claim)
	s.changeStatus(pv, func() { pv.Status.Phase = corev1.VolumeReleased })
	s.awaitRecord(name, "Created db-0 in a: Requested Created Held Resized Released")
	rig.OK(t, proxy.Delete(id))
	s.remove(pv)

	rig.OK(t, proxy.Delete("no member's"))
	s.awaitRecord("volume-"+volumes.Volume{Driver: s.driver, ID: "no member's"}.Hash(), "none")
	s.awaitRecord(name, "Deleted db-0 in a: Requested Created Held Resized Released Deleted")
	controller.Stop()
	s.controller("--record-retention=1s")
	s.awaitRecord(name, "none")
}

func TestRecordTellsDeletedFromLeftBehind(t *testing.T) {
	s := newScene(t, shared)
	s.controller()
	set := rig.Set(s.namespace, "db", nil, "data")
	s.create(set)
	for ordinal, c := range []struct {
		policy  corev1.PersistentVolumeReclaimPolicy
		pvFirst bool
		want    string
	}{
		{corev1.PersistentVolumeReclaimDelete, false, "Deleted"},
		{corev1.PersistentVolumeReclaimRetain, false, "LeftBehind"},
		{corev1.PersistentVolumeReclaimDelete, true, "LeftBehind"}, // without the provisioner's finalizer, that leaks the disk
	} {
		claim, pv := rig.ClaimOf(set, "data", ordinal), rig.PV(s.name(fmt.Sprint(ordinal)), s.driver, fmt.Sprint(ordinal), nil, corev1.ReadWriteOnce)
		pv.Annotations, pv.Spec.PersistentVolumeReclaimPolicy = map[string]string{volume.AnnDynamicallyProvisioned: s.driver}, c.policy
		s.bind(claim, pv)
		s.awaitRecord(pv.Name, fmt.Sprintf("Created db-%d: Found", ordinal))
		if c.pvFirst {
			rig.OK(t, s.api.Delete(t.Context(), pv))
			rig.Eventually(t, func() error {
				return rig.Is("deletes its volume", rig.Must(s.ledger.Record(t.Context(), pv.Name))(t).Status.PV.DeletesVolume, false)
			})
		}
		s.remove(claim)
		s.changeStatus(pv, func() { pv.Status.Phase = corev1.VolumeReleased })
		s.awaitRecord(pv.Name, fmt.Sprintf("Created db-%d: Found Released", ordinal))
		rig.OK(t, s.api.Delete(t.Context(), pv))
		s.change(pv, func() { pv.Finalizers = nil })
		s.awaitRecord(pv.Name, fmt.Sprintf("%s db-%d: Found Released %[1]s", c.want, ordinal))
	}
}

func TestPVNameThatIsUsedAgainLosesNoDisk(t *testing.T) {
	s := newScene(t, shared)
	s.controller()
	for _, id := range []string{"first", "second"} {
		pv := rig.PV(s.name("static"), s.driver, id, nil, corev1.ReadWriteOnce)
		pv.Spec.NodeAffinity = rig.Affinity(id)
		s.create(pv)
		s.awaitRecord(pv.Name, "Created in "+id+": Found")
		s.remove(pv)
	}
	earlier := rig.Must(s.ledger.RecordsOfVolume(t.Context(), volumes.Volume{Driver: s.driver, ID: "first"}))(t)
	rig.OK(t, rig.Is("records of the first disk", len(earlier), 1))
	rig.OK(t, rig.Is("the first disk", summary(earlier[0]), "LeftBehind in first: Found LeftBehind"))
}

func TestRecordOfRefusedClaimGoesWithIt(t *testing.T) {
	s := newScene(t, shared)
	s.controller("--settle-time=0", "--record-retention=0")
	set := rig.Set(s.namespace, "db", map[string]string{"csi-ordinal.io/initial-snapshot": "latest-or-empty"}, "data")
	claim := rig.ClaimOf(set, "data", 0)
	s.create(set, claim)
	if err := s.provisioner().Create(rig.Request(claim)); err == nil {
		t.Fatal("a member started empty on a cluster that cannot have snapshots")
	}
	s.awaitEvent(claim, "CreateRefused", "install the snapshot CRDs")
	s.awaitRecord(rig.Request(claim).GetName(), "Refused db-0: Requested Refused")
	s.remove(claim)
	s.awaitRecord(rig.Request(claim).GetName(), "none")
}
