package v1alpha1

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Step is where a swap is. Each is stored before it acts.
type Step string

// The steps in order. PutBack takes the place of the rest after a failure before Start.
const (
	StepCheck   Step = "Check"
	StepPrepare Step = "Prepare"
	StepStop    Step = "Stop"
	StepCopy    Step = "Copy"
	StepSwitch  Step = "Switch"
	StepStart   Step = "Start"
	StepPutBack Step = "PutBack"
	StepDone    Step = "Done"
)

// Succeeded is a swap's one condition. While it is Unknown, its message says what is being waited for.
const Succeeded = "Succeeded"

// SwapStatus is all that a swap needs to go on, or to put everything back.
type SwapStatus struct {
	// +optional
	Step Step `json:"step,omitempty"`
	// Conditions has Succeeded. While that is Unknown, its message says what is being waited for.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// SwapUID tells this status from one that was restored from a backup.
	// +optional
	SwapUID types.UID `json:"swapUID,omitempty"`
	// SetUID tells the set from another of its name.
	// +optional
	SetUID types.UID `json:"setUID,omitempty"`
	// SetGeneration is the set's when the members stopped. A change may have started one that has no pod.
	// +optional
	SetGeneration int64 `json:"setGeneration,omitempty"`
	// Deadline is when the present step is given up.
	// +optional
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// +optional
	Failure *Failure `json:"failure,omitempty"`
	// Round counts the times that new volumes were begun. It keeps their names apart.
	// +optional
	Round int32 `json:"round,omitempty"`
	// Rehearsed is set once a move has no more to try while the pods run.
	// +optional
	Rehearsed bool `json:"rehearsed,omitempty"`
	// Method is how a move gets the data across: Snapshot or Copy.
	// +optional
	Method Method `json:"method,omitempty"`
	// MethodReason says why a move that could choose does not use a snapshot.
	// +optional
	MethodReason string `json:"methodReason,omitempty"`
	// HasPods is set from just before the swap creates a pod, until all its pods have gone.
	// +optional
	HasPods bool `json:"hasPods,omitempty"`
	// MountTried is set once the new volumes have been mounted on trial, or that has been given up.
	// +optional
	MountTried bool `json:"mountTried,omitempty"`
	// Warnings are what the swap went on in spite of.
	// +listType=atomic
	// +optional
	Warnings []string `json:"warnings,omitempty"`
	// ClaimsHeld is set from just before Stop deletes the claims under a finalizer, unless that has been put back.
	// +optional
	ClaimsHeld bool `json:"claimsHeld,omitempty"`
	// Switching is set from just before the first claim is deleted, unless that has been put back.
	// +optional
	Switching bool `json:"switching,omitempty"`
	// Exposed is set once a pod that the swap was not holding down may have run on a new volume.
	// +optional
	Exposed bool `json:"exposed,omitempty"`
	// Members are those that stop.
	// +listType=atomic
	// +optional
	Members []SwapMember `json:"members,omitempty"`
	// Claims are all of the members' claims.
	// +listType=atomic
	// +optional
	Claims []SwapClaim `json:"claims,omitempty"`
	// Discards are the scratch claims whose volumes are being deleted.
	// +listType=atomic
	// +optional
	Discards []Discard `json:"discards,omitempty"`
	// Stopped is when the first pod was told to stop.
	// +optional
	Stopped *metav1.MicroTime `json:"stopped,omitempty"`
	// Unmounted is when the stopped pods were seen to have ended, in a move that waits for the driver to unstage.
	// +optional
	Unmounted *metav1.MicroTime `json:"unmounted,omitempty"`
	// Switched is when the members were let start on the new volumes, and the old ones were kept.
	// +optional
	Switched *metav1.MicroTime `json:"switched,omitempty"`
	// Ready is when all the members were Ready again. It stays unset if the set has none of them now.
	// +optional
	Ready *metav1.MicroTime `json:"ready,omitempty"`
	// Ended is when the swap came to the step Done.
	// +optional
	Ended *metav1.Time `json:"ended,omitempty"`
}

// Failure is why a swap did not succeed.
type Failure struct {
	// Step is where the swap failed.
	Step Step `json:"step"`
	// Reason becomes the Succeeded condition's reason.
	Reason string `json:"reason"`
	// Message gives the cause. It ends with the remedies, if there are any.
	Message string `json:"message"`
	// Remedies are the shell commands that get past the failure.
	// +optional
	// +listType=atomic
	Remedies []string `json:"remedies,omitempty"`
	// KeepNew is set if the new volumes may hold the only copy of something, so that they are kept and not deleted.
	// +optional
	KeepNew bool `json:"keepNew,omitempty"`
}

