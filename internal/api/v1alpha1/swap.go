package v1alpha1

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// VolumeSwap replaces the volumes behind some members of a StatefulSet, or behind another workload. It runs once.
// Deleting a running swap cancels it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=csi-ordinal
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:printcolumn:name=Set,type=string,JSONPath=".spec.statefulSet"
// +kubebuilder:printcolumn:name=Ordinals,type=string,JSONPath=".spec.ordinals"
// +kubebuilder:printcolumn:name=Workload,type=string,JSONPath=".spec.workload.name"
// +kubebuilder:printcolumn:name=Step,type=string,JSONPath=".status.step"
// +kubebuilder:printcolumn:name=Succeeded,type=string,JSONPath=".status.conditions[?(@.type=='Succeeded')].status"
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=".status.conditions[?(@.type=='Succeeded')].reason"
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=".status.conditions[?(@.type=='Succeeded')].message",priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type VolumeSwap struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a swap cannot be changed; delete it to cancel it, and create another"
	Spec SwapSpec `json:"spec"`
	// +optional
	Status SwapStatus `json:"status,omitzero"`
}

// StopMethod is how a member's pod is stopped.
// +kubebuilder:validation:Enum=Evict;Delete
type StopMethod string

const (
	// Evict respects disruption budgets.
	Evict StopMethod = "Evict"
	// Delete ignores them.
	Delete StopMethod = "Delete"
)

// SwapSpec says which volumes are replaced, and by what.
//
// +kubebuilder:validation:XValidation:rule="has(self.allowsClone) || (has(self.workload) ? !has(self.statefulSet) && !has(self.ordinals) : has(self.statefulSet) && has(self.ordinals))",message="give either statefulSet and ordinals, or workload"
// +kubebuilder:validation:XValidation:rule="has(self.allowsClone) || has(self.replaces) || has(self.seeds)",message="give replaces, seeds or both"
// +kubebuilder:validation:XValidation:rule="!has(self.cloneOf) || (has(self.seeds) && !has(self.replaces))",message="a clone replaces nothing; give seeds, and no replaces"
// +kubebuilder:validation:XValidation:rule="!(has(self.cloneOf) || has(self.allowsClone)) || has(self.from.volumeSnapshots) || self.from.?custom.?volumeSnapshots.hasValue()",message="a clone is made from volumeSnapshots"
// +kubebuilder:validation:XValidation:rule="!has(self.allowsClone) || !(has(self.statefulSet) || has(self.ordinals) || has(self.workload) || has(self.replaces) || has(self.seeds) || has(self.cloneOf))",message="allowsClone goes with no members and no claims"
type SwapSpec struct {
	// StatefulSet is in the swap's namespace. It is never edited.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	StatefulSet string `json:"statefulSet,omitempty"`
	// Ordinals are the members. They stop together, and all of their claims are replaced.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:Minimum=0
	// +optional
	Ordinals []int32 `json:"ordinals,omitempty"`
	// Workload takes the place of statefulSet and ordinals for claims that are mounted by name. It is never edited.
	// +optional
	Workload *Workload  `json:"workload,omitempty"`
	From     SwapSource `json:"from"`
	// To is where the new volumes go. Without it a restore stays where the member is, and a move
	// goes wherever else the pod can run.
	// +optional
	To *Destination `json:"to,omitempty"`
	// Replaces has the UID of each claim that the members have, by name. On a mismatch the swap does
	// nothing, so a copy from Git or a backup cannot run again.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=200
	// +optional
	Replaces map[string]types.UID `json:"replaces,omitempty"`
	// Seeds names the members' claims that have no volume. One that is Lost or Pending is in replaces too.
	// Any other must not exist, and is created.
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	Seeds []string `json:"seeds,omitempty"`
	// CloneOf makes the claims in seeds for a copy of another workload of the same kind. The copy need not exist yet.
	// The VolumeSnapshots are in that workload's namespace. If that is another, a swap there must allow the clone.
	// +optional
	CloneOf *CloneEnd `json:"cloneOf,omitempty"`
	// AllowsClone makes this swap only a consent, which changes nothing itself. The swap of the same name and the same
	// from, in the namespace given, may clone the workload named. That swap must be created within a minute.
	// +optional
	AllowsClone *CloneEnd `json:"allowsClone,omitempty"`
	// Stop is Evict, which respects disruption budgets, or Delete, which ignores them.
	// +kubebuilder:default=Evict
	// +optional
	Stop StopMethod `json:"stop,omitempty"`
	// KeepFor is how long the old volumes and the swap's snapshots are kept, as in 168h.
	// +kubebuilder:default="168h"
	// +optional
	KeepFor Duration `json:"keepFor,omitempty"`
	// Deadline bounds the time from Stop to Start. Past it everything is put back.
	// +kubebuilder:default="30m"
	// +optional
	Deadline Duration `json:"deadline,omitempty"`
	// PrepareDeadline bounds Prepare, during which the members still run. Without it, deadline bounds Prepare too.
	// +optional
	PrepareDeadline Duration `json:"prepareDeadline,omitempty"`
	// Force goes on where the checks cannot tell whether a pod can run beside its new volumes.
	// +optional
	Force bool `json:"force,omitempty"`
}

// Duration is more than zero, and written as Go writes one. It stays text, so that a swap reads back as it was written.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`
// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="must be more than zero"
type Duration string

// SwapSource is what the new volumes hold. A map has an entry for each claim, by name.
//
// +kubebuilder:validation:XValidation:rule="[has(self.snapshot), has(self.volumeSnapshots), has(self.volumes), has(self.current) && self.current, has(self.empty) && self.empty, has(self.custom)].filter(x, x).size() == 1",message="give exactly one of snapshot, volumeSnapshots, volumes, current and empty, or only custom"
type SwapSource struct {
	// Snapshot is the name of a snapshot of the set, or "latest".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Snapshot string `json:"snapshot,omitempty"`
	// VolumeSnapshots are in the swap's namespace, or in that of cloneOf.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=200
	// +optional
	VolumeSnapshots map[string]string `json:"volumeSnapshots,omitempty"`
	// Volumes are PVs that are kept, or made by hand.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=200
	// +optional
	Volumes map[string]string `json:"volumes,omitempty"`
	// Current is the members' own data, copied once they have stopped.
	// +optional
	Current bool `json:"current,omitempty"`
	// Empty is no data at all.
	// +optional
	Empty bool `json:"empty,omitempty"`
	// Custom is a source with choices: another class or size, or how the data is copied.
	// +optional
	Custom *CustomSource `json:"custom,omitempty"`
}

// Destination is a zone or a node.
//
// +kubebuilder:validation:XValidation:rule="has(self.zone) != has(self.node)",message="give either zone or node"
type Destination struct {
	// Zone is a value of the driver's zone key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Zone string `json:"zone,omitempty"`
	// Node is one that can reach the new volumes. The scheduler still chooses among all that can.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Node string `json:"node,omitempty"`
}

// VolumeSwapList is a list of swaps.
// +kubebuilder:object:root=true
type VolumeSwapList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VolumeSwap `json:"items"`
}

// MemberNames has the names of the members that the swap is for.
func (s *SwapSpec) MemberNames() []string {
	if s.Workload != nil {
		return []string{s.Workload.Member()}
	}
	var names []string
	for _, ordinal := range s.Ordinals {
		names = append(names, fmt.Sprintf("%s-%d", s.StatefulSet, ordinal))
	}
	return names
}
