package schedules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
)

const defaultClassAnnotation = "snapshot.storage.kubernetes.io/is-default-class"

// driverFacts are what a run needs to know of one claim's driver.
type driverFacts struct {
	// class is empty if it is not known.
	class          string
	classIsDefault bool
	// limit is the driver's max-snapshots, and guessedLimit what a run would take it to be.
	limit, guessedLimit int
}

// readDrivers settles now what a run cannot look up, since its Role reaches nothing outside the namespace.
func (s Session) readDrivers(ctx context.Context, d *draft, claims []*corev1.PersistentVolumeClaim) error {
	var all []driverFacts
	var unchecked error
	for _, slot := range member.SlotsOf(d.members) {
		claim := sift.Named(claims, slot.Claim())
		if claim == nil || claim.Spec.VolumeName == "" {
			unchecked = fmt.Errorf("claim %s has no volume, and every run fails until it has", slot.Claim())
			continue
		}
		facts, err := s.readDriver(ctx, d, claim)
		if apierrors.IsForbidden(err) {
			unchecked = err
		} else if err != nil {
			return err
		}
		all = append(all, facts)
	}
	if unchecked != nil {
		s.Warn("could not check the snapshot class and the driver's limit on snapshots: " + unchecked.Error())
	}
	if err := d.settleClass(all); err != nil {
		return err
	}
	return d.settleLimit(all)
}

// readDriver returns what it has learnt even with an error.
func (s Session) readDriver(ctx context.Context, d *draft, claim *corev1.PersistentVolumeClaim) (driverFacts, error) {
	migratedTo := claim.Annotations[storagehelpers.AnnMigratedTo]
	guessed, _ := profile.For(cmp.Or(migratedTo, claim.Annotations[storagehelpers.AnnStorageProvisioner]), nil) // only an annotation can be wrong
	facts := driverFacts{limit: guessed.MaxSnapshots, guessedLimit: guessed.MaxSnapshots}
	d.inTree = d.inTree || migratedTo != ""
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, s.API, "", claim.Spec.VolumeName)
	if err != nil {
		return facts, fmt.Errorf("read PV %q: %w", claim.Spec.VolumeName, err)
	}
	if pv == nil {
		return facts, fmt.Errorf("claim %s has lost its PV, so it has nothing to snapshot", claim.Name)
	}
	if pv.Spec.CSI == nil {
		d.inTree, d.readsPVs = true, true
	}
	if facts.class, err = source.SnapshotClass(ctx, s.API, pv, d.Class); err != nil {
		return facts, err
	}
	class, err := lookup.Find[snapshotv1.VolumeSnapshotClass](ctx, s.API, "", facts.class)
	if err != nil {
		return facts, fmt.Errorf("read VolumeSnapshotClass %q: %w", facts.class, err)
	}
	facts.classIsDefault = class != nil && class.Annotations[defaultClassAnnotation] == "true"
	known, err := lookup.Profile(ctx, s.API, volumes.HeldUnder(pv).Driver)
	if err != nil {
		return facts, fmt.Errorf("read the CSIDriver of PV %q: %w", pv.Name, err)
	}
	facts.limit = known.MaxSnapshots
	if d.hooked && known.CutsBeforeReady {
		d.CutsBeforeReady = append(d.CutsBeforeReady, facts.class)
	}
	return facts, nil
}

// settleClass leaves a default class to Kubernetes, so that the schedule follows a change of the default or of the driver.
func (d *draft) settleClass(all []driverFacts) error {
	known := sift.Only(all, func(f driverFacts) bool { return f.class != "" })
	if !slices.ContainsFunc(known, func(f driverFacts) bool { return !f.classIsDefault }) {
		return nil
	}
	classes := sift.Unique(sift.Map(known, func(f driverFacts) string { return f.class }))
	if len(classes) > 1 {
		return fmt.Errorf("the claims of %s need several VolumeSnapshotClasses (%s), and a schedule can name only one; annotate each with %s=true",
			d.target, text.List(classes), defaultClassAnnotation)
	}
	d.Class = classes[0]
	return nil
}

// settleLimit takes the lowest limit, since every snapshot has a part of each claim.
func (d *draft) settleLimit(all []driverFacts) error {
	lowest := 0
	for _, f := range all {
		if f.limit > 0 && (lowest == 0 || f.limit < lowest) {
			lowest = f.limit
		}
	}
	if d.Retain.DriverLimit == nil && slices.ContainsFunc(all, func(f driverFacts) bool { return f.limit != f.guessedLimit }) {
		d.Retain.DriverLimit = &lowest
	}
	limit, room := ptr.Deref(d.Retain.DriverLimit, lowest), d.Timetable.Room(d.Retain, time.Now())
	if limit > 0 && room > limit {
		return fmt.Errorf("--retain %s needs room for %d snapshots of a volume, and the driver allows %d; "+
			"keep fewer, or if the driver allows more, say so with --max-snapshots", d.Retain, room, limit)
	}
	return nil
}
