package operate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/imported"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// fromHandles drafts an import of each snapshot. They are made only once the user has agreed.
func (s Session) fromHandles(ctx context.Context, c *cluster.Cluster, p *proposal, o RestoreOptions) error {
	ids, err := byTemplate("--from-handle", sift.Map(o.FromHandles, strings.TrimSpace), p.members[0])
	if err != nil {
		return err
	}
	data := v1alpha1.CustomSource{VolumeSnapshots: map[string]string{}}
	if err := reshape(&data, p.members, o.Classes, nil); err != nil {
		return err
	}
	var classes storagev1.StorageClassList
	if err := s.API.List(ctx, &classes); err != nil {
		return fmt.Errorf("--from-handle needs a cluster admin's rights: %w", err)
	}
	for _, slot := range member.SlotsOf(p.members) {
		class, err := s.restoringClass(ctx, c, slot, data.StorageClasses[slot.Claim()], classes.Items)
		if err != nil {
			return err
		}
		handle := imported.Handle{Driver: volumes.ServingDriver(class.Provisioner), ID: ids[slot.Template]}
		one := sift.First(p.imports, func(i *imported.Import) bool { return i.Handle == handle })
		if one == nil {
			if one, err = s.addImport(ctx, p, handle); err != nil {
				return fmt.Errorf("nothing was changed: %w", err)
			}
		}
		data.VolumeSnapshots[slot.Claim()] = one.Snapshot.Name
		p.contents[slot.Claim()] = fmt.Sprintf("the data of snapshot %q of driver %s, imported as VolumeSnapshot %s with the policy Retain",
			handle.ID, handle.Driver, one.Snapshot.Name)
	}
	p.from, p.title = data.Source(), p.title+" from a snapshot that was taken outside Kubernetes"
	p.warnings = append(p.warnings, "nothing here shows whose data that snapshot has, or when it was taken. "+
		"A new volume is made larger if the driver says that the snapshot is.")
	return nil
}

func (s Session) addImport(ctx context.Context, p *proposal, handle imported.Handle) (*imported.Import, error) {
	one, err := imported.Draft(ctx, s.API, s.Namespace, handle)
	if err != nil {
		return nil, err
	}
	if err := one.Check(ctx, s.API); err != nil {
		return nil, err
	}
	var contents snapshotv1.VolumeSnapshotContentList
	if err := s.API.List(ctx, &contents); err != nil {
		return nil, fmt.Errorf("list VolumeSnapshotContents: %w", err)
	}
	for _, owner := range handle.DeletedWith(contents.Items) {
		p.warnings = append(p.warnings, fmt.Sprintf("snapshot %q also belongs to VolumeSnapshot %s. "+
			"Deleting that VolumeSnapshot, as --retain may, deletes the snapshot.", handle.ID, owner))
	}
	p.imports = append(p.imports, one)
	return one, nil
}

// restoringClass is the class that will make slot's new volume. named is the one that --class gives it, if any.
func (s Session) restoringClass(
	ctx context.Context, c *cluster.Cluster, slot member.Slot, named string, classes []storagev1.StorageClass,
) (*storagev1.StorageClass, error) {
	claim := sift.Named(c.Claims, slot.Claim())
	if claim == nil {
		claim = pvc.FromTemplate(slot)
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, s.API, "", claim.Spec.VolumeName)
	if err != nil {
		return nil, fmt.Errorf("read PV %q: %w", claim.Spec.VolumeName, err)
	}
	if pv != nil {
		named = cmp.Or(named, volume.GetPersistentVolumeClass(pv))
	}
	if named != "" {
		claim = &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: &named}}
	}
	if class := volumes.ClassOf(claim, classes); class != nil && class.Provisioner != volume.NotSupportedProvisioner {
		return class, nil
	}
	names := sift.Map(classes, func(class storagev1.StorageClass) string { return class.Name })
	return nil, fmt.Errorf("claim %s has no StorageClass that makes volumes; name one of the snapshot's driver with --class; %s",
		slot.Claim(), text.Choices("classes", names))
}

// foreseeing is s for the checks of a swap whose imports are still to be made.
func (s Session) foreseeing(imports imported.Imports) Session {
	view := *s.Session
	view.API = imports.AsIfMade(s.API)
	return Session{&view}
}

func (s Session) makeImports(ctx context.Context, imports imported.Imports) error {
	progress := &page.Progress{Out: s.Prose}
	defer progress.End()
	if err := imports.Make(ctx, s.API, func(waitingFor string) { progress.Show("Importing the snapshot", waitingFor) }); err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	return nil
}

// printImports goes before the swap of a dry run, which could not be applied without them.
func (s Session) printImports(imports imported.Imports, o SwapOptions) error {
	if o.Printer == nil {
		return nil
	}
	for _, i := range imports {
		if err := o.Printer.PrintObj(i.Content, s.Out); err != nil {
			return err
		}
		if err := o.Printer.PrintObj(i.Snapshot, s.Out); err != nil {
			return err
		}
	}
	return nil
}
