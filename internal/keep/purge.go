package keep

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storage "k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
)

// purge answers a request on the volume's record, if there is one. The request is taken off before
// anything is deleted, so it can be lost but never acts at a later time.
func (v *volume) purge(ctx context.Context) (asked bool, err error) {
	record, err := lookup.Find[v1alpha1.VolumeRecord](ctx, v.Cache, "", v.pv.Name)
	if record == nil || record.Annotations[v1alpha1.PurgeAnnotation] == "" {
		return false, err
	}
	refusal, err := v.whyNotPurge(ctx)
	if err != nil {
		return true, err
	}
	goAhead := false
	_, err = v.Ledger.EditRecord(ctx, v.pv.Name, func(record *v1alpha1.VolumeRecord) error {
		uid := record.Annotations[v1alpha1.PurgeAnnotation]
		delete(record.Annotations, v1alpha1.PurgeAnnotation)
		switch goAhead = uid == string(v.pv.UID) && refusal == ""; {
		case goAhead:
			record.Note(time.Now(), "Purged", "it was deleted on request")
		case uid != "":
			record.Note(time.Now(), "PurgeRefused", cmp.Or(refusal, "the request was for an earlier PV of this name"))
		}
		return nil
	})
	if err != nil || !goAhead {
		return false, err
	}
	return true, v.destroy(ctx)
}

func (v *volume) whyNotPurge(ctx context.Context) (string, error) {
	claim, err := v.claim(ctx, v.Client)
	switch {
	case err != nil:
		return "", err
	case claim != nil:
		return fmt.Sprintf("it belongs to claim %s/%s", claim.Namespace, claim.Name), nil
	case v.pv.Status.Phase != corev1.VolumeReleased || v.pv.Spec.ClaimRef == nil || v.pv.Spec.ClaimRef.UID == "":
		return "its PV is not Released, so a claim may be about to bind it", nil
	case v.pv.Annotations[storage.AnnDynamicallyProvisioned] == "":
		return "its PV was made by hand, so no provisioner would delete the volume; delete that at the backend, and then the PV", nil
	}
	if wanted, err := v.wantedBySwap(ctx); wanted || err != nil {
		return "a swap is about to use it", err
	}
	return v.sharesData(ctx)
}
