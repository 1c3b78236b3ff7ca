package placement_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/csi-translation-lib/plugins"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

func TestMigratedPVIsReachedInItsDriversZone(t *testing.T) {
	deprecated := map[string]string{corev1.LabelFailureDomainBetaZone: "us-east-1a"}
	for name, pv := range map[string]*corev1.PersistentVolume{
		"a deprecated key": {Spec: corev1.PersistentVolumeSpec{NodeAffinity: volumes.Affinity([]v1alpha1.Segments{deprecated})}},
		"only a label":     {ObjectMeta: metav1.ObjectMeta{Labels: deprecated}},
	} {
		pv.Spec.AWSElasticBlockStore = &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "vol-1"}
		for zone, want := range map[string]bool{"us-east-1a": true, "us-east-1b": false} {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{plugins.AWSEBSTopologyKey: zone}}}
			if got := placement.Reaches(pv)(node); got != want {
				t.Errorf("%s: reached from %s = %t, want %t", name, zone, got, want)
			}
		}
	}
}
