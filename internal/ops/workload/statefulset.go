package workload

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// statefulSet has one member for each ordinal.
type statefulSet struct {
	podHold
	// set is nil once the swap's own has gone.
	set     *appsv1.StatefulSet
	version Version
	// sets are all those of the namespace.
	sets appsv1.StatefulSetList
}

func readStatefulSet(ctx context.Context, c client.Client, from client.Reader, swap *v1alpha1.VolumeSwap) (*statefulSet, error) {
	w := &statefulSet{}
	w.podHold = podHold{c: c, swap: swap, owner: w}
	set, err := lookup.Find[appsv1.StatefulSet](ctx, from, swap.Namespace, swap.Spec.StatefulSet)
	if set == nil {
		return w, err
	}
	w.version = Version{set.UID, set.Generation}
	if isOriginal(swap, set) {
		w.set = set
	}
	return w, nil
}

func (w *statefulSet) String() string   { return fmt.Sprintf("StatefulSet %q", w.swap.Spec.StatefulSet) }
func (w *statefulSet) Version() Version { return w.version }
func (w *statefulSet) Gone() bool       { return w.set == nil }

func (w *statefulSet) member(ordinal int32) member.Member {
	return member.Member{Set: member.SetOf(w.set), Ordinal: ordinal}
}

func (w *statefulSet) Present(m v1alpha1.SwapMember) bool {
	return w.set != nil && w.member(m.Ordinal).InRange()
}

func (w *statefulSet) Members(ctx context.Context, pods []corev1.Pod) ([]Member, error) {
	if len(w.set.Spec.VolumeClaimTemplates) == 0 {
		return nil, step.Refuse(reasons.Set, "%s has no volumeClaimTemplates, so its members have no volumes of their own", w)
	}
	annotated, _ := policy.ParseSet(w.set.Annotations) // one that does not parse has its own Event
	var members []Member
	for _, ordinal := range slices.Sorted(slices.Values(w.swap.Spec.Ordinals)) {
		m := w.member(ordinal)
		pod := lifecycle.PodNamed(pods, m.Name())
		members = append(members, Member{
			Name: m.Name(), Ordinal: ordinal, Slots: m.Slots(), ClaimNames: sift.Map(m.Slots(), member.Slot.Claim), Pod: pod, Next: placement.NextPod(m, pod),
			Present: m.InRange(), Ordered: m.Set.Ordered, Zone: annotated.Zone(ordinal),
			Pods: sift.Only([]*corev1.Pod{pod}, func(pod *corev1.Pod) bool { return pod != nil }),
		})
	}
	return members, w.c.List(ctx, &w.sets, client.InNamespace(w.swap.Namespace))
}

func (w *statefulSet) NewClaim(slot member.Slot) (*corev1.PersistentVolumeClaim, error) {
	return pvc.FromTemplate(slot), nil
}

// CheckClaim refuses a claim that may be another set's: a-b-c-0 is template a-b of set c, and template a of set b-c.
func (w *statefulSet) CheckClaim(claim *corev1.PersistentVolumeClaim) error {
	for _, slot := range member.Match(claim, lookup.Pointers(w.sets.Items)) {
		if slot.Set.Name != w.set.Name {
			return step.Refuse(reasons.Claim, "claim %s may be that of member %s of StatefulSet %q, so it is left alone; if it is not, give it the labels that only %q selects",
				claim.Name, slot.Name(), slot.Set.Name, w.set.Name)
		}
	}
	return nil
}

// CheckOwner refuses a pod that is not the set's. Once that has gone, a later set of its name will do: its pod has the claims that are put back.
func (w *statefulSet) CheckOwner(pod *corev1.Pod) error {
	if pod == nil {
		return nil
	}
	owner, name := metav1.GetControllerOf(pod), w.swap.Spec.StatefulSet
	if owner == nil || owner.APIVersion != appsv1.SchemeGroupVersion.String() || owner.Kind != "StatefulSet" || owner.Name != name || (w.set != nil && owner.UID != w.set.UID) {
		return step.Refuse(reasons.Set, "pod %s does not belong to StatefulSet %q, so it is left alone", pod.Name, name)
	}
	return nil
}

func (w *statefulSet) CheckComesBack(pods []corev1.Pod) error {
	for _, ordinal := range slices.Sorted(slices.Values(w.swap.Spec.Ordinals)) {
		m := w.member(ordinal)
		if isNew(w.swap, sift.Map(m.Slots(), member.Slot.Claim)) {
			continue // it is not stopped
		}
		for lower := w.member(ordinal - 1); m.Set.Ordered && m.InRange() && lower.InRange(); lower.Ordinal-- {
			if !slices.Contains(w.swap.Spec.Ordinals, lower.Ordinal) && !lifecycle.PodReady(lifecycle.PodNamed(pods, lower.Name())) {
				return step.Refuse(reasons.Set, "the set is OrderedReady and %s is not Ready, so %s would not come back; mend %[1]s first",
					lower.Name(), m.Name())
			}
		}
	}
	return nil
}

// ClaimOwner is the set if the claim must go with it, and the set will not see to that. A set owns only the claims of its pods.
func (w *statefulSet) ClaimOwner(planned *v1alpha1.SwapClaim) *metav1.OwnerReference {
	if w.set == nil || w.Present(*w.swap.Status.Member(planned.Member)) {
		return nil
	}
	if retention := w.set.Spec.PersistentVolumeClaimRetentionPolicy; retention == nil || retention.WhenDeleted != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		return nil
	}
	owner := metav1.NewControllerRef(w.set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	owner.BlockOwnerDeletion = nil // setting it needs a right on the owner
	return owner
}