// SwapMember is one member of a swap.
type SwapMember struct {
	// Name is the member's pod name, or else deploy/NAME or pvc/NAME.
	Name string `json:"name"`
	// Ordinal is the member's number.
	Ordinal int32 `json:"ordinal"`
	// Node is where the new volumes are made. It is empty while their zone has no node.
	// +optional
	Node string `json:"node,omitempty"`
	// FullNodes are those for which the driver had no room.
	// +listType=atomic
	// +optional
	FullNodes []string `json:"fullNodes,omitempty"`
	// PodUID is the pod that was stopped, if there was one.
	// +optional
	PodUID types.UID `json:"podUID,omitempty"`
	// Copy is set in a move by copy.
	// +optional
	Copy *MemberCopy `json:"copy,omitempty"`
}

// SwapClaim is one claim of a swap.
type SwapClaim struct {
	// Name is the claim's name.
	Name string `json:"name"`
	// Member is the name of its member.
	Member string `json:"member"`
	// Template is the name of its claim template, or its own name if it is mounted by name.
	Template string `json:"template"`
	// Manifest is the claim on its old volume, as JSON that kubectl can create.
	Manifest string `json:"manifest"`
	// OldVolume is the PV that the claim had. A claim in spec.seeds had none.
	// +optional
	OldVolume Volume `json:"oldVolume,omitzero"`
	// NewVolume is the PV that the claim is to have.
	// +optional
	NewVolume *Volume `json:"newVolume,omitempty"`
	// NewVolumeRef is the claimRef that a volume from spec.from.volumes had, and gets back on a failure.
	// +optional
	NewVolumeRef *corev1.ObjectReference `json:"newVolumeRef,omitempty"`
	// VolumeSnapshot is what the new volume is made from.
	// +optional
	VolumeSnapshot string `json:"volumeSnapshot,omitempty"`
	// SnapshotClass is for the snapshots that a move takes.
	// +optional
	SnapshotClass string `json:"snapshotClass,omitempty"`
	// StorageClass is the class of the new volume.
	// +optional
	StorageClass string `json:"storageClass,omitempty"`
	// Shape is set if the claim is to ask for something else than Manifest does.
	// +optional
	Shape *ClaimShape `json:"shape,omitempty"`
	// Available is set if the new volume is a PV that was Available, in a class that has no provisioner. It is never deleted.
	// +optional
	Available bool `json:"available,omitempty"`
	// +optional
	Scratch *Scratch `json:"scratch,omitempty"`
	// Reader is the claim through which the old volume is snapshotted or mounted, once the claim itself is being deleted.
	// +optional
	Reader *Scratch `json:"reader,omitempty"`
	// Probe is the claim of an empty volume that shows whether the class makes separate storage.
	// +optional
	Probe *Scratch `json:"probe,omitempty"`
	// Separate is set once the class is known to make volumes that share no storage with the old one.
	// +optional
	Separate bool `json:"separate,omitempty"`
	// Tracked is set if a hold or a VolumeAttachment shows when the old volume has left its node.
	// +optional
	Tracked bool `json:"tracked,omitempty"`
	// NewTracked is the same for the new volume of a copy.
	// +optional
	NewTracked bool `json:"newTracked,omitempty"`
	// FailingSince is when the driver began to refuse the claim's snapshot or new volume.
	// +optional
	FailingSince *metav1.MicroTime `json:"failingSince,omitempty"`
}

// Volume names a PV.
type Volume struct {
	// Name is the PV's name.
	Name string `json:"name"`
	// UID tells the PV from another of its name.
	UID types.UID `json:"uid"`
}

// Scratch is the claim through which a new volume is made.
type Scratch struct {
	// Name is the scratch claim's name.
	Name string `json:"name"`
	// UID tells the scratch claim from another of its name.
	// +optional
	UID types.UID `json:"uid,omitempty"`
}

// Discard is a scratch claim that is no longer wanted, with its volume if that is known.
type Discard struct {
	Scratch `json:",inline"`
	// +optional
	Volume *Volume `json:"volume,omitempty"`
	// HadFiles is set if the new volume was not empty. It may be somebody's folder, so it is left behind.
	// +optional
	HadFiles bool `json:"hadFiles,omitempty"`
}

// Value is zero for text that the API server would not have taken.
func (d Duration) Value() time.Duration {
	value, _ := time.ParseDuration(string(d))
	return value
}

// Running tells whether the swap may still change its members' pods or claims.
func (s *VolumeSwap) Running() bool { return s.Status.Step != StepDone && s.Status.Switched == nil }

// Outcome is the Succeeded condition. It is Unknown until the controller has written one.
func (s *VolumeSwap) Outcome() metav1.Condition {
	if condition := meta.FindStatusCondition(s.Status.Conditions, Succeeded); condition != nil {
		return *condition
	}
	return metav1.Condition{Type: Succeeded, Status: metav1.ConditionUnknown}
}

// Claim is the entry of that name, which must exist.
func (s *SwapStatus) Claim(name string) *SwapClaim {
	return &s.Claims[slices.IndexFunc(s.Claims, func(c SwapClaim) bool { return c.Name == name })]
}

// Member is the entry of that name, which must exist.
func (s *SwapStatus) Member(name string) *SwapMember {
	return &s.Members[slices.IndexFunc(s.Members, func(m SwapMember) bool { return m.Name == name })]
}
