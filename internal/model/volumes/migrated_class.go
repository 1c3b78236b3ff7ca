package volumes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	csitranslation "k8s.io/csi-translation-lib"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// CSIClass is the class that names the CSI driver, and makes the same disks as inTree, which names a migrated plugin.
// If all has none, it returns one to create, under a name that is free.
func CSIClass(inTree *storagev1.StorageClass, all []storagev1.StorageClass) (class *storagev1.StorageClass, exists bool, err error) {
	want, err := csitranslation.New().TranslateInTreeStorageClassToCSI(logr.Discard(), inTree.Provisioner, inTree)
	if err != nil {
		return nil, false, fmt.Errorf("translate StorageClass %q for its CSI driver: %w", inTree.Name, err)
	}
	want.Provisioner = ServingDriver(inTree.Provisioner)
	for _, other := range slices.SortedFunc(slices.Values(all), func(a, b storagev1.StorageClass) int { return strings.Compare(a.Name, b.Name) }) {
		if other.DeletionTimestamp == nil && makeSameDisks(&other, want) {
			return &other, true, nil
		}
	}
	name := inTree.Name + "-csi"
	for n := 2; slices.ContainsFunc(all, func(other storagev1.StorageClass) bool { return other.Name == name }); n++ {
		name = fmt.Sprintf("%s-csi-%d", inTree.Name, n)
	}
	// Another annotation could make it a second default class.
	maps.DeleteFunc(want.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, v1alpha1.Group+"/") })
	want.TypeMeta = metav1.TypeMeta{APIVersion: storagev1.SchemeGroupVersion.String(), Kind: "StorageClass"}
	want.ObjectMeta = metav1.ObjectMeta{Name: name, Annotations: want.Annotations}
	return want, false, nil
}

// makeSameDisks compares all parameters, since any of them may be the one that encrypts a disk.
func makeSameDisks(a, b *storagev1.StorageClass) bool {
	return a.Provisioner == b.Provisioner && maps.Equal(a.Parameters, b.Parameters) && slices.Equal(a.MountOptions, b.MountOptions) &&
		equality.Semantic.DeepEqual(a.ReclaimPolicy, b.ReclaimPolicy) && equality.Semantic.DeepEqual(a.AllowedTopologies, b.AllowedTopologies)
}
