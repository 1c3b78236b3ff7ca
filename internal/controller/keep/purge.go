package keep

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

// purge answers a request on the volume's record, if there is one. A refusal takes the request off, so it never
// acts at a later time. Otherwise it stays until the PV is handed over, so a crash or a conflict does not lose it.
func (v *volume) purge(ctx context.Context) (purged bool, err error) {
	cached, err := lookup.Find[v1alpha1.VolumeRecord](ctx, v.Cache, "", v.pv.Name)
	if cached == nil || cached.Annotations[v1alpha1.PurgeAnnotation] == "" {
		return false, err
	}
	live := &corev1.PersistentVolume{}
	if err := v.Client.Get(ctx, client.ObjectKeyFromObject(v.pv), live); err != nil {
		return false, err
	}
	v.pv = live
	request, refusal, err := v.judgePurge(ctx)
	if err != nil {
		return false, err
	}
	_, err = v.Ledger.EditRecord(ctx, v.pv.Name, func(record *v1alpha1.VolumeRecord) error {
		uid := record.Annotations[v1alpha1.PurgeAnnotation]
		switch purged = uid == string(v.pv.UID) && refusal == ""; {
		case purged && record.Status.State != v1alpha1.Deleted:
			record.Note(time.Now(), v1alpha1.Purged, "it was deleted on request")
		case !purged && uid != "":
			delete(record.Annotations, v1alpha1.PurgeAnnotation)
			record.Note(time.Now(), v1alpha1.PurgeRefused, cmp.Or(refusal, "the request was for an earlier PV of this name"))
		}
		return nil
	})
	if err != nil || !purged {
		return false, err
	}
	if _, err := v.destroy(ctx, request); err != nil {
		return true, err
	}
	_, err = v.Ledger.EditRecord(ctx, v.pv.Name, func(record *v1alpha1.VolumeRecord) error {
		delete(record.Annotations, v1alpha1.PurgeAnnotation)
		return nil
	})
	return true, err
}

// judgePurge gathers the evidence, and says why the volume cannot be purged, if it cannot.
func (v *volume) judgePurge(ctx context.Context) (request gate.Purge, why string, err error) {
	if v.note, err = retention.Read(v.pv); err != nil {
		return request, err.Error(), nil //nolint:nilerr // a cause, not a failure
	}
	waiter, err := v.whoWaits(ctx)
	if err != nil {
		return request, "", err
	}
	if request.Unclaimed, err = v.unclaimed(ctx, waiter); err != nil {
		return request, "", err
	}
	if request.All, err = allVolumes(ctx, v.Client); err != nil {
		return request, "", err
	}
	if refusal := gate.Decide(request); refusal != nil {
		why = refusal.Message
	}
	return request, why, nil
}
