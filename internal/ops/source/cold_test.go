package source

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestCopyIsColdWhereAMoversMountCouldHarmTheMember(t *testing.T) {
	type disk = corev1.PersistentVolumeSource
	folder, device := &corev1.LocalVolumeSource{Path: "/mnt/a"}, &corev1.LocalVolumeSource{Path: "/dev/sdb"}
	for name, c := range map[string]struct {
		disk          disk
		mode          corev1.PersistentVolumeAccessMode
		mounted, cold bool
	}{
		"a CSI volume":                   {disk{CSI: &corev1.CSIPersistentVolumeSource{}}, corev1.ReadWriteOnce, false, false},
		"a claim for one pod":            {disk{CSI: &corev1.CSIPersistentVolumeSource{}}, corev1.ReadWriteOncePod, true, true},
		"a local folder":                 {disk{Local: folder}, corev1.ReadWriteOnce, false, false},
		"a local device that is mounted": {disk{Local: device}, corev1.ReadWriteOnce, true, false},
		"a local device that is not":     {disk{Local: device}, corev1.ReadWriteOnce, false, true},
		"an iSCSI disk":                  {disk{ISCSI: &corev1.ISCSIPersistentVolumeSource{}}, corev1.ReadWriteOnce, true, true},
		"a Fibre Channel disk":           {disk{FC: &corev1.FCVolumeSource{}}, corev1.ReadWriteOnce, true, true},
	} {
		claim, pv := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
		claim.Spec.AccessModes, pv.Spec.PersistentVolumeSource = []corev1.PersistentVolumeAccessMode{c.mode}, c.disk
		if why := whyOneMount(claim, pv, c.mounted); (why != "") != c.cold {
			t.Errorf("%s: the reason for a cold copy is %q, want cold to be %t", name, why, c.cold)
		}
	}
}
