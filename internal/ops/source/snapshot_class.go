package source

import (
	"context"
	"slices"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// SnapshotClass is the class with which to snapshot pv: the named one, or else its driver's default or only one.
func SnapshotClass(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, name string) (string, error) {
	if pv.Spec.CSI == nil {
		if err := standin.CheckInTree(pv); err != nil {
			return "", step.Refuse(reasons.NoSnapshots, "%v", err)
		}
	}
	return SnapshotClassOf(ctx, c, volumes.HeldUnder(pv).Driver, name)
}

// SnapshotClassOf is [SnapshotClass] for any volume of driver.
func SnapshotClassOf(ctx context.Context, c client.Reader, driver, name string) (string, error) {
	var classes snapshotv1.VolumeSnapshotClassList
	if err := c.List(ctx, &classes); err != nil {
		return "", SnapshotsMissing(err)
	}
	var all, defaults []string
	for _, class := range classes.Items {
		if class.Driver == driver {
			all = append(all, class.Name)
			if class.Annotations[defaultSnapshotClass] == "true" {
				defaults = append(defaults, class.Name)
			}
		}
	}
	switch {
	case len(all) == 0:
		return "", step.Refuse(reasons.NoSnapshots, "driver %q has no VolumeSnapshotClass; create one if it supports snapshots", driver)
	case slices.Contains(all, name):
		return name, nil
	case name != "":
		return "", step.Refuse(reasons.NoSnapshots, "driver %q has no VolumeSnapshotClass %q; choose from %s", driver, name, strings.Join(all, ", "))
	case len(defaults) == 1:
		return defaults[0], nil
	case len(all) == 1:
		return all[0], nil
	}
	return "", step.Refuse(reasons.NoSnapshots, "driver %q has several VolumeSnapshotClasses (%s); annotate exactly one with %s=true", driver, strings.Join(all, ", "), defaultSnapshotClass)
}

const defaultSnapshotClass = "snapshot.storage.kubernetes.io/is-default-class"

// SnapshotsMissing turns the error of a cluster without the snapshot CRDs into a refusal.
func SnapshotsMissing(err error) error {
	if lookup.KindMissing(err) {
		return step.Refuse(reasons.NoSnapshots, "this cluster has no VolumeSnapshots; install the snapshot CRDs and the snapshot controller")
	}
	return err
}

func isZonal(ctx context.Context, c client.Reader, className string) (bool, error) {
	class, err := lookup.Find[snapshotv1.VolumeSnapshotClass](ctx, c, "", className)
	if class == nil {
		return false, err
	}
	zonal, err := policy.SnapshotsAreZonal(class.Annotations)
	if err != nil {
		return false, step.Refuse(reasons.Source, "VolumeSnapshotClass %q: %v", className, err)
	}
	return zonal, nil
}
