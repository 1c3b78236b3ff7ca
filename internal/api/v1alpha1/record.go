package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// VolumeRecord is what is known of one volume. It has the name of the volume's PV.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=csi-ordinal
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:selectablefield:JSONPath=".spec.claim.namespace"
// +kubebuilder:selectablefield:JSONPath=".spec.claim.name"
// +kubebuilder:selectablefield:JSONPath=".spec.member.set"
// +kubebuilder:printcolumn:name=Namespace,type=string,JSONPath=".spec.claim.namespace"
// +kubebuilder:printcolumn:name=Member,type=string,JSONPath=".spec.member.name"
// +kubebuilder:printcolumn:name=Claim,type=string,JSONPath=".spec.claim.name"
// +kubebuilder:printcolumn:name=Zone,type=string,JSONPath=".status.zone"
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=".status.state"
// +kubebuilder:printcolumn:name=Volume,type=string,JSONPath=".status.volumeID",priority=1
// +kubebuilder:printcolumn:name=Driver,type=string,JSONPath=".spec.driver",priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type VolumeRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RecordSpec `json:"spec"`
	// +optional
	Status RecordStatus `json:"status,omitzero"`
}

// RecordSpec says whom the volume is for, and what was asked of the driver.
type RecordSpec struct {
	// Cluster is the UID of the kube-system namespace. A record from another cluster is ignored.
	Cluster string `json:"cluster"`
	// Driver is the CSI driver's name, or the volume plugin's for an in-tree PV.
	Driver string `json:"driver"`
	// +optional
	Claim *Claim `json:"claim,omitempty"`
	// +optional
	Member *Member `json:"member,omitempty"`
	// Decision is stored before CreateVolume first reaches the driver. Every retry repeats it.
	// +optional
	Decision *Decision `json:"decision,omitempty"`
	// Overtaken is raised when another claim of the member is decided first, so that a decision
	// for this one that was made without knowing of it cannot be stored.
	// +optional
	Overtaken int32 `json:"overtaken,omitempty"`
}

// Claim names a PersistentVolumeClaim.
type Claim struct {
	// Namespace is the claim's namespace.
	Namespace string `json:"namespace"`
	// Name is the claim's name.
	Name string `json:"name"`
	// UID tells the claim from another of its name.
	// +optional
	UID types.UID `json:"uid,omitempty"`
}

// Member says which of a StatefulSet's members a claim belongs to, and from which template.
type Member struct {
	// Name is the member's pod name, such as db-1.
	Name string `json:"name"`
	// Set is the StatefulSet's name.
	Set string `json:"set"`
	// SetUID tells the set from another of its name.
	// +optional
	SetUID types.UID `json:"setUID,omitempty"`
	// Template is the name of the claim template.
	Template string `json:"template"`
	// Ordinal is the member's number.
	Ordinal int32 `json:"ordinal"`
}

// Decision is how a CreateVolume request is rewritten.
type Decision struct {
	// InitialSnapshot is the set's annotation as it was when the source was decided.
	// +optional
	InitialSnapshot string `json:"initialSnapshot,omitempty"`
	// Source is the snapshot that is put into the request.
	// +optional
	Source *Source `json:"source,omitempty"`
	// Attempts counts the calls with Source that may have made the volume. It is raised before each
	// is forwarded. Some drivers leave the source out of their reply for a volume that exists.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`
	// ShortBytes is the size at which the driver restored Source, if that was less than asked.
	// +optional
	ShortBytes int64 `json:"shortBytes,omitempty"`
	// SourceIgnored is set when the driver's reply showed that it did not use Source.
	// +optional
	SourceIgnored bool `json:"sourceIgnored,omitempty"`
	// Placement is unset after the driver ran out of room, so that it is decided again.
	// +optional
	Placement *Placement `json:"placement,omitempty"`
}

// Placement is the topology that is put into a request. An empty one leaves the request's own.
type Placement struct {
	// Topology becomes both requisite and preferred, in this order.
	// +listType=atomic
	// +optional
	Topology []Segments `json:"topology,omitempty"`
	// Reason says what asked for it.
	// +optional
	Reason string `json:"reason,omitempty"`
}

// Segments is one CSI topology entry: the driver's keys with their values.
type Segments map[string]string

// Source is what a volume's first contents came from.
type Source struct {
	// VolumeSnapshot names the snapshot in the claim's namespace, where it is known.
	// +optional
	VolumeSnapshot string `json:"volumeSnapshot,omitempty"`
	// SnapshotID is the driver's ID for the snapshot.
	// +optional
	SnapshotID string `json:"snapshotID,omitempty"`
	// VolumeID is the driver's ID for the volume that was cloned.
	// +optional
	VolumeID string `json:"volumeID,omitempty"`
}

// State is where a volume is in its life.
type State string

const (
	// Creating means that CreateVolume was asked for and has not succeeded.
	Creating State = "Creating"
	// Refused means that the proxy did not let the last CreateVolume through.
	Refused State = "Refused"
	// Created means that the volume exists.
	Created State = "Created"
	// Kept means that the volume has lost its claim and waits for its expiry.
	Kept State = "Kept"
	// LeftBehind means that the volume may still exist, and that nothing will delete it.
	LeftBehind State = "LeftBehind"
	// Deleted means that the volume no longer exists, or never will.
	Deleted State = "Deleted"
)

// RecordStatus is what became of the volume.
type RecordStatus struct {
	// +optional
	State State `json:"state,omitempty"`
	// VolumeID is the driver's ID for the volume.
	// +optional
	VolumeID string `json:"volumeID,omitempty"`
	// CapacityBytes is the volume's size.
	// +optional
	CapacityBytes int64 `json:"capacityBytes,omitempty"`
	// Topology is where the volume can be reached from.
	// +listType=atomic
	// +optional
	Topology []Segments `json:"topology,omitempty"`
	// Zone is Topology for display: its zones, separated by commas.
	// +optional
	Zone string `json:"zone,omitempty"`
	// +optional
	Source *Source `json:"source,omitempty"`
	// PV is what the controller last saw of the volume's PersistentVolume.
	// +optional
	PV *SeenPV `json:"pv,omitempty"`
	// KeptUntil is a kept volume's expiry.
	// +optional
	KeptUntil *metav1.Time `json:"keptUntil,omitempty"`
	// Deleted is when the volume went.
	// +optional
	Deleted *metav1.Time `json:"deleted,omitempty"`
	// Timeline is oldest first. When it is full, old entries after the first make room.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Timeline []Entry `json:"timeline,omitempty"`
}

// SeenPV is the part of a PersistentVolume that has to outlive it.
type SeenPV struct {
	// UID tells the PV from another of its name.
	UID types.UID `json:"uid"`
	// Phase is the PV's status.phase.
	// +optional
	Phase string `json:"phase,omitempty"`
	// DeletesVolume is true if the PV could go only after its volume.
	// +optional
	DeletesVolume bool `json:"deletesVolume,omitempty"`
	// DeletedFirst is true if the PV was deleted while it still had its claim.
	// +optional
	DeletedFirst bool `json:"deletedFirst,omitempty"`
	// Holder is the last node to have held the volume.
	// +optional
	Holder string `json:"holder,omitempty"`
}

// Entry is one thing that happened to a volume.
type Entry struct {
	// Time is when it happened.
	Time metav1.Time `json:"time"`
	// Reason is one CamelCase word.
	Reason string `json:"reason"`
	// Message is for people, and its wording may change.
	// +optional
	Message string `json:"message,omitempty"`
}

// VolumeRecordList is a list of records.
// +kubebuilder:object:root=true
type VolumeRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VolumeRecord `json:"items"`
}
