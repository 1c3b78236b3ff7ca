package keep

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
)

func (v *volume) wish(ctx context.Context, reader client.Reader, claim *corev1.PersistentVolumeClaim) (retention.Wish, error) {
	slot, setErr := lookup.Slot(ctx, reader, claim)
	namespace, namespaceErr := lookup.Find[corev1.Namespace](ctx, reader, "", claim.Namespace)
	class, classErr := lookup.Find[storagev1.StorageClass](ctx, reader, "", v.pv.Spec.StorageClassName)
	if err := cmp.Or(setErr, namespaceErr, classErr); err != nil {
		return retention.Wish{}, err
	}
	w := retention.Wish{There: map[string]types.UID{}, Member: slot != nil}
	consider := func(from string, object metav1.ObjectMeta, deleting bool) {
		if !deleting {
			w.There[from] = object.UID
		}
		keepFor, err := policy.KeepFor(object.GetAnnotations())
		if err != nil {
			keepFor = retention.Fallback // whoever wrote it wants the volume kept
			v.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.BadAnnotation), "%s %q: %v; until then it counts as %s", from, object.GetName(), err, retention.Fallback)
		}
		if keepFor != "" {
			w.KeepFor, w.From = keepFor, from
		}
	}
	if class != nil {
		consider(retention.FromClass, class.ObjectMeta, class.DeletionTimestamp != nil)
	}
	if namespace != nil {
		consider(retention.FromNamespace, namespace.ObjectMeta, namespace.DeletionTimestamp != nil)
		w.NamespaceUID = namespace.UID
	}
	considerSet := func(set member.Set) {
		object := metav1.ObjectMeta{Name: set.Name, UID: set.UID, Annotations: set.Annotations}
		consider(cmp.Or(string(set.Kind), retention.FromSet), object, set.Deleting)
	}
	if slot != nil {
		considerSet(slot.Set)
		return w, nil
	}
	askers, err := v.askers(ctx, reader, claim)
	for _, set := range askers {
		considerSet(set)
	}
	own := metav1.ObjectMeta{Name: claim.Name, UID: claim.UID, Annotations: policy.OfClaim(claim.Annotations)}
	consider(retention.FromClaim, own, claim.DeletionTimestamp != nil)
	return w, err
}

// whileBound acts on keep-for now, since the set and its annotations may be deleted before the claim.
// With nothing to protect the volume, it gives the PV its own policy back. It returns when to look again.
func (v *volume) whileBound(ctx context.Context, claim *corev1.PersistentVolumeClaim) (time.Duration, error) {
	w, err := v.wish(ctx, v.Cache.Trimmed, claim)
	if err != nil {
		return 0, err
	}
	sharedWith, err := v.keptInSameFolder(ctx, claim)
	switch {
	case err != nil || (v.note == nil && w.KeepFor == "" && sharedWith == "" && !retention.Pinned(v.pv)):
		return 0, err
	case w.NamespaceUID == "":
		return 0, errNamespaceUnknown
	case v.note == nil:
		v.note = &retention.Note{Policy: v.pv.Spec.PersistentVolumeReclaimPolicy}
	case browsing.IsLent(v.pv):
		return v.whileBrowsed(ctx)
	case v.note.LentTo(v1alpha1.ClaimFor(claim), w):
		return v.whileLent(ctx, claim, w)
	}
	v.note.Bind(v1alpha1.ClaimFor(claim), w.NamespaceUID)
	if err := v.followWish(ctx, claim, w); err != nil {
		return 0, err
	}
	request := gate.Unprotect{PV: v.pv, Note: v.note, Binding: gate.Binding{Claim: claim}, SharedWith: sharedWith, Now: time.Now()}
	if gate.Decide(request) == nil { // the cache is enough for a no
		if request.Binding, err = v.binding(ctx); err != nil {
			return 0, err
		}
		if refusal, err := destroy.Unprotect(ctx, v.Client, request); refusal == nil {
			return 0, err
		}
	}
	again := v.note.EndProbation(request.Now)
	if again == 0 && v.note.For == "" {
		again = v.Recheck // no watch reports on a claim's owners
	}
	return again, v.change(ctx, func() { v.note.Write(v.pv) })
}

var errNamespaceUnknown = errors.New("the claim's namespace is not in the cache yet")

// whileLent leaves a kept volume its time and its member. If that time runs out, or the borrower
// has a keep-for of its own, the time starts again once the borrower has gone.
func (v *volume) whileLent(ctx context.Context, borrower *corev1.PersistentVolumeClaim, w retention.Wish) (time.Duration, error) {
	if !v.note.Kept() {
		return 0, nil
	}
	waiting, slot, err := v.reusingClaim(ctx, v.Cache.Trimmed)
	if err != nil {
		return 0, err
	}
	if waiting != nil {
		v.Events.Eventf(waiting, corev1.EventTypeWarning, string(reasons.ReuseRefused),
			"its kept volume %s is bound to claim %s/%s; delete that claim, which leaves the volume unharmed%s",
			v.pv.Name, borrower.Namespace, borrower.Name, orEmpty(slot))
	}
	left := time.Until(v.note.Until.Time)
	if left > 0 && w.KeepFor == "" {
		return left, nil
	}
	if w.KeepFor.Value() > v.note.Period() {
		v.note.For = w.KeepFor
	}
	return 0, v.setWanted(ctx, true)
}

// whileBrowsed is whileLent for a browse, which has no keep-for of its own. A claim that waits to get the volume back is
// made to name it, so that neither a provisioner nor an idle PV gives that claim an empty disk meanwhile.
func (v *volume) whileBrowsed(ctx context.Context) (time.Duration, error) {
	if !v.note.Kept() {
		return 0, nil
	}
	waiting, again, err := v.entitledClaim(ctx)
	if err != nil {
		return 0, err
	}
	if waiting != nil {
		if err := lookup.Patch(ctx, v.Client, waiting, func() {
			waiting.Spec.VolumeName = v.pv.Name
			metav1.SetMetaDataLabel(&waiting.ObjectMeta, v1alpha1.AwaitsVolumeLabel, string(v.pv.UID))
		}); err != nil {
			return 0, err
		}
		v.Events.Eventf(waiting, corev1.EventTypeWarning, string(reasons.ReuseRefused),
			"it gets its kept volume %s back once a browse has ended; to end that browse now, delete pod %s/%s",
			v.pv.Name, v.pv.Spec.ClaimRef.Namespace, browsing.ClaimOf(v.pv).Pod)
	}
	if left := time.Until(v.note.Until.Time); left > 0 {
		return sooner(left, again), nil
	}
	return again, v.setWanted(ctx, true)
}

// followWish reads live before it lets a wish change a keep-for.
func (v *volume) followWish(ctx context.Context, claim *corev1.PersistentVolumeClaim, w retention.Wish) error {
	if !v.note.Contradicts(w) {
		v.note.Follow(w, false)
		return nil
	}
	w, wishErr := v.wish(ctx, v.Client, claim)
	binding, bindingErr := v.binding(ctx)
	if err := cmp.Or(wishErr, bindingErr); err != nil {
		return err
	}
	if v.note.Follow(w, binding.Leaving()) {
		v.Events.Eventf(claim, corev1.EventTypeWarning, string(reasons.BadAnnotation),
			"its %s was replaced by one without %s, and the volume stays protected; add the annotation again, and remove it from there if you no longer want it",
			v.note.From, v1alpha1.KeepForAnnotation)
	}
	return nil
}
