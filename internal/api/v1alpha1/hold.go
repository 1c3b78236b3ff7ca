package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HoldKind says which calls a hold covers.
// +kubebuilder:validation:Enum=Mount;Attach
type HoldKind string

const (
	// MountHold covers NodeStage and NodePublish.
	MountHold HoldKind = "Mount"
	// AttachHold covers ControllerPublish.
	AttachHold HoldKind = "Attach"
)

// VolumeHold is one node's exclusive right to a volume. It exists only while the volume is held.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=csi-ordinal
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:selectablefield:JSONPath=".spec.node"
// +kubebuilder:selectablefield:JSONPath=".spec.driver"
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=".spec.kind"
// +kubebuilder:printcolumn:name=Node,type=string,JSONPath=".spec.node"
// +kubebuilder:printcolumn:name=Volume,type=string,JSONPath=".spec.volumeID"
// +kubebuilder:printcolumn:name=Driver,type=string,JSONPath=".spec.driver",priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type VolumeHold struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HoldSpec `json:"spec"`
	// +optional
	Status HoldStatus `json:"status,omitzero"`
}

// HoldSpec is written by the proxy that admitted the holder.
//
// +kubebuilder:validation:XValidation:rule="self.cluster == oldSelf.cluster && self.driver == oldSelf.driver && self.volumeID == oldSelf.volumeID && self.kind == oldSelf.kind && self.node == oldSelf.node",message="a hold cannot be handed over; it ends, and the next node takes its own"
type HoldSpec struct {
	// Cluster is the UID of the kube-system namespace. A hold from another cluster is ignored.
	Cluster string `json:"cluster"`
	// Driver is the CSI driver's name.
	// +kubebuilder:validation:MinLength=1
	Driver string `json:"driver"`
	// VolumeID is the driver's ID for the volume.
	// +kubebuilder:validation:MinLength=1
	VolumeID string   `json:"volumeID"`
	Kind     HoldKind `json:"kind"`
	// Node is the holder: a Node's name in a Mount hold, and the driver's node ID in an Attach hold.
	// +kubebuilder:validation:MinLength=1
	Node string `json:"node"`
	// Admissions has one entry for each path that the holder may have mounted.
	// +listType=atomic
	// +optional
	Admissions []Admission `json:"admissions,omitempty"`
}

// Admission is the last call that was let through for one path.
type Admission struct {
	// Path is the target or staging path. It is empty in an Attach hold.
	// +optional
	Path string `json:"path,omitempty"`
	// Staging marks a staging path, which not every driver mounts.
	// +optional
	Staging bool `json:"staging,omitempty"`
	// Token is new for each call, so that a release cannot undo a later admission.
	Token string `json:"token"`
	// Time is when the call was let through, by the holder's clock.
	Time metav1.Time `json:"time"`
	// DriverRun names the driver process that got the call.
	// +optional
	DriverRun string `json:"driverRun,omitempty"`
	// Unseen marks a mount that the driver confirmed and the proxy could not see. No sweep ends it.
	// +optional
	Unseen bool `json:"unseen,omitempty"`
}

// HoldStatus is written by the controller.
type HoldStatus struct {
	// Attachment is the holder's VolumeAttachment, once it is known to stand for a real attach.
	// +optional
	Attachment string `json:"attachment,omitempty"`
}

// VolumeHoldList is a list of holds.
// +kubebuilder:object:root=true
type VolumeHoldList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VolumeHold `json:"items"`
}
