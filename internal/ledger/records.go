package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// RecordName is the name of the record for a CreateVolume request or a PV: that name itself, if an object may have it.
func RecordName(name string) string {
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	return "volume-" + volumes.Hash(name)
}

// Record returns [ErrNotFound] if there is none, or only one from another cluster.
func (l *Ledger) Record(ctx context.Context, name string) (*v1alpha1.VolumeRecord, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return nil, err
	}
	record, err := l.records.Get(ctx, "", name)
	if err == nil && record.Spec.Cluster != cluster {
		return nil, fmt.Errorf("record %q is from another cluster: %w", name, ErrNotFound)
	}
	return record, err
}

// Records lists every record.
func (l *Ledger) Records(ctx context.Context) ([]*v1alpha1.VolumeRecord, error) {
	return l.listRecords(ctx, kube.Filter{})
}

// RecordsOfVolume lists the records of one volume. There are several if several PVs have had its ID.
func (l *Ledger) RecordsOfVolume(ctx context.Context, volume volumes.Volume) ([]*v1alpha1.VolumeRecord, error) {
	return l.listRecords(ctx, kube.Filter{Labels: labels.Set{v1alpha1.VolumeLabel: volume.Hash()}})
}

// RecordsOfClaim lists the records of every claim that has had this name.
func (l *Ledger) RecordsOfClaim(ctx context.Context, namespace, name string) ([]*v1alpha1.VolumeRecord, error) {
	return l.listRecords(ctx, kube.Filter{Fields: fields.Set{claimNamespaceField: namespace, claimNameField: name}})
}

func (l *Ledger) listRecords(ctx context.Context, filter kube.Filter) ([]*v1alpha1.VolumeRecord, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return nil, err
	}
	records, err := l.records.List(ctx, filter)
	return slices.DeleteFunc(records, func(record *v1alpha1.VolumeRecord) bool { return record.Spec.Cluster != cluster }), err
}

// EditRecord stores what edit makes of the named record, and returns the result. edit gets an
// empty record if there is none, and runs again if another writer came first. Nothing is stored
// if it fails or changes nothing.
func (l *Ledger) EditRecord(ctx context.Context, name string, edit func(*v1alpha1.VolumeRecord) error) (*v1alpha1.VolumeRecord, error) {
	return l.EditKnownRecord(ctx, name, nil, edit)
}

// EditKnownRecord is [Ledger.EditRecord] for a caller that may have a copy of the record, as from a cache.
// It reads the record only if that copy turns out to be old.
func (l *Ledger) EditKnownRecord(
	ctx context.Context, name string, known *v1alpha1.VolumeRecord, edit func(*v1alpha1.VolumeRecord) error,
) (record *v1alpha1.VolumeRecord, err error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return nil, err
	}
	err = untilStored(ctx, func() error {
		stored := known
		known = nil
		if stored == nil || stored.ResourceVersion == "" {
			stored, err = l.records.Get(ctx, "", name)
		}
		if errors.Is(err, ErrNotFound) {
			stored = &v1alpha1.VolumeRecord{ObjectMeta: metav1.ObjectMeta{Name: name}}
		} else if err != nil {
			return err
		}
		record = stored.DeepCopy()
		if record.Spec.Cluster != cluster {
			record.Annotations, record.Spec, record.Status = nil, v1alpha1.RecordSpec{Cluster: cluster}, v1alpha1.RecordStatus{}
		}
		unedited := record.DeepCopy()
		if err := edit(record); err != nil || equality.Semantic.DeepEqual(unedited, record) {
			return err
		}
		return l.ChangeRecord(ctx, stored, record)
	})
	if err != nil {
		return nil, err
	}
	return record, nil
}

// ChangeRecord stores record, an edited copy of before, unless the two are equal.
// It returns [ErrConflict] if the stored record is no longer before.
func (l *Ledger) ChangeRecord(ctx context.Context, before, record *v1alpha1.VolumeRecord) error {
	if equality.Semantic.DeepEqual(before, record) {
		return nil
	}
	delete(record.Labels, v1alpha1.VolumeLabel)
	if id := record.Status.VolumeID; id != "" {
		metav1.SetMetaDataLabel(&record.ObjectMeta, v1alpha1.VolumeLabel, volumes.Volume{Driver: record.Spec.Driver, ID: id}.Hash())
	}
	if before.ResourceVersion == "" {
		return l.records.Create(ctx, record)
	}
	return l.records.Change(ctx, before, record)
}

// Note adds an entry to the named record's timeline, unless the record has gone.
func (l *Ledger) Note(ctx context.Context, name, reason, message string) error {
	_, err := l.EditRecord(ctx, name, func(record *v1alpha1.VolumeRecord) error {
		if record.Spec.Driver != "" {
			record.Note(time.Now(), reason, message)
		}
		return nil
	})
	return err
}

// DropRecord removes a record. It returns [ErrConflict] if the record has changed since it was read.
func (l *Ledger) DropRecord(ctx context.Context, record *v1alpha1.VolumeRecord) error {
	return l.records.Delete(ctx, record)
}
