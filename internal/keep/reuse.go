package keep

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

// offer gives the volume to its recreated claim, by UID. It tells whether there is such a claim, even one that cannot have it.
func (v *volume) offer(ctx context.Context) (bool, error) {
	if claim, err := v.reusingClaim(ctx, v.Cache); claim == nil {
		return false, err
	}
	claim, err := v.reusingClaim(ctx, v.Client)
	if claim == nil {
		return false, err
	}
	namespace, err := lookup.Find[corev1.Namespace](ctx, v.Client, "", claim.Namespace)
	if namespace == nil {
		return true, err
	}
	record, err := lookup.Find[v1alpha1.VolumeRecord](ctx, v.Cache, "", v.pv.Name)
	if err != nil {
		return true, err
	}
	orPurge := "; to start empty instead, delete it with: kubectl ordinal purge pv/" + v.pv.Name
	if cause := kept.MayGoTo(v.pv, v.note, namespace, record); cause != nil {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(report.ReuseRefused), "%v%s", cause, orPurge)
		return true, nil
	}
	if cause := kept.Fits(v.pv, claim); cause != nil {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(report.ReuseRefused),
			"%v; apply the set with a claim template that fits, and then run: kubectl delete pvc -n %s %s%s", cause, claim.Namespace, claim.Name, orPurge)
		return true, nil
	}
	err = v.change(ctx, func() { kept.Point(v.pv, v1alpha1.Claim{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}) })
	if err == nil {
		v.Events.Eventf(claim, corev1.EventTypeNormal, string(report.Reused), "it gets its kept volume %s back", v.pv.Name)
	}
	return true, err
}

// reusingClaim is the unbound claim, of a set with reuse, whose last volume this is. It is nil if there is none.
func (v *volume) reusingClaim(ctx context.Context, reader client.Reader) (*corev1.PersistentVolumeClaim, error) {
	if !v.note.Reusable() {
		return nil, nil
	}
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, reader, v.note.Claim.Namespace, v.note.Claim.Name)
	if claim == nil || claim.DeletionTimestamp != nil || (claim.Spec.VolumeName != "" && claim.Spec.VolumeName != v.pv.Name) {
		return nil, err
	}
	slot, err := lookup.Slot(ctx, reader, claim)
	if slot == nil || !policy.Annotations(slot.Set.Annotations).True(v1alpha1.ReuseAnnotation) {
		return nil, err
	}
	var namesakes corev1.PersistentVolumeList
	if err := v.Cache.List(ctx, &namesakes, client.MatchingFields{byNotedClaim: claim.Namespace + "/" + claim.Name}); err != nil {
		return nil, err
	}
	for _, other := range lookup.Pointers(namesakes.Items) {
		// One that is not kept yet lost its claim last of all.
		note, _ := kept.Read(other)
		if other.UID != v.pv.UID && other.DeletionTimestamp == nil && claim.Spec.VolumeName == "" && note.Reusable() && (note.Since == nil || v.note.Since.Before(note.Since)) {
			return nil, nil
		}
	}
	return claim, nil
}
