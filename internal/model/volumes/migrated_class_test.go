package volumes_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

func TestOnlyAClassOfTheSameDisksTakesAnInTreeClassesPlace(t *testing.T) {
	inTree := &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "gp2", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "kubernetes.io/aws-ebs", Parameters: map[string]string{"fsType": "xfs", "encrypted": "true"},
	}
	for name, change := range map[string]func(*storagev1.StorageClass){
		"the same":       func(*storagev1.StorageClass) {},
		"another driver": func(c *storagev1.StorageClass) { c.Provisioner = "disk.example" },
		"not encrypted":  func(c *storagev1.StorageClass) { delete(c.Parameters, "encrypted") },
		"mount options":  func(c *storagev1.StorageClass) { c.MountOptions = []string{"nobarrier"} },
		"another policy": func(c *storagev1.StorageClass) { c.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain) },
		"fewer zones":    func(c *storagev1.StorageClass) { c.AllowedTopologies = make([]corev1.TopologySelectorTerm, 1) },
	} {
		other := storagev1.StorageClass{
			ObjectMeta:  metav1.ObjectMeta{Name: "gp2-csi"},
			Provisioner: "ebs.csi.aws.com", Parameters: map[string]string{"csi.storage.k8s.io/fstype": "xfs", "encrypted": "true"},
		}
		change(&other)
		class, exists, err := volumes.CSIClass(inTree, []storagev1.StorageClass{*inTree, other})
		if err != nil {
			t.Fatal(err)
		}
		if exists != (name == "the same") || exists != (class.Name == other.Name) || len(class.Annotations) > 0 {
			t.Errorf("%s: class = %+v, exists = %t", name, class, exists)
		}
	}
}
