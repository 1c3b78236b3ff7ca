package keep

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// This file has keep-for and reuse for the claims that come from no claim template.

// askers are the workloads that mount claim by name. The one whose keep-for counts is last: the longest, or else the one that asked before.
func (v *volume) askers(ctx context.Context, reader client.Reader, claim *corev1.PersistentVolumeClaim) ([]member.Set, error) {
	workloads, err := lookup.Workloads(ctx, reader, claim.Namespace)
	var before types.UID
	if v.note != nil {
		before = v.note.FromUID
	}
	rank := func(set member.Set) int64 {
		keepFor, _ := policy.KeepFor(set.Annotations) // the caller reports one that cannot be read
		if set.UID == before {
			return int64(keepFor.Value()) + 1
		}
		return int64(keepFor.Value())
	}
	askers := workloads.Mounting(claim.Namespace, claim.Name)
	slices.SortFunc(askers, func(a, b member.Set) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name)) })
	return askers, err
}

// reusingSlot is claim's place in the workload that asks for its kept volume, or nil.
func (v *volume) reusingSlot(ctx context.Context, reader client.Reader, claim *corev1.PersistentVolumeClaim) (*member.Slot, error) {
	slot, err := lookup.Slot(ctx, reader, claim)
	// Such a claim can bind no other volume, so it gets this one even if reuse has been taken off since.
	promised := claim.Spec.VolumeName == v.pv.Name && claim.Labels[v1alpha1.AwaitsVolumeLabel] == string(v.pv.UID)
	switch {
	case err != nil:
		return nil, err
	case slot != nil && (slot.Set.Reuses() || promised):
		return slot, nil
	case slot != nil || (claim.Spec.VolumeName == "" && hasDataSource(claim)):
		return nil, nil
	}
	workloads, err := lookup.Workloads(ctx, reader, claim.Namespace)
	if err != nil || (!promised && !policy.ReusesByName(claim.Annotations, workloads.Mounting(claim.Namespace, claim.Name), v.note.Reuse)) {
		return nil, err
	}
	return &workloads.Claim(claim.Namespace, claim.Name).Slots()[0], nil
}

func hasDataSource(claim *corev1.PersistentVolumeClaim) bool {
	return (claim.Spec.DataSourceRef != nil || claim.Spec.DataSource != nil) && !v1alpha1.UsesPopulator(&claim.Spec)
}

// noteReuse stores on the PV whether its claim asks for reuse, since the proxy reads no Deployment. It tells whether that has changed.
func (v *volume) noteReuse(ctx context.Context) (bool, error) {
	if !v.note.Reusable() {
		return false, nil
	}
	last := v.note.Claim
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, v.Cache.Trimmed, last.Namespace, last.Name)
	if err != nil {
		return false, err
	}
	claim = cmp.Or(claim, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: last.Namespace, Name: last.Name}})
	if slot, err := lookup.Slot(ctx, v.Cache.Trimmed, claim); slot != nil || err != nil {
		return false, err
	}
	askers, err := v.askers(ctx, v.Cache.Trimmed, claim)
	reuse := policy.ReusesByName(claim.Annotations, askers, v.note.Reuse)
	if err != nil || reuse == v.note.Reuse {
		return false, err
	}
	v.note.Reuse = reuse
	return true, v.change(ctx, func() { v.note.Write(v.pv) })
}

// ofMounter reaches the volumes of the claims that a set or a Deployment mounts by name, also if such a claim has gone.
func (c Config) ofMounter(ctx context.Context, o client.Object) (requests []reconcile.Request) {
	var names []string
	switch typed := o.(type) {
	case *appsv1.StatefulSet:
		names = member.SetOf(typed).MountedByName()
	case *appsv1.Deployment:
		names = member.ClaimsNamedIn(&typed.Spec.Template.Spec)
	}
	for _, name := range names {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: name}}
		_ = c.Cache.Trimmed.Get(ctx, client.ObjectKeyFromObject(claim), claim) // its name is enough for a volume that has a note
		requests = append(requests, c.ofClaim(ctx, claim)...)
	}
	return requests
}
