package volumes_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestRebuiltPVIsWholeOrNotMade(t *testing.T) {
	claim := rig.Claim("ns", "data")
	claim.Spec.VolumeName, claim.Spec.StorageClassName = "pv", new("fast")
	sibling := func(attributes map[string]string) []*corev1.PersistentVolume {
		pv := rig.PV("other", "disk.example", "other", nil)
		pv.Spec.StorageClassName, pv.Spec.CSI.FSType, pv.Spec.CSI.VolumeAttributes = "fast", "xfs", attributes
		return []*corev1.PersistentVolume{pv}
	}
	const secret = "csi.storage.k8s.io/node-stage-secret-"
	for name, c := range map[string]struct {
		driver     string
		parameters map[string]string
		others     []*corev1.PersistentVolume
		// has is in the manifest, and lacks in the error.
		has, lacks string
	}{
		"nothing but an ID":                     {has: `"volumeHandle":"id"`},
		"a sibling shows the file system":       {parameters: map[string]string{"type": "gp3"}, others: sibling(nil), has: `"fsType":"xfs"`},
		"the class names one Secret":            {parameters: map[string]string{secret + "name": "key", secret + "namespace": "csi"}, has: `"nodeStageSecretRef":{"name":"key"`},
		"a sibling has attributes":              {others: sibling(map[string]string{"share": "/x"}), lacks: "share"},
		"a parameter may be an attribute":       {parameters: map[string]string{"server": "nas"}, lacks: "server"},
		"a Secret for each volume":              {parameters: map[string]string{secret + "name": "${pv.name}"}, lacks: "Secret"},
		"a PV that no class of its driver made": {driver: "other.example", lacks: "no StorageClass of its driver"},
		"a hostPath must exist":                 {driver: "kubernetes.io/host-path", has: `"type":"Directory"`},
		"an in-tree kind with more settings":    {driver: "kubernetes.io/iscsi", lacks: "not recorded"},
	} {
		t.Run(name, func(t *testing.T) {
			record := &v1alpha1.VolumeRecord{Spec: v1alpha1.RecordSpec{Driver: cmp.Or(c.driver, "disk.example")}}
			record.Status.VolumeID, record.Status.Topology = "id", []v1alpha1.Segments{{"zone": "a"}}
			pv, err := volumes.Rebuild(claim, record, &storagev1.StorageClass{Provisioner: "disk.example", Parameters: c.parameters}, c.others)
			if c.lacks != "" {
				rig.OK(t, rig.Is("the error names "+c.lacks, err != nil && strings.Contains(err.Error(), c.lacks), true))
				return
			}
			rig.OK(t, err)
			manifest := string(rig.Must(json.Marshal(pv))(t))
			for _, want := range []string{c.has, `"uid":"` + string(claim.UID), `"key":"zone","operator":"In","values":["a"]`, `"Retain"`} {
				rig.OK(t, rig.Is(want+" in "+manifest, strings.Contains(manifest, want), true))
			}
		})
	}
}
