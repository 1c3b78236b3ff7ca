// Package workload has the kinds of owner whose members a swap can stop. Each kind is one file, and one case in [Read].
// A kind is held down either by its pods or by its claims.
package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// Workload is the part of a swap that depends on who runs the pods. No step or check asks which kind it has.
// It is the workload as it was read once, and each step reads it anew.
type Workload interface {
	// String names it, as in `StatefulSet "db"`.
	fmt.Stringer
	// Version is that of whichever workload has the name. It changes when that is edited, deleted or replaced.
	Version() Version
	// Gone is true once the workload that the swap began with is deleted, or being deleted.
	Gone() bool

	// Members returns the members that the swap names, lowest first. pods are all those of the namespace.
	Members(ctx context.Context, pods []corev1.Pod) ([]Member, error)
	// NewClaim is the claim to create for a slot that has none. It may be called only after Members.
	NewClaim(member.Slot) (*corev1.PersistentVolumeClaim, error)
	// CheckClaim refuses a claim that may be another workload's. It may be called only after Members.
	CheckClaim(*corev1.PersistentVolumeClaim) error
	// CheckOwner refuses a member's pod that the workload does not own.
	CheckOwner(*corev1.Pod) error
	// CheckComesBack refuses a member that the workload would not start again.
	CheckComesBack(pods []corev1.Pod) error
	// CheckReplacement refuses to put next in the place of old, if the workload could start on an empty disk meanwhile.
	CheckReplacement(ctx context.Context, old, next *corev1.PersistentVolumeClaim) error
	// Strangers are the pods, other than its member's and the swap's own, that name a claim.
	Strangers(pods []corev1.Pod, claim v1alpha1.SwapClaim) []corev1.Pod

	// Pods returns the pods that the members have now.
	Pods(context.Context) ([]*corev1.Pod, error)
	// DeletesClaimsAtStop is true if the members can start again only once their claims have been created again.
	DeletesClaimsAtStop() bool
	// Stop returns nil once no member runs, and none can start until Release.
	Stop(context.Context, Run) error
	// StillStopped tells whether no member can have run since Stop. It refuses if a stranger has come to use a claim.
	StillStopped(context.Context) (bool, error)
	// MayHaveRun is for a swap that is put back. It tells whether a pod that Stop was not holding down may have run.
	MayHaveRun(context.Context) (bool, error)
	// ClaimOwner is the owner that a claim which was created again must be given, or nil.
	ClaimOwner(*v1alpha1.SwapClaim) *metav1.OwnerReference
	// Release lets the members start again.
	Release(context.Context) error
	// Present tells whether the workload should have a pod for a member.
	Present(v1alpha1.SwapMember) bool
	// Unready names a pod that the workload should have, and that is not Ready. The pod is nil if it does not exist.
	Unready(context.Context) (string, *corev1.Pod, error)
}

// Read returns the workload that swap names, also if that does not exist. from is where it is read, and c does all else.
func Read(ctx context.Context, c client.Client, from client.Reader, swap *v1alpha1.VolumeSwap) (Workload, error) {
	switch named := swap.Spec.Workload; {
	case swap.Spec.CloneOf != nil:
		return readClone(ctx, c, from, swap)
	case named == nil:
		return readStatefulSet(ctx, c, from, swap)
	case named.Kind == v1alpha1.DeploymentWorkload:
		return readDeployment(ctx, c, from, swap)
	case named.Kind == v1alpha1.ClaimWorkload:
		return readSoleClaim(ctx, c, from, swap)
	case named.Kind == v1alpha1.PodWorkload:
		return newNamedPod(c, swap), nil
	default:
		return nil, step.Refuse(reasons.Set, "this controller does not know the kind of workload %q; upgrade it", named.Kind)
	}
}

// isOriginal tells whether object is the one that the swap began with, and is not being deleted.
func isOriginal(swap *v1alpha1.VolumeSwap, object metav1.Object) bool {
	return object.GetDeletionTimestamp() == nil && (swap.Status.SetUID == "" || swap.Status.SetUID == object.GetUID())
}

// Version is zero for a workload that does not exist.
type Version struct {
	UID        types.UID
	Generation int64
}

// Member is some claims and the pods that go with them.
type Member struct {
	Name    string
	Ordinal int32
	// Slots has the member's claims, and ClaimNames their names in the same order.
	Slots      []member.Slot
	ClaimNames []string
	// Pod is nil if it has none now. Next is the pod that it will get after the swap.
	Pod  *corev1.Pod
	Next placement.Pod
	// Pods has Pod, and any others that the member has.
	Pods []*corev1.Pod
	// Present is false if the workload has scaled it away.
	Present bool
	// Ordered is true if it gets its pod only once all lower members are Ready.
	Ordered bool
	// Zone is the one that the workload's annotations give it, if any.
	Zone string
}

// Run is what a running swap does for its workload.
type Run interface {
	// Save stores the swap's status.
	Save(context.Context) error
	// DeleteClaim deletes a claim, once that cannot harm its volume.
	DeleteClaim(context.Context, *corev1.PersistentVolumeClaim) error
	// ExposeIf notes that a pod which was not held down may have run on a new volume.
	ExposeIf(mayHaveRun bool)
	// SeesUnmount tells whether the swap will see for itself when the members' pods have unmounted their volumes.
	SeesUnmount(context.Context) bool
	// AwaitPod returns the wait until pod has gone or passes test. format has one verb, for the pod's name.
	AwaitPod(ctx context.Context, pod *corev1.Pod, format string, test func(*corev1.Pod) bool) error
}

// CheckUsers refuses a claim that a stranger names. Even a finished one keeps it from being deleted.
func CheckUsers(w Workload, pods []corev1.Pod, claim v1alpha1.SwapClaim) error {
	if others := w.Strangers(pods, claim); len(others) > 0 {
		return step.Refuse(reasons.Claim, "pod %s also uses claim %s; delete that pod first", others[0].Name, claim.Name)
	}
	return nil
}
