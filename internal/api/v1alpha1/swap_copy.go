package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// CopyStage is how far one member's copy has come.
type CopyStage string

// The stages in order. A copy that is being checked has none.
const (
	// CopyChecked means that the movers have found nothing in the way of a faithful copy.
	CopyChecked CopyStage = "Checked"
	// CopyWarm means that all is done that can be done while the member runs.
	CopyWarm CopyStage = "Warm"
	// CopyVerified means that the new volumes hold the stopped member's data.
	CopyVerified CopyStage = "Verified"
)

// MemberCopy is the state of one member's copy.
type MemberCopy struct {
	// SourceNode is where the present volumes are read.
	SourceNode string `json:"sourceNode"`
	// Cold is set if a volume cannot be mounted twice, so that all is copied after the member has stopped.
	// +optional
	Cold bool `json:"cold,omitempty"`
	// HostPaths names the claims whose present volume is a hostPath.
	// +listType=atomic
	// +optional
	HostPaths []string `json:"hostPaths,omitempty"`
	// AsMember is set if the movers run as the member's user, and not as root.
	// +optional
	AsMember bool `json:"asMember,omitempty"`
	// Restarts counts the times that the movers were replaced.
	// +optional
	Restarts int32 `json:"restarts,omitempty"`
	// Movers are the pods that have been created since then.
	// +listType=atomic
	// +optional
	Movers []Mover `json:"movers,omitempty"`
	// Stage is Checked, Warm or Verified. It is empty while the movers check the volumes.
	// +optional
	Stage CopyStage `json:"stage,omitempty"`
	// Written is set from just before the first write to the new volumes.
	// +optional
	Written bool `json:"written,omitempty"`
	// SilentSince is when the sending mover stopped answering the controller.
	// +optional
	SilentSince *metav1.MicroTime `json:"silentSince,omitempty"`
	// +optional
	Progress CopyProgress `json:"progress,omitzero"`
}

// Mover names a pod that copies.
type Mover struct {
	// Name is the pod's name.
	Name string `json:"name"`
	// UID tells the pod from another of its name.
	UID types.UID `json:"uid"`
}

// CopyProgress is summed over a member's volumes.
type CopyProgress struct {
	// Pass counts from 1.
	// +optional
	Pass int32 `json:"pass,omitempty"`
	// Files is how many the pass has copied.
	// +optional
	Files int64 `json:"files,omitempty"`
	// TotalFiles is how many the volumes have.
	// +optional
	TotalFiles int64 `json:"totalFiles,omitempty"`
	// Bytes is how many the pass has copied.
	// +optional
	Bytes int64 `json:"bytes,omitempty"`
	// TotalBytes is how many the volumes have.
	// +optional
	TotalBytes int64 `json:"totalBytes,omitempty"`
	// BytesPerSecond is the rate of the pass.
	// +optional
	BytesPerSecond int64 `json:"bytesPerSecond,omitempty"`
	// FinalPassMilliseconds is the downtime to expect from the copy, on top of a restart.
	// +optional
	FinalPassMilliseconds int64 `json:"finalPassMilliseconds,omitempty"`
}

// ClaimShape is what a claim asks for on its new volume.
type ClaimShape struct {
	// StorageClass is empty for a claim with no class.
	// +optional
	StorageClass string `json:"storageClass,omitempty"`
	// Size is the claim's request, as a quantity.
	Size string `json:"size"`
	// AttributesClass is the name of its VolumeAttributesClass.
	// +optional
	AttributesClass string `json:"attributesClass,omitempty"`
}
