package keep

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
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
	if waits, err := destroy.AwaitedBy(ctx, v.Client, v.pv, namespaces); waits != "" || err != nil {
		return waits, err
	}
	if waits, err := v.waitingClaim(ctx, namespaces); waits != "" || err != nil {
		return waits, err
	}
	return v.waitingMember(ctx, v.Client)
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
