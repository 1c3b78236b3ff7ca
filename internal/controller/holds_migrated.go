package controller

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// byMigratedName is the cache's index of migrated in-tree PVs, by the hash of [volumes.HeldUnder].
// The record of such a PV may have the in-tree name, by which no hold finds it.
const byMigratedName = "migratedName"

func migratedName(pv *corev1.PersistentVolume) string {
	if under := volumes.HeldUnder(pv); under != volumes.Identity(pv) {
		return under.Hash()
	}
	return ""
}

// migratedPVs names the in-tree PVs that hold is on, and so their records.
func (e *env) migratedPVs(ctx context.Context, hold *v1alpha1.VolumeHold) []reconcile.Request {
	return watches.Requests(ctx, e.cache, &corev1.PersistentVolumeList{}, byMigratedName, ledger.KeyOf(hold).Hash())
}

// recordsOf returns the records of the volume that hold is on, under either of its names.
func (h *holds) recordsOf(ctx context.Context, hold *v1alpha1.VolumeHold) ([]*v1alpha1.VolumeRecord, error) {
	records, err := h.ledger.RecordsOfVolume(ctx, ledger.KeyOf(hold).Volume)
	if err != nil {
		return nil, err
	}
	for _, pv := range h.migratedPVs(ctx, hold) {
		if slices.ContainsFunc(records, func(record *v1alpha1.VolumeRecord) bool { return record.Name == pv.Name }) {
			continue
		}
		record, err := h.ledger.Record(ctx, pv.Name)
		if err == nil {
			records = append(records, record)
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return records, err
		}
	}
	return records, nil
}
