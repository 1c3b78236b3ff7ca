package retention_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

func TestOnlyPVsThatSurelyHaveOneDiskAreTwins(t *testing.T) {
	type source = corev1.PersistentVolumeSource
	csi := func(id string) source {
		return source{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: id}}
	}
	lun := func(target string) source { return source{ISCSI: &corev1.ISCSIPersistentVolumeSource{IQN: target}} }
	vmdk := func(path string) source {
		return source{VsphereVolume: &corev1.VsphereVirtualDiskVolumeSource{VolumePath: path}}
	}
	local := source{Local: &corev1.LocalVolumeSource{Path: "/mnt/disk"}}
	for name, c := range map[string]struct {
		one, other  source
		many, twins bool
	}{
		"one handle":                   {one: csi("vol-1"), other: csi("vol-1"), twins: true},
		"one handle, for many nodes":   {one: csi("vol-1"), other: csi("vol-1"), many: true},
		"in-tree, and its CSI twin":    {one: source{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "pd-1"}}, other: csi("projects/p/disks/pd-1"), twins: true},
		"one LUN":                      {one: lun("a"), other: lun("a"), twins: true},
		"LUN 0 of two targets":         {one: lun("a"), other: lun("b")},
		"LUN 0, and a handle so ended": {one: lun("a"), other: csi("pool/0")},
		"files of one name":            {one: vmdk("a/disk.vmdk"), other: vmdk("b/disk.vmdk")},
		"one path on two nodes":        {one: local, other: local},
	} {
		var one, other corev1.PersistentVolume
		one.UID, one.Spec.PersistentVolumeSource = "one", c.one
		other.UID, other.Spec.PersistentVolumeSource = "other", c.other
		if c.many {
			other.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}
		}
		if got, back := retention.Twins(&one, &other), retention.Twins(&other, &one); got != c.twins || back != c.twins {
			t.Errorf("%s: Twins = %v, and the other way round %v, want %v", name, got, back, c.twins)
		}
	}
}
