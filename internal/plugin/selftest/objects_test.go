package selftest

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestCopyOfAClassRetainsAndIsNoDefault(t *testing.T) {
	class := &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "gp3", Labels: map[string]string{"app.kubernetes.io/instance": "storage"},
			Annotations: map[string]string{
				"storageclass.kubernetes.io/is-default-class": "true", "storageclass.beta.kubernetes.io/is-default-class": "true",
				v1alpha1.KeepForAnnotation: "7d", "cas.openebs.io/config": "x",
			}},
		Parameters: map[string]string{"encrypted": "true"}, ReclaimPolicy: new(corev1.PersistentVolumeReclaimDelete),
	}
	got := copyOf(class, class.Name, "run")
	if !maps.Equal(got.Annotations, map[string]string{"cas.openebs.io/config": "x", v1alpha1.SelftestOfAnnotation: "gp3"}) ||
		!maps.Equal(got.Labels, map[string]string{v1alpha1.SelftestLabel: "run"}) || !maps.Equal(got.Parameters, class.Parameters) ||
		*got.ReclaimPolicy != corev1.PersistentVolumeReclaimRetain {
		t.Errorf("the copy is %+v", got)
	}
}
