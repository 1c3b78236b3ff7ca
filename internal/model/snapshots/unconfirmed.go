package snapshots

import (
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// Unconfirmed tells whether v was asked for under a hook, and is not known to have been cut while the hook was held.
func Unconfirmed(v *snapshotv1.VolumeSnapshot) bool { return v.Labels[v1alpha1.UnconfirmedLabel] != "" }

// SameRun returns the VolumeSnapshots that one command has created under a hook, if v is among them.
func (s Shelf) SameRun(v *snapshotv1.VolumeSnapshot) Shelf {
	run := v.Annotations[v1alpha1.RunAnnotation]
	if run == "" {
		return nil
	}
	return sift.Only(s, func(other *snapshotv1.VolumeSnapshot) bool { return other.Annotations[v1alpha1.RunAnnotation] == run })
}

// Together tells whether v was cut at one instant with the other members' VolumeSnapshots of its run.
func Together(v *snapshotv1.VolumeSnapshot) bool {
	return v.Annotations[v1alpha1.QuiescedAnnotation] == string(v1alpha1.QuiescedTogether)
}

// awaitsOthers keeps "latest" from giving some members a snapshot that it cannot give the others yet.
func (s Shelf) awaitsOthers(v *snapshotv1.VolumeSnapshot) bool {
	return slices.ContainsFunc(s.SameRun(v), func(other *snapshotv1.VolumeSnapshot) bool {
		return Unconfirmed(other) || (Together(v) && !Ready(other))
	})
}

// Mixed tells whether some VolumeSnapshots were taken together, but not all with each other.
func (s Shelf) Mixed() bool {
	together := sift.First(s, Together)
	return together != nil && len(s.SameRun(together)) < len(s)
}

// unconfirmedPart is nil unless slot's part of the named snapshot is unconfirmed.
func (s Shelf) unconfirmedPart(name string, slot member.Slot) *snapshotv1.VolumeSnapshot {
	return sift.First(s, func(v *snapshotv1.VolumeSnapshot) bool {
		return Unconfirmed(v) && v.Labels[v1alpha1.UnconfirmedLabel] == name && labelledFor(v, slot)
	})
}
