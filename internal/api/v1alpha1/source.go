package v1alpha1

// SourceVolumeAnnotation is, on a VolumeSnapshot, the ID of the volume that the snapshot was asked of.
// Kubernetes finds the source by the claim's name alone, and so can capture a later claim of that name.
// On a stand-in claim, it is the controller's answer: the ID that the second PV has.
const SourceVolumeAnnotation = Group + "/source-volume"
