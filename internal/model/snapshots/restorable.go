package snapshots

import (
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// Contents are VolumeSnapshotContents by name. A user who may not list them has none.
type Contents map[string]*snapshotv1.VolumeSnapshotContent

// Restorable tells whether parts are all the VolumeSnapshots of one named snapshot, and each is ready and of the right
// volume. Each member must have a part for at least templates claims.
func Restorable(parts Shelf, templates int, contents Contents) bool {
	members := strings.Count(parts[0].Annotations[v1alpha1.OrdinalsAnnotation], ",") + 1
	covered := map[string]bool{}
	for _, v := range parts {
		if !Ready(v) || OfAnotherVolume(v, contents[ContentName(v)]) {
			return false
		}
		covered[v.Labels[v1alpha1.TemplateLabel]] = true
	}
	return len(parts) >= members*len(covered) && len(covered) >= templates
}

// An Index finds the newest restorable snapshots of many members and series, in any namespaces.
type Index struct {
	// byClaim has a VolumeSnapshot under the claim that it was taken from, and under the one that its labels name.
	// It leaves out those that have captured another volume than they were asked of.
	byClaim  map[types.NamespacedName]Shelf
	bySeries map[types.NamespacedName]Shelf
	contents Contents
}

// NewIndex does not copy the objects.
func NewIndex(all []*snapshotv1.VolumeSnapshot, contents Contents) Index {
	x := Index{byClaim: map[types.NamespacedName]Shelf{}, bySeries: map[types.NamespacedName]Shelf{}, contents: contents}
	for _, v := range all {
		if series := v.Annotations[v1alpha1.SeriesAnnotation]; series != "" && v.Labels[v1alpha1.SnapshotLabel] != "" {
			key := types.NamespacedName{Namespace: v.Namespace, Name: series}
			x.bySeries[key] = append(x.bySeries[key], v)
		}
		if OfAnotherVolume(v, contents[ContentName(v)]) {
			continue
		}
		labelled := v.Labels[v1alpha1.TemplateLabel]
		if set := v.Labels[v1alpha1.SetLabel]; member.WorkloadOfLabel(set) == "" {
			labelled += "-" + set + "-" + v.Labels[v1alpha1.OrdinalLabel]
		}
		for _, claim := range sift.Unique([]string{ClaimOf(v), labelled}) {
			key := types.NamespacedName{Namespace: v.Namespace, Name: claim}
			x.byClaim[key] = append(x.byClaim[key], v)
		}
	}
	return x
}

// Newest is the VolumeSnapshot that a restore from "latest" would give slot. It is nil if there is none.
func (x Index) Newest(slot member.Slot) *snapshotv1.VolumeSnapshot {
	var own Shelf
	for _, s := range slot.Slots() {
		own = append(own, x.byClaim[types.NamespacedName{Namespace: s.Set.Namespace, Name: s.Claim()}]...)
	}
	newest, _ := Shelf(sift.Unique(own)).Latest(slot) // the error only says why there is none
	return newest
}

// NewestOfSeries is when the newest restorable snapshot of a series was asked for, by the API server's clock.
// It is zero if there is none.
func (x Index) NewestOfSeries(namespace, series string) (newest time.Time) {
	named := map[string]Shelf{}
	for _, v := range x.bySeries[types.NamespacedName{Namespace: namespace, Name: series}] {
		named[v.Labels[v1alpha1.SnapshotLabel]] = append(named[v.Labels[v1alpha1.SnapshotLabel]], v)
	}
	for _, parts := range named {
		if created := parts[0].CreationTimestamp.Time; created.After(newest) && Restorable(parts, 1, x.contents) {
			newest = created
		}
	}
	return newest
}

// RestoreBytes is the size of the volume that v needs, or zero if the driver has not said.
func RestoreBytes(v *snapshotv1.VolumeSnapshot) int64 {
	if v.Status == nil || v.Status.RestoreSize == nil {
		return 0
	}
	return v.Status.RestoreSize.Value()
}
