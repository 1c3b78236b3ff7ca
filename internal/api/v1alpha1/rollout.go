package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The labels of rollouts and their swaps.
const (
	// RolloutLabel marks the swaps that a rollout creates. Its value is the rollout's UID.
	RolloutLabel = Group + "/rollout"
	// BatchLabel marks the rollouts that one run of evacuate has created. Its value is the batch's name.
	BatchLabel = Group + "/batch"
)

// VolumeRollout changes the volumes of a workload's members, one member at a time. It runs once.
// Deleting it starts no further member, and lets a swap that is running finish.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=csi-ordinal
// +kubebuilder:metadata:annotations="argocd.argoproj.io/sync-options=Prune=false,Delete=false"
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:metadata:annotations="kustomize.toolkit.fluxcd.io/prune=disabled"
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name=Members,type=string,JSONPath=".status.progress"
// +kubebuilder:printcolumn:name=Succeeded,type=string,JSONPath=".status.conditions[?(@.type=='Succeeded')].status"
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=".status.conditions[?(@.type=='Succeeded')].reason"
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=".status.conditions[?(@.type=='Succeeded')].message",priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=".metadata.creationTimestamp"
type VolumeRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RolloutSpec `json:"spec"`
	// +optional
	Status RolloutStatus `json:"status,omitzero"`
}

// RolloutSpec says what the members' volumes are to become. Only paused and cancelled can be changed.
//
// +kubebuilder:validation:XValidation:rule="has(self.order) == has(oldSelf.order) && has(self.leave) == has(oldSelf.leave) && has(self.batch) == has(oldSelf.batch)",message="only paused and cancelled can be changed; cancel the rollout, and create another"
// +kubebuilder:validation:XValidation:rule="self.?cancelled.orValue(false) || !oldSelf.?cancelled.orValue(false)",message="a cancelled rollout stays cancelled; create another"
// +kubebuilder:validation:XValidation:rule="has(self.swap.from.volumes) || self.swap.from.?current.orValue(false) || self.swap.from.?custom.?current.orValue(false)",message="swap.from must be the members' current data, or volumes"
// +kubebuilder:validation:XValidation:rule="has(self.swap.replaces) && !has(self.swap.seeds)",message="a rollout is for members that have volumes; give swap.replaces, and no swap.seeds"
// +kubebuilder:validation:XValidation:rule="!has(self.leave) || !(has(self.swap.to) || has(self.swap.from.volumes))",message="leave goes with neither swap.to nor swap.from.volumes"
type RolloutSpec struct {
	// Swap is the change, written as one swap of all the members. Each member that needs a swap gets its own part of this one.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="only paused and cancelled can be changed"
	Swap SwapSpec `json:"swap"`
	// Leave is a zone or a node. The members whose volumes tie them to it move elsewhere.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="only paused and cancelled can be changed"
	// +optional
	Leave *Destination `json:"leave,omitempty"`
	// Order names every member once. The default is the highest ordinal first. A stranded member always goes first.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="only paused and cancelled can be changed"
	// +optional
	Order []string `json:"order,omitempty"`
	// Batch makes the rollout take turns with others.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="only paused and cancelled can be changed"
	// +optional
	Batch *Batch `json:"batch,omitempty"`
	// Paused lets the member that is being changed finish, and starts no other.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// Cancelled puts back the member whose swap is running, and ends the rollout. The members that are done stay so.
	// +optional
	Cancelled bool `json:"cancelled,omitempty"`
}

// Batch is a queue of rollouts, in any namespaces.
type Batch struct {
	// Name is the same for all rollouts of the batch.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Parallel is how many of them run at once.
	// +kubebuilder:validation:Minimum=1
	Parallel int32 `json:"parallel"`
	// Position is the rollout's place in the queue, lowest first.
	// +kubebuilder:validation:Minimum=0
	Position int32 `json:"position"`
	// Owner names who runs the pods. Rollouts of one namespace and one owner never run at once.
	// +kubebuilder:validation:MaxLength=320
	// +optional
	Owner string `json:"owner,omitempty"`
}

// RolloutPhase is where a rollout is.
type RolloutPhase string

// The phases. A rollout that the controller has not begun has none.
const (
	RolloutRunning RolloutPhase = "Running"
	RolloutPaused  RolloutPhase = "Paused"
	RolloutDone    RolloutPhase = "Done"
)

// RolloutStatus is all that a rollout needs to go on.
type RolloutStatus struct {
	// Phase is Running, Paused or Done. It is empty until the rollout has its turn.
	// +optional
	Phase RolloutPhase `json:"phase,omitempty"`
	// Conditions has Succeeded. While that is Unknown, its message says what is being waited for.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Progress counts the members that are done or skipped, as in 2/3.
	// +optional
	Progress string `json:"progress,omitempty"`
	// Members is set once the rollout has passed its checks.
	// +listType=atomic
	// +optional
	Members []RolloutMember `json:"members,omitempty"`
	// WaitingSince is when the present wait began.
	// +optional
	WaitingSince *metav1.MicroTime `json:"waitingSince,omitempty"`
	// Ended is when the rollout came to the phase Done.
	// +optional
	Ended *metav1.Time `json:"ended,omitempty"`
}

// Way is how a member's volumes are changed.
type Way string

// The ways, cheapest first. A member that needs no change has none.
const (
	// ByGrowth has the driver expand the volumes in place.
	ByGrowth Way = "Grow"
	// BySwap replaces them.
	BySwap Way = "Swap"
)

// MemberState is how far a rollout has come with one member.
type MemberState string

// The states.
const (
	MemberPending MemberState = "Pending"
	MemberRunning MemberState = "Running"
	MemberDone    MemberState = "Done"
	// MemberSkipped means that the member needs no change.
	MemberSkipped MemberState = "Skipped"
	MemberFailed  MemberState = "Failed"
)

// RolloutMember is one member of a rollout.
type RolloutMember struct {
	// Name is the member's name.
	Name string `json:"name"`
	// State is Pending, Running, Done, Skipped or Failed.
	State MemberState `json:"state"`
	// Way is Grow or Swap.
	// +optional
	Way Way `json:"way,omitempty"`
	// Swap is the name of the member's VolumeSwap.
	// +optional
	Swap string `json:"swap,omitempty"`
	// Retries counts the swaps that a disruption budget has refused before they changed anything.
	// +optional
	Retries int32 `json:"retries,omitempty"`
	// RestartedPod is the pod that was stopped so that a file system could grow.
	// +optional
	RestartedPod types.UID `json:"restartedPod,omitempty"`
	// Growth is what a growth in place was last seen to wait for.
	// +optional
	Growth string `json:"growth,omitempty"`
	// WhyNoGrowth says why a growth in place was given up for a swap.
	// +optional
	WhyNoGrowth string `json:"whyNoGrowth,omitempty"`
}

// Outcome is the Succeeded condition. It is Unknown until the controller has written one.
func (r *VolumeRollout) Outcome() metav1.Condition {
	if condition := meta.FindStatusCondition(r.Status.Conditions, Succeeded); condition != nil {
		return *condition
	}
	return metav1.Condition{Type: Succeeded, Status: metav1.ConditionUnknown}
}

// Ended tells whether the rollout will change nothing more.
func (r *VolumeRollout) Ended() bool { return r.Status.Phase == RolloutDone }

// VolumeRolloutList is a list of rollouts.
// +kubebuilder:object:root=true
type VolumeRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []VolumeRollout `json:"items"`
}
