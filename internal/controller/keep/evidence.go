package keep

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

// binding reads live whether a bound volume's claim is on its way out.
func (v *volume) binding(ctx context.Context) (gate.Binding, error) {
	claim, err := v.claim(ctx, v.Client)
	if claim == nil {
		return gate.Binding{}, err
	}
	namespace, err := lookup.Find[corev1.Namespace](ctx, v.Client, "", claim.Namespace)
	if err != nil {
		return gate.Binding{}, err
	}
	binding := gate.Binding{Claim: claim, NamespaceLeaving: namespace == nil || namespace.DeletionTimestamp != nil}
	for _, ref := range claim.OwnerReferences {
		leaving, err := v.ownerLeaving(ctx, claim.Namespace, ref)
		if err != nil {
			return gate.Binding{}, err
		}
		binding.OwnerLeaving = binding.OwnerLeaving || leaving
	}
	return binding, nil
}

// ownerLeaving knows only pods, StatefulSets and Deployments, since the controller may read no other kind of owner.
func (v *volume) ownerLeaving(ctx context.Context, namespace string, ref metav1.OwnerReference) (bool, error) {
	var owner client.Object
	switch ref.APIVersion + " " + ref.Kind {
	case "v1 Pod":
		owner = &corev1.Pod{}
	case "apps/v1 StatefulSet":
		owner = &appsv1.StatefulSet{}
	case "apps/v1 Deployment":
		owner = &appsv1.Deployment{}
	default:
		return false, nil
	}
	err := v.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, owner)
	return owner.GetUID() != ref.UID || owner.GetDeletionTimestamp() != nil, client.IgnoreNotFound(err)
}

// unclaimed gathers what the gate needs to judge a volume that has lost its claim. The other PVs
// come from the cache, which is enough for a no. Before acting on a yes, read them live.
func (v *volume) unclaimed(ctx context.Context, waiter string) (gate.Unclaimed, error) {
	u := gate.Unclaimed{PV: v.pv, Note: v.note, Waiter: waiter}
	var claimErr, profileErr, classErr, allErr error
	u.Claim, claimErr = v.claim(ctx, v.Client)
	u.Profile, profileErr = lookup.Profile(ctx, v.Client, volumes.Identity(v.pv).Driver)
	u.Class, classErr = lookup.Find[storagev1.StorageClass](ctx, v.Client, "", v.pv.Spec.StorageClassName)
	u.All, allErr = allVolumes(ctx, v.Cache.Trimmed)
	err := cmp.Or(claimErr, profileErr, classErr, allErr)
	if err == nil && !u.Profile.SnapshotsOutliveVolume {
		u.Snapshots, err = destroy.WantedSnapshots(ctx, v.Client, v.pv)
	}
	return u, err
}

// allVolumes returns PVs that must not be changed.
func allVolumes(ctx context.Context, reader client.Reader) ([]*corev1.PersistentVolume, error) {
	var all corev1.PersistentVolumeList
	err := reader.List(ctx, &all, client.UnsafeDisableDeepCopy)
	return lookup.Pointers(all.Items), err
}

func (v *volume) reuseEvidence(ctx context.Context, claim *corev1.PersistentVolumeClaim) (gate.Reuse, error) {
	var records v1alpha1.VolumeRecordList
	if err := v.Cache.List(ctx, &records, client.MatchingFields{watches.RecordsByClaim: string(claim.UID)}); err != nil {
		return gate.Reuse{}, err
	}
	request := gate.Reuse{NoSpare: claim.Spec.VolumeName != "" || slices.ContainsFunc(lookup.Pointers(records.Items), v.getsNoVolume)}
	class, err := lookup.Find[storagev1.StorageClass](ctx, v.Cache, "", ptr.Deref(claim.Spec.StorageClassName, ""))
	if class == nil {
		return request, err
	}
	request.Class = class
	request.Profile, err = lookup.Profile(ctx, v.Cache, class.Provisioner)
	return request, err
}

