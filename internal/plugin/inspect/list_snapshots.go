package inspect

import (
	"cmp"
	"slices"
	"strconv"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

type snapshotItem struct {
	Namespace      string      `json:"namespace"`
	Set            string      `json:"set,omitempty"`
	Member         string      `json:"member,omitempty"`
	Claim          string      `json:"claim,omitempty"`
	Snapshot       string      `json:"snapshot,omitempty"`
	VolumeSnapshot string      `json:"volumeSnapshot"`
	Ready          bool        `json:"ready"`
	Bytes          int64       `json:"restoreBytes,omitempty"`
	Taken          metav1.Time `json:"taken"`
	// WrongVolume is set if the snapshot has captured a later claim than it was asked of. It is then not ready.
	WrongVolume bool `json:"wrongVolume,omitempty"`
	// Quiesced is set if the snapshot was seen to be cut while its hook was held.
	Quiesced v1alpha1.Quiescence `json:"quiesced,omitempty"`
	// Unconfirmed is set if the snapshot was asked for under a hook, and that has not been seen. It is then not ready.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// snapshotsOf lists the VolumeSnapshots of t, oldest first. A target of no kind has them all.
func (c *view) snapshotsOf(t cluster.Target) []snapshotItem {
	contents := sift.ByName(c.Contents)
	var items []snapshotItem
	for _, snapshot := range c.Snapshots {
		item := describeSnapshot(snapshot)
		if snapshots.OfAnotherVolume(snapshot, contents[snapshots.ContentName(snapshot)]) {
			item.Ready, item.WrongVolume = false, true
		}
		same := func(v *volume) bool {
			return v.Namespace == item.Namespace && v.ClaimName == item.Claim && v.ClaimName != ""
		}
		if item.Member == "" {
			if v := sift.First(c.Volumes, same); v != nil {
				item.Set, item.Member = v.Set, v.Member
			}
		}
		if t.Kind == cluster.NoTarget || slices.ContainsFunc(t.Volumes, same) || (t.Kind == cluster.SetTarget && item.Set == t.Name) || (t.Kind == cluster.PodTarget && item.Member == t.Name) {
			items = append(items, item)
		}
	}
	slices.SortStableFunc(items, func(a, b snapshotItem) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), a.Taken.Compare(b.Taken.Time))
	})
	return items
}

func describeSnapshot(v *snapshotv1.VolumeSnapshot) snapshotItem {
	item := snapshotItem{
		Namespace: v.Namespace, Claim: snapshots.ClaimOf(v), Snapshot: v.Labels[v1alpha1.SnapshotLabel],
		VolumeSnapshot: v.Name, Ready: snapshots.Ready(v), Taken: snapshots.Taken(v), Bytes: snapshots.RestoreBytes(v),
		Quiesced: v1alpha1.Quiescence(v.Annotations[v1alpha1.QuiescedAnnotation]),
	}
	if snapshots.Unconfirmed(v) {
		item.Snapshot, item.Ready, item.Unconfirmed = v.Labels[v1alpha1.UnconfirmedLabel], false, true
	}
	set, ordinal := v.Labels[v1alpha1.SetLabel], v.Labels[v1alpha1.OrdinalLabel]
	if item.Member = member.WorkloadOfLabel(set); item.Member != "" {
		item.Claim = cmp.Or(item.Claim, v.Labels[v1alpha1.TemplateLabel])
	} else if set != "" && ordinal != "" {
		item.Set, item.Member = set, set+"-"+ordinal
		item.Claim = v.Labels[v1alpha1.TemplateLabel] + "-" + item.Member
	}
	return item
}

func (s Session) listSnapshots(c *view, t cluster.Target) error {
	items := c.snapshotsOf(t)
	var rows [][]string
	for _, i := range items {
		if i.WrongVolume {
			page.Printf(s.ErrOut, "Warning: VolumeSnapshot %s has captured a later claim named %s, and not the volume that it was asked of. "+
				"It will not be restored, so delete it.", i.VolumeSnapshot, i.Claim)
		}
		quiesced := cmp.Or(string(i.Quiesced), "no")
		if i.Unconfirmed {
			quiesced = "unconfirmed"
		}
		rows = append(rows, []string{
			i.Namespace, i.Member, i.Claim, i.Snapshot, i.VolumeSnapshot, strconv.FormatBool(i.Ready), size(i.Bytes), page.Age(i.Taken.Time), quiesced,
		})
	}
	c.totals.Snapshots = c.snapshotTotal(items)
	header := []string{"NAMESPACE", "MEMBER", "CLAIM", "SNAPSHOT", "VOLUMESNAPSHOT", "READY", "SIZE", "AGE", "QUIESCED"}
	return show(s, c, items, s.table(c, "snapshots", header, rows))
}
