package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// clone is a copy of another workload, which need not exist yet. The swap creates all its claims, and those keep
// any pod from starting early. So there is nobody to stop, and nobody to wait for.
type clone struct {
	c    client.Client
	swap *v1alpha1.VolumeSwap
	// original is nil if it does not exist.
	original *member.Set
	// neighbours are the workloads of the copy's namespace.
	neighbours member.Workloads
	// models has what each of the copy's claims is to ask for, by its name.
	models map[string]*corev1.PersistentVolumeClaim
}

func readClone(ctx context.Context, c client.Client, from client.Reader, swap *v1alpha1.VolumeSwap) (*clone, error) {
	w, of := &clone{c: c, swap: swap}, swap.Spec.CloneOf
	there, err := lookup.Workloads(ctx, from, of.Namespace)
	if err != nil {
		return nil, err
	}
	w.original = w.find(there, of.Name)
	if w.kind() == v1alpha1.ClaimWorkload {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, from, of.Namespace, of.Name)
		if claim == nil {
			return w, err
		}
		w.original = new(there.Claim(of.Namespace, of.Name).Set)
	}
	return w, nil
}

func (w *clone) kind() v1alpha1.WorkloadKind {
	return ptr.Deref(w.swap.Spec.Workload, v1alpha1.Workload{}).Kind
}

// find returns the StatefulSet or the Deployment of this name, whichever the clone is of.
func (w *clone) find(in member.Workloads, name string) *member.Set {
	if set := sift.Named(in.Sets, name); set != nil && w.kind() == "" {
		return new(member.SetOf(set))
	}
	if deployment := sift.Named(in.Deployments, name); deployment != nil && w.kind() == v1alpha1.DeploymentWorkload {
		return new(member.OfDeployment(deployment).Set)
	}
	return nil
}

func (w *clone) String() string {
	return fmt.Sprintf("%s %q", cmp.Or(w.kind(), "StatefulSet"), w.swap.Spec.CloneOf.Name)
}

func (w *clone) Gone() bool { return w.original == nil }

func (w *clone) Members(ctx context.Context, _ []corev1.Pod) (members []Member, err error) {
	if len(w.original.ClaimTemplates) == 0 {
		return nil, step.Refuse(reasons.Set, "%s has no volumes of its own", w)
	}
	if w.neighbours, err = lookup.Workloads(ctx, w.c, w.swap.Namespace); err != nil {
		return nil, err
	}
	name, ordinals := w.swap.Spec.StatefulSet, slices.Sorted(slices.Values(w.swap.Spec.Ordinals))
	if named := w.swap.Spec.Workload; named != nil {
		name, ordinals = named.Name, []int32{0}
	}
	set, applied := w.original.CopyAs(w.swap.Namespace, name), w.find(w.neighbours, name)
	if applied != nil {
		set.PodTemplate, set.Annotations = applied.PodTemplate, applied.Annotations
	}
	annotated, _ := policy.ParseSet(set.Annotations) // one that does not parse has its own Event
	w.models = map[string]*corev1.PersistentVolumeClaim{}
	for _, ordinal := range ordinals {
		m := member.Member{Set: set, Ordinal: ordinal}
		if err := w.readModels(ctx, m, applied); err != nil {
			return nil, err
		}
		next := placement.NextPod(m, nil)
		if applied == nil {
			next.Namespace += "/" + name // the copy will have labels of its own, so its affinity terms are not about the original's pods
		}
		members = append(members, Member{
			Name: m.Name(), Ordinal: ordinal, Slots: m.Slots(), ClaimNames: sift.Map(m.Slots(), member.Slot.Claim),
			Next: next, Ordered: set.Ordered, Zone: annotated.Zone(ordinal),
		})
	}
	return members, nil
}

// readModels goes by the original's claims, since a claim template may be stale. applied is the copy, if that exists.
func (w *clone) readModels(ctx context.Context, m member.Member, applied *member.Set) error {
	originals := member.Member{Set: *w.original, Ordinal: m.Ordinal}.Slots()
	for i, slot := range m.Slots() {
		if applied != nil && !applied.HasTemplate(slot.Template) {
			return step.Refuse(reasons.Mismatch, "%s exists in namespace %q, and would not use claim %s", applied.Title(), w.swap.Namespace, slot.Claim())
		}
		like, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, w.c, w.original.Namespace, originals[i].Claim())
		switch {
		case err != nil:
			return err
		case like == nil && w.kind() != "":
			return step.Refuse(reasons.Claim, "claim %s does not exist, so nothing says what its clone should ask for", originals[i].Claim())
		case like == nil:
			like = pvc.FromTemplate(originals[i])
		}
		w.models[slot.Claim()] = pvc.Unrelated(like, w.swap.Namespace, slot.Claim())
	}
	return nil
}

func (w *clone) NewClaim(slot member.Slot) (*corev1.PersistentVolumeClaim, error) {
	return w.models[slot.Claim()], nil
}

// CheckClaim refuses a name that another set would take for that of its own claim.
func (w *clone) CheckClaim(claim *corev1.PersistentVolumeClaim) error {
	for _, slot := range member.Match(claim, w.neighbours.Sets) {
		if slot.Set.Name != w.swap.Spec.StatefulSet {
			return step.Refuse(reasons.Claim, "claim %s would be that of member %s; give the clone another name", claim.Name, slot.Name())
		}
	}
	return nil
}

func (*clone) Version() Version                                        { return Version{} }
func (*clone) CheckOwner(*corev1.Pod) error                            { return nil }
func (*clone) CheckComesBack([]corev1.Pod) error                       { return nil }
func (*clone) Strangers([]corev1.Pod, v1alpha1.SwapClaim) []corev1.Pod { return nil }
func (*clone) Pods(context.Context) ([]*corev1.Pod, error)             { return nil, nil }
func (*clone) DeletesClaimsAtStop() bool                               { return false }
func (*clone) Stop(context.Context, Run) error                         { return nil }
func (*clone) StillStopped(context.Context) (bool, error)              { return true, nil }
func (*clone) ClaimOwner(*v1alpha1.SwapClaim) *metav1.OwnerReference   { return nil }
func (*clone) Release(context.Context) error                           { return nil }
func (*clone) Present(v1alpha1.SwapMember) bool                        { return false }
func (*clone) Unready(context.Context) (string, *corev1.Pod, error)    { return "", nil, nil }

// MayHaveRun is false, since a claim that has got its volume keeps it whatever happens next.
func (*clone) MayHaveRun(context.Context) (bool, error) { return false, nil }

func (*clone) CheckReplacement(_ context.Context, _, _ *corev1.PersistentVolumeClaim) error {
	return nil
}