// getsNoVolume tells whether a claim's record shows that no volume is being made for it. The populator's refusal binds
// only a CSI provisioner, and the kept PV shows whether the claim has one.
func (v *volume) getsNoVolume(record *v1alpha1.VolumeRecord) bool {
	isCSI := v.pv.Spec.CSI != nil && v.pv.Spec.CSI.Driver == record.Spec.Driver
	return isRefusal(record) && (isCSI || record.Labels[v1alpha1.PopulatesLabel] == "")
}

func isRefusal(record *v1alpha1.VolumeRecord) bool {
	return record.Status.State == v1alpha1.Refused && record.Spec.Claim != nil
}

// keptInSameFolder names a PV that is kept for claim's name, and that lies in this volume's folder. A class that
// names folders after claims gives a recreated claim the folder of its kept volume.
func (v *volume) keptInSameFolder(ctx context.Context, claim *corev1.PersistentVolumeClaim) (string, error) {
	if !volumes.HasFolder(v.pv) || (v.note == nil && v.pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain) {
		return "", nil
	}
	var noted corev1.PersistentVolumeList
	if err := v.Cache.Trimmed.List(ctx, &noted, client.MatchingFields{byNotedClaim: claim.Namespace + "/" + claim.Name}); err != nil {
		return "", err
	}
	other := sift.First(lookup.Pointers(noted.Items), func(other *corev1.PersistentVolume) bool {
		elsewhere := volumes.IsPath(v.pv) && !equality.Semantic.DeepEqual(other.Spec.NodeAffinity, v.pv.Spec.NodeAffinity)
		return other.UID != v.pv.UID && !elsewhere && volumes.Within(other, v.pv)
	})
	if other == nil {
		return "", nil
	}
	driver, err := lookup.Profile(ctx, v.Cache, volumes.Identity(v.pv).Driver)
	if err != nil || driver.SeparateVolumes {
		return "", err
	}
	return other.Name, nil
}

// replacingSwap is the swap that took the volume from its member, if that swap still exists.
func (v *volume) replacingSwap(ctx context.Context) (*v1alpha1.VolumeSwap, error) {
	return lookup.Find[v1alpha1.VolumeSwap](ctx, v.Cache, v.note.Claim.Namespace, v.note.ReplacedBy)
}

// noteReadiness notes that the volume's member has been Ready since the swap. Until then it returns when to look again.
func (v *volume) noteReadiness(ctx context.Context) (time.Duration, error) {
	if v.note.AwaitsReady == "" || v.note.Since == nil {
		return 0, nil
	}
	swap, err := v.replacingSwap(ctx)
	if err != nil || (swap != nil && swap.Status.Step != v1alpha1.StepDone) {
		return 0, err // the watch reports the swap's end
	}
	if member, err := v.unreadyMember(ctx); member != "" || err != nil {
		return v.backOff(v.note.Since.Time), err
	}
	return 0, v.change(ctx, func() { v.note.Write(v.pv) })
}

// unreadyMember names the volume's member, if that has not been Ready since the swap and is not Ready now.
func (v *volume) unreadyMember(ctx context.Context) (string, error) {
	swap, err := v.replacingSwap(ctx)
	if err != nil {
		return "", err
	}
	member := cmp.Or(v.note.AwaitsReady, v.unnotedMember(swap))
	if member == "" {
		return "", nil
	}
	pods, err := lookup.MemberPods(ctx, v.Client, v.note.Claim.Namespace, member, v.note.Claim.Name)
	if !slices.ContainsFunc(pods, lifecycle.PodReady) {
		return member, err
	}
	v.note.AwaitsReady = ""
	return "", nil
}

// unnotedMember is for a swap of a controller that did not yet note readiness, or status.ended.
// It names the volume's member if that swap ended without seeing the member Ready.
func (v *volume) unnotedMember(swap *v1alpha1.VolumeSwap) string {
	if swap == nil || swap.Status.Ended != nil || swap.Status.Ready != nil {
		return ""
	}
	for _, claim := range swap.Status.Claims {
		if claim.OldVolume.UID == v.pv.UID {
			return claim.Member
		}
	}
	return ""
}
