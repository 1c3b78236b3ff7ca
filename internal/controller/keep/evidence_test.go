package keep

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestPopulatorsRefusalBindsOnlyACSIProvisioner(t *testing.T) {
	for name, c := range map[string]struct {
		kept      *corev1.CSIPersistentVolumeSource
		populates string
		want      bool
	}{
		"a proxy has refused":                      {nil, "", true},
		"the populator has, for the PV's driver":   {&corev1.CSIPersistentVolumeSource{Driver: "d"}, "uid", true},
		"the populator has, for another driver":    {&corev1.CSIPersistentVolumeSource{Driver: "e"}, "uid", false},
		"the populator has, and the PV is not CSI": {nil, "uid", false},
	} {
		kept, record := volume{pv: &corev1.PersistentVolume{}}, &v1alpha1.VolumeRecord{}
		kept.pv.Spec.CSI, record.Labels = c.kept, map[string]string{v1alpha1.PopulatesLabel: c.populates}
		record.Spec.Driver, record.Spec.Claim, record.Status.State = "d", &v1alpha1.Claim{}, v1alpha1.Refused
		if got := kept.getsNoVolume(record); got != c.want {
			t.Errorf("%s: getsNoVolume = %t, want %t", name, got, c.want)
		}
	}
}
