// Package v1alpha1 holds the custom resources, labels and annotations of csi-ordinal.
//
// +kubebuilder:object:generate=true
// +groupName=csi-ordinal.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool -modfile=../../../.ci/tools/go.mod controller-gen object crd paths=. output:crd:dir=../../../deploy/crds

// Group is the API group, and the prefix of every label and annotation.
const Group = "csi-ordinal.io"

// GroupVersion is where the API server serves these types.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

// AddToScheme registers the custom resources.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &VolumeRecord{}, &VolumeRecordList{}, &VolumeHold{}, &VolumeHoldList{}, &VolumeSwap{}, &VolumeSwapList{})
	scheme.AddKnownTypes(GroupVersion, &VolumeRollout{}, &VolumeRolloutList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
