package gate_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

func TestOnlyASecondPVAtRetainIsDeleted(t *testing.T) {
	for want, change := range map[gate.Cause]func(*corev1.PersistentVolume){
		"":           func(*corev1.PersistentVolume) {},
		gate.InUse:   func(pv *corev1.PersistentVolume) { volumes.MakeSecond(pv, v1alpha1.SecondForHandover) },
		gate.NotOurs: func(pv *corev1.PersistentVolume) { pv.Labels = nil },
		gate.Unprotected: func(pv *corev1.PersistentVolume) {
			pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
		},
	} {
		pv := standin.PV(&corev1.PersistentVolumeClaim{}, volumes.Volume{Driver: "disk.example", ID: "vol-1"})
		change(pv)
		if refusal := gate.Decide(gate.DeleteSecondPV{PV: pv}); (refusal == nil) != (want == "") || (refusal != nil && refusal.Reason != want) {
			t.Errorf("refusal = %+v, want %q", refusal, want)
		}
	}
}
