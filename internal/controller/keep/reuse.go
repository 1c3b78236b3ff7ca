package keep

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// offer gives the volume to its recreated claim, by UID, or tells such a claim why it cannot have it, and returns when to try again.
func (v *volume) offer(ctx context.Context) (given bool, again time.Duration, err error) {
	claim, again, err := v.entitledClaim(ctx)
	if claim == nil {
		return false, again, err
	}
	if err := v.change(ctx, func() { v.note.Offer(v.pv, claim) }); err != nil {
		return false, 0, err
	}
	v.Events.Eventf(claim, corev1.EventTypeNormal, string(reasons.Reused), "it gets its kept volume %s back", v.pv.Name)
	return true, 0, nil
}

// entitledClaim is the recreated claim that may have the volume back, or nil. It tells a claim that may not why, and
// returns when to ask again.
func (v *volume) entitledClaim(ctx context.Context) (*corev1.PersistentVolumeClaim, time.Duration, error) {
	if claim, _, err := v.reusingClaim(ctx, v.Cache.Trimmed); claim == nil {
		return nil, 0, err
	}
	claim, slot, err := v.reusingClaim(ctx, v.Client)
	if claim == nil {
		return nil, 0, err
	}
	namespace, err := lookup.Find[corev1.Namespace](ctx, v.Client, "", claim.Namespace)
	if namespace == nil {
		return nil, 0, err
	}
	record, err := lookup.Find[v1alpha1.VolumeRecord](ctx, v.Cache, "", v.pv.Name)
	if err != nil {
		return nil, 0, err
	}
	if cause := retention.CheckNamespace(v.pv, v.note, namespace, record); cause != nil {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.ReuseRefused), "%v%s", cause, orEmpty(slot))
		return nil, v.Recheck, nil
	}
	var all corev1.PersistentVolumeList
	if err := v.Cache.Trimmed.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, 0, err
	}
	if cause := retention.CheckNoTwinInUse(v.pv, "", lookup.Pointers(all.Items)); cause != nil {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.ReuseRefused), "%v%s", cause, orEmpty(slot))
		return nil, min(v.Recheck, time.Minute), nil // a member is down, and no watch leads from a PV to its twin
	}
	if cause := retention.CheckFits(v.pv, claim); cause != nil && slot.Set.Kind != "" {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.ReuseRefused),
			"%v; delete the claim, and create it again so that it fits%s", cause, orEmpty(slot))
		return nil, v.Recheck, nil
	} else if cause != nil {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.ReuseRefused),
			"%v; run: kubectl delete -n %s %s; then, within %s, create the set again with a claim template that fits%s",
			cause, claim.Namespace, strings.Join(slot.DeleteArgs(claim.Name), " "), duration.HumanDuration(v.note.Margin()), orEmpty(slot))
		return nil, v.Recheck, nil
	}
	request, err := v.reuseEvidence(ctx, claim)
	if err != nil {
		return nil, 0, err
	}
	if refusal := gate.Decide(request); refusal != nil {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.ReuseRefused),
			"its kept volume %s is given back only once a proxy has kept the driver from making and deleting a spare volume: %s; "+
				"on an unwrapped driver the claim gets a new volume, and restore --from-volume brings the kept one back", v.pv.Name, refusal.Message)
		return nil, v.Recheck, nil
	}
	return claim, 0, nil
}

// orEmpty ends each refusal to give a volume back with the other way out.
func orEmpty(slot *member.Slot) string {
	if slot.Set.Kind != "" {
		return fmt.Sprintf("; to start the claim EMPTY instead, run: kubectl annotate --overwrite pvc -n %s %s %s=false",
			slot.Set.Namespace, slot.Claim(), v1alpha1.ClaimReuseAnnotation)
	}
	return fmt.Sprintf("; to start the set's new claims EMPTY instead, run: kubectl annotate statefulset -n %s %s %s-", slot.Set.Namespace, slot.Set.Name, v1alpha1.ReuseAnnotation)
}

// reusingClaim is the unbound claim, of a set with reuse, whose last volume this is. It is nil if there is none.
func (v *volume) reusingClaim(ctx context.Context, reader client.Reader) (*corev1.PersistentVolumeClaim, *member.Slot, error) {
	if !v.note.Reusable() {
		return nil, nil, nil
	}
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, reader, v.note.Claim.Namespace, v.note.Claim.Name)
	if claim == nil || claim.DeletionTimestamp != nil {
		return nil, nil, err
	}
	slot, err := v.reuser(ctx, reader, claim)
	if slot == nil {
		return nil, nil, err
	}
	return claim, slot, nil
}

// reuser is claim's place in a set with reuse, if this volume is the one for it to get back.
func (v *volume) reuser(ctx context.Context, reader client.Reader, claim *corev1.PersistentVolumeClaim) (*member.Slot, error) {
	if (claim.Spec.VolumeName != "" && claim.Spec.VolumeName != v.pv.Name) || pvc.BarredBy(claim) != "" {
		return nil, nil
	}
	slot, err := v.reusingSlot(ctx, reader, claim)
	if slot == nil {
		return nil, err
	}
	var namesakes corev1.PersistentVolumeList
	if err := v.Cache.Trimmed.List(ctx, &namesakes, client.MatchingFields{byNotedClaim: claim.Namespace + "/" + claim.Name}); err != nil {
		return nil, err
	}
	for _, other := range lookup.Pointers(namesakes.Items) {
		// One that is not kept yet lost its claim last of all.
		note, _ := retention.Read(other)
		if other.UID != v.pv.UID && other.DeletionTimestamp == nil && claim.Spec.VolumeName == "" && note.Reusable() && (note.Since == nil || v.note.Since.Before(note.Since)) {
			return nil, nil
		}
	}
	return slot, nil
}
