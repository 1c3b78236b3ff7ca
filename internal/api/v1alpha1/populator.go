package v1alpha1

import corev1 "k8s.io/api/core/v1"

// The dataSourceRef with which a claim asks the controller for its volume. No object of this kind exists.
const (
	MemberVolumeKind = "MemberVolume"
	MemberVolumeName = "default"
)

// PopulatesLabel marks the populator's scratch claims, and the records that have its decision. Its value is the real claim's UID.
const PopulatesLabel = Group + "/populates"

// PopulatingPrefix begins the name of each of the populator's scratch claims. A PV shows only the name of its claim,
// so no user's claim may have such a name by chance.
const PopulatingPrefix = "populate-ordinal-"

// AcceptVolumeAnnotation ends the warnings for a claim that was bound past the populator. Its value is the PV's name.
const AcceptVolumeAnnotation = "claim." + Group + "/accept-volume"

// DecidedByProxy tells whether a proxy has decided on the volume, which shows that its driver was wrapped then.
func (r *VolumeRecord) DecidedByProxy() bool {
	return r.Spec.Decision != nil && r.Labels[PopulatesLabel] == ""
}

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
