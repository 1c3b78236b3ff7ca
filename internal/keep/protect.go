package keep

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kept"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

// wish is what keep-for asks for one claim. The narrowest annotation wins.
type wish struct {
	keepFor v1alpha1.Duration
	from    string
	// there has the kinds whose object exists and is not being deleted. Only such a one can take its keep-for back.
	there        map[string]bool
	namespaceUID types.UID
}

func (v *volume) wish(ctx context.Context, reader client.Reader, claim *corev1.PersistentVolumeClaim) (wish, error) {
	slot, setErr := lookup.Slot(ctx, reader, claim)
	namespace, namespaceErr := lookup.Find[corev1.Namespace](ctx, reader, "", claim.Namespace)
	class, classErr := lookup.Find[storagev1.StorageClass](ctx, reader, "", v.pv.Spec.StorageClassName)
	if err := cmp.Or(setErr, namespaceErr, classErr); err != nil {
		return wish{}, err
	}
	w := wish{there: map[string]bool{}}
	consider := func(from string, object client.Object) {
		w.there[from] = object.GetDeletionTimestamp() == nil
		keepFor, err := policy.KeepFor(object.GetAnnotations())
		if err != nil {
			keepFor = kept.Fallback // whoever wrote it wants the volume kept
			v.Events.Eventf(claim, corev1.EventTypeWarning, string(report.BadAnnotation), "%s %q: %v; until then it counts as %s", from, object.GetName(), err, kept.Fallback)
		}
		if keepFor != "" {
			w.keepFor, w.from = keepFor, from
		}
	}
	if class != nil {
		consider(kept.FromClass, class)
	}
	if namespace != nil {
		consider(kept.FromNamespace, namespace)
		w.namespaceUID = namespace.UID
	}
	if slot != nil {
		consider(kept.FromSet, slot.Set)
	}
	return w, nil
}

// whileBound acts on keep-for now, since the set and its annotations may be deleted before the claim.
// With nothing to protect the volume, it gives it its own policy back.
func (v *volume) whileBound(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	w, err := v.wish(ctx, v.Cache, claim)
	switch {
	case err != nil || (v.note == nil && w.keepFor == ""):
		return err
	case v.note == nil:
		v.note = &kept.Note{Policy: v.pv.Spec.PersistentVolumeReclaimPolicy, For: w.keepFor, From: w.from}
	case w.keepFor == "" || w.keepFor != v.note.For || w.from != v.note.From:
		if w, err = v.wish(ctx, v.Client, claim); err != nil {
			return err
		}
		switch free, err := v.mayChange(ctx, w); {
		case err != nil:
			return err
		case free && w.keepFor == "":
			return v.change(ctx, func() { kept.Erase(v.pv, v.note.Policy) })
		case free:
			v.note.For, v.note.From = w.keepFor, w.from
		case w.keepFor.Value() > v.note.For.Value():
			v.note.For = w.keepFor // longer is always safe
		}
	}
	if w.namespaceUID == "" {
		return errNamespaceUnknown
	}
	if v.note.Until != nil || v.note.LeftBehind {
		v.note.Revive()
	}
	v.note.Claim, v.note.NamespaceUID = v1alpha1.ClaimFor(claim), w.namespaceUID
	return v.change(ctx, func() { v.note.Write(v.pv) })
}

var errNamespaceUnknown = errors.New("the claim's namespace is not in the cache yet")

// mayChange is false while the claim may be on its way out: then the policy Delete would destroy the volume at once.
func (v *volume) mayChange(ctx context.Context, w wish) (bool, error) {
	if v.note.For == "" && w.keepFor != "" {
		return true, nil
	}
	claim, err := v.claim(ctx, v.Client)
	return claim != nil && claim.DeletionTimestamp == nil && w.there[kept.FromNamespace] && (v.note.For == "" || w.there[v.note.From]), err
}
