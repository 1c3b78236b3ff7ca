//go:build api

package inspect_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestReleaseHoldFreesAVolumeAndSaysWhoAndWhy(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	_, pv := s.Bound("data-db-0")
	dead, next := s.Node("a"), s.Node("b")
	rig.OK(t, s.take(pv, dead))
	s.await("history db-0", "Held:")
	admin := s.as("alice", "ordinal-viewer", "ordinal-admin")
	admin.await("list", dead)

	admin.ordinal("release-hold", "db-0", "--node", next, "--reason", "off").fails("nothing was changed", "holders: "+dead)
	admin.ordinal("release-hold", "db-0", "--node", dead, "--reason", " ").fails("--reason")
	s.as("bob", "ordinal-viewer").ordinal("release-hold", "db-0", "--node", dead, "--reason", "off").fails("could not be noted")
	rig.OK(t, rig.Is("refused while held", s.take(pv, next) != nil, true))

	admin.ordinal("release-hold", "db-0", "--node", dead, "--reason", "powered off\x1b, ticket 7").says("Ended the hold of node " + dead)
	rig.OK(t, s.take(pv, next))
	who, why := "system:serviceaccount:"+s.Namespace+":alice ended the hold", `powered off\x1b, ticket 7`
	s.ordinal("history", "db-0").says("HoldEnded: "+who, why)
	s.paste("kubectl events --for pvc/data-db-0").says("HoldEnded", who, why)
}

func TestHoldsOnAMigratedPVAreListedAndReleased(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	const driver = "pd.csi.storage.gke.io"
	book := ledger.InCluster(rig.Must(kube.NewClient(s.cluster.Config))(t))
	claim, pv := rig.Claim(s.Namespace, "old"), rig.PV(s.Namespace+"-old", "", "", nil, corev1.ReadWriteOnce)
	claim.UID, pv.UID, claim.Spec.VolumeName, claim.Spec.StorageClassName = "", "", pv.Name, new("")
	pv.Labels = map[string]string{corev1.LabelTopologyZone: "us-east1-b"}
	pv.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: pv.Name}}
	s.Create(pv, claim)
	s.Bound(claim.Name)
	take := func(kind v1alpha1.HoldKind, project, zone, node string) error {
		id := "projects/" + project + "/zones/" + zone + "/disks/" + pv.Name
		key := ledger.HoldKey{Volume: volumes.Volume{Driver: driver, ID: id}, Kind: kind}
		_, err := book.Take(t.Context(), key, node, v1alpha1.Admission{Token: "t", Time: metav1.Now()})
		return err
	}
	dead, next := s.Node("a"), s.Node("b")
	rig.OK(t, take(v1alpha1.MountHold, "UNSPECIFIED", "us-east1-b", dead))
	s.Create(&storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: pv.Name}, Spec: storagev1.VolumeAttachmentSpec{
		Attacher: driver, NodeName: dead, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &pv.Name},
	}})
	rig.OK(t, take(v1alpha1.AttachHold, "p", "us-east1-b", "id-a"))
	rig.OK(t, take(v1alpha1.MountHold, "UNSPECIFIED", "us-east1-c", next)) // another disk of the same name

	var holders []string
	for _, hold := range items[struct{ Holder string }](s, "list", "--holds") {
		holders = append(holders, hold.Holder)
	}
	slices.Sort(holders)
	rig.OK(t, rig.Is("holders", strings.Join(holders, " "), "id-a "+dead))
	s.ordinal("release-hold", "pvc/old", "--node", next, "--reason", "off").fails("nothing was changed")
	s.ordinal("release-hold", "pvc/old", "--node", dead, "--reason", "off").says("Ended the hold of node " + dead)
	rig.OK(t, take(v1alpha1.MountHold, "UNSPECIFIED", "us-east1-b", next))
}
