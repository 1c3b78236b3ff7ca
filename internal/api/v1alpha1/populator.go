package v1alpha1

import corev1 "k8s.io/api/core/v1"

// The dataSourceRef with which a claim asks the controller for its volume. No object of this kind exists.
const (
	MemberVolumeKind = "MemberVolume"
	MemberVolumeName = "default"
)

// MemberVolumeRef returns that dataSourceRef.
func MemberVolumeRef() *corev1.TypedObjectReference {
	group := Group
	return &corev1.TypedObjectReference{APIGroup: &group, Kind: MemberVolumeKind, Name: MemberVolumeName}
}

// UsesPopulator reports whether a claim, or a claim template, leaves its volume to the controller.
// It ignores the name: no provisioner serves the kind under any name.
func UsesPopulator(spec *corev1.PersistentVolumeClaimSpec) bool {
	ref := spec.DataSourceRef
	return ref != nil && ref.APIGroup != nil && *ref.APIGroup == Group && ref.Kind == MemberVolumeKind
}
