package decision

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// read fills in the fact that the decision has asked for.
func (m *Maker) read(ctx context.Context, driver Driver, f *creation.Facts, missing *creation.MissingError) (err error) {
	objects := m.objects
	switch missing.Fact {
	case creation.Namespace:
		f.Namespace, err = kubeview.AnnotationsOf(ctx, objects.Namespaces, f.Claim.Namespace)
	case creation.CSIDriver:
		f.CSIDriver, err = kubeview.AnnotationsOf(ctx, objects.Drivers, f.Driver)
	case creation.Class:
		f.Class, err = kubeview.Find(ctx, objects.Classes, "", ptr.Deref(volumes.ClassName(f.Claim), ""))
	case creation.Siblings:
		err = m.readSiblings(ctx, f)
	case creation.ClaimRecords:
		err = m.readClaimRecords(ctx, f)
	case creation.Events:
		about := fields.Set{"involvedObject.uid": string(f.Claim.UID), "reason": "Provisioning"}
		f.Events, err = objects.Events.List(ctx, kube.Filter{Namespace: f.Claim.Namespace, Fields: about})
	case creation.Snapshots:
		f.Snapshots, err = objects.Snapshots.List(ctx, kube.Filter{Namespace: f.Claim.Namespace})
		if errors.Is(err, kube.ErrNotInstalled) {
			f.NoSnapshotCRDs, err = true, nil
		}
	case creation.SourceContent:
		err = m.readSource(ctx, f, missing.Source)
	case creation.SourceRecords:
		f.SourceRecords, err = m.ledger.RecordsOfVolume(ctx, volumes.Volume{Driver: f.Driver, ID: snapshots.Captured(f.SourceContent)})
	case creation.Nodes:
		f.Nodes, err = objects.Nodes.All(ctx)
		if err == nil {
			f.CSINodes, err = objects.CSINodes.All(ctx)
		}
	case creation.HasTopology:
		f.HasTopology, err = driver.HasTopology(ctx)
	case creation.HasSnapshots:
		f.HasSnapshots, err = driver.HasSnapshots(ctx)
	default:
		err = missing
	}
	return err
}

func (m *Maker) readClaimRecords(ctx context.Context, f *creation.Facts) (err error) {
	f.ClaimRecords, err = m.ledger.RecordsOfClaim(ctx, f.Claim.Namespace, f.Claim.Name)
	for _, record := range f.ClaimRecords {
		pv, err := kubeview.Find(ctx, m.objects.Volumes, "", record.Name)
		if err != nil {
			return err
		}
		if pv != nil {
			f.ClaimPVs = append(f.ClaimPVs, pv)
		}
	}
	return err
}

func (m *Maker) readSource(ctx context.Context, f *creation.Facts, name types.NamespacedName) error {
	snapshot, err := kubeview.Find(ctx, m.objects.Snapshots, name.Namespace, name.Name)
	if errors.Is(err, kube.ErrNotInstalled) {
		return nil
	} else if snapshot == nil {
		return err
	}
	f.SourceContent, err = kubeview.Find(ctx, m.objects.SnapshotContents, "", snapshots.ContentName(snapshot))
	if f.SourceContent != nil {
		f.SourceClass, err = kubeview.Find(ctx, m.objects.SnapshotClasses, "", snapshots.ClassName(snapshot, f.SourceContent))
	}
	return err
}

func (m *Maker) readSiblings(ctx context.Context, f *creation.Facts) error {
	slot := f.Slot()
	for _, template := range slot.Set.ClaimTemplates {
		if template.Name == slot.Template {
			continue
		}
		s, err := m.readSibling(ctx, v1alpha1.Claim{Namespace: slot.Set.Namespace, Name: slot.ClaimName(template.Name)})
		if err == nil && s.PV == nil {
			s.Class, err = kubeview.Find(ctx, m.objects.Classes, "", siblingClass(s.Claim, &template))
		}
		if err != nil {
			return err
		}
		f.Siblings = append(f.Siblings, s)
	}
	return nil
}

func siblingClass(claim, template *corev1.PersistentVolumeClaim) string {
	if claim == nil || volumes.ClassName(claim) == nil {
		claim = template
	}
	return ptr.Deref(volumes.ClassName(claim), "")
}

func (m *Maker) readSibling(ctx context.Context, name v1alpha1.Claim) (s creation.Sibling, err error) {
	claim, err := kubeview.Find(ctx, m.objects.Claims, name.Namespace, name.Name)
	if err != nil || (claim != nil && claim.DeletionTimestamp != nil) {
		return s, err
	}
	if claim != nil {
		s.Claim, name.UID = claim, claim.UID
		s.PV, err = kubeview.Find(ctx, m.objects.Volumes, "", claim.Spec.VolumeName)
		if err != nil {
			return s, err
		}
	}
	records, err := m.ledger.RecordsOfClaim(ctx, name.Namespace, name.Name)
	for _, record := range records {
		if *record.Spec.Claim == name && record.Status.State != v1alpha1.Deleted {
			s.Record = record
		}
	}
	return s, err
}
