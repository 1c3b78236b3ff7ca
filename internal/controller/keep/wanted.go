package keep

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// whoWaits says which swap, rollout, claim or member wants a Released volume. It is empty if none does.
// Only the namespaces that may have the volume count, so that no stranger can keep it for ever.
func (v *volume) whoWaits(ctx context.Context) (string, error) {
	record, err := lookup.Find[v1alpha1.VolumeRecord](ctx, v.Client, "", v.pv.Name)
	if err != nil {
		return "", err
	}
	namespaces := []string{retention.LastClaim(v.pv, v.note).Namespace}
	if record != nil && record.Annotations[v1alpha1.AllowNamespaceAnnotation] != "" {
		namespaces = append(namespaces, record.Annotations[v1alpha1.AllowNamespaceAnnotation])
	}
	for _, find := range []func(context.Context, []string) (string, error){v.waitingSwap, v.waitingRollout, v.waitingClaim} {
		if waits, err := find(ctx, namespaces); waits != "" || err != nil {
			return waits, err
		}
	}
	return v.waitingMember(ctx, v.Client)
}

// waitingSwap also counts one of any namespace that has passed its checks.
func (v *volume) waitingSwap(ctx context.Context, namespaces []string) (string, error) {
	var swaps v1alpha1.VolumeSwapList
	err := v.Client.List(ctx, &swaps)
	for _, swap := range lookup.Pointers(swaps.Items) {
		allowed := slices.Contains(namespaces, swap.Namespace) || len(swap.Status.Claims) > 0
		if allowed && swap.Running() && slices.Contains(slices.Collect(maps.Values(swap.Spec.From.Volumes)), v.pv.Name) {
			return fmt.Sprintf("swap %s/%s is about to use it", swap.Namespace, swap.Name), nil
		}
	}
	return "", err
}

// waitingRollout finds an undo whose later members have no swap yet.
func (v *volume) waitingRollout(ctx context.Context, namespaces []string) (string, error) {
	var rollouts v1alpha1.VolumeRolloutList
	err := v.Client.List(ctx, &rollouts)
	if lookup.KindMissing(err) || apierrors.IsForbidden(err) {
		return "", nil // no rollout runs until the CRD and the role are upgraded
	}
	for _, r := range lookup.Pointers(rollouts.Items) {
		names := slices.Contains(slices.Collect(maps.Values(r.Spec.Swap.From.Volumes)), v.pv.Name)
		if names && !r.Ended() && slices.Contains(namespaces, r.Namespace) {
			return fmt.Sprintf("rollout %s/%s is about to use it", r.Namespace, r.Name), nil
		}
	}
	return "", err
}

// waitingMember also counts one that has no claim yet: an OrderedReady set makes it only once the lower ordinals are Ready.
func (v *volume) waitingMember(ctx context.Context, reader client.Reader) (string, error) {
	if !v.note.Reusable() {
		return "", nil
	}
	last := v.note.Claim
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, reader, last.Namespace, last.Name)
	if err != nil {
		return "", err
	}
	exists := claim != nil && claim.DeletionTimestamp == nil
	if !exists {
		claim = &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: last.Namespace, Name: last.Name}}
	}
	slot, err := v.reuser(ctx, reader, claim)
	if slot == nil || (!exists && !slot.InRange()) {
		return "", err
	}
	return fmt.Sprintf("member %s/%s is to get it back, for as long as its set has the annotation %s", last.Namespace, slot.Name(), v1alpha1.ReuseAnnotation), nil
}

// waitingClaim finds one that names the PV.
func (v *volume) waitingClaim(ctx context.Context, namespaces []string) (string, error) {
	for _, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			continue // a mistyped annotation
		}
		var claims corev1.PersistentVolumeClaimList
		if err := v.Client.List(ctx, &claims, client.InNamespace(namespace)); err != nil {
			return "", err
		}
		for _, claim := range lookup.Pointers(claims.Items) {
			if claim.Spec.VolumeName == v.pv.Name {
				return fmt.Sprintf("claim %s/%s names it as its volume", claim.Namespace, claim.Name), nil
			}
		}
	}
	return "", nil
}
