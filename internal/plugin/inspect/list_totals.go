package inspect

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A volumeItem is a volume as list prints it.
type volumeItem struct {
	*volume
	// LastSnapshot is when the newest snapshot was cut from which the claim's member can be restored.
	LastSnapshot metav1.Time `json:"lastSnapshot,omitzero"`
}

func (c *view) snapshotIndex() snapshots.Index {
	return snapshots.NewIndex(c.Snapshots, sift.ByName(c.Contents))
}

// knowsSnapshots is true also in a cluster that can have none.
func (c *view) knowsSnapshots() bool { return c.Sees(cluster.Snapshots) || c.Lacks(cluster.Snapshots) }

// snapshotAge is for a table. newest is zero if no snapshot was found.
func (c *view) snapshotAge(newest time.Time) string {
	switch {
	case !c.knowsSnapshots():
		return "<unknown>"
	case newest.IsZero():
		return ""
	}
	return page.Age(newest)
}

// withLastSnapshots takes a claim of no set's template by itself. A volume that has lost its claim gets no time.
func (c *view) withLastSnapshots(listed []*volume) []volumeItem {
	index := c.snapshotIndex()
	return sift.Map(listed, func(v *volume) volumeItem {
		item := volumeItem{volume: v}
		if v.Claim == nil || len(c.Snapshots) == 0 {
			return item
		}
		slot := member.Owner(v.Claim, c.Sets)
		if slot == nil {
			slot = &member.Workloads{}.Claim(v.Namespace, v.ClaimName).Slots()[0]
		}
		if newest := index.Newest(*slot); newest != nil {
			item.LastSnapshot = snapshots.Taken(newest)
		}
		return item
	})
}

type total struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

// totals are what list sums up. Each is nil if it was not asked for, or cannot be known.
type totals struct {
	Kept      *total `json:"kept,omitempty"`
	Snapshots *total `json:"snapshots,omitempty"`
}

// isKept tells whether list --kept shows v.
func isKept(v *volume) bool { return lifecycle.Unclaimed(v.State) || v.KeptFrom != nil }

func (c *view) keptTotal(listed []*volume) *total {
	if !c.Sees(cluster.PVs) && !c.Sees(cluster.Records) {
		return nil
	}
	sum := &total{}
	for _, v := range sift.Only(listed, isKept) {
		sum.Count, sum.Bytes = sum.Count+1, sum.Bytes+v.Bytes
	}
	return sum
}

func (c *view) snapshotTotal(items []snapshotItem) *total {
	if !c.Sees(cluster.Snapshots) {
		return nil
	}
	sum := &total{Count: len(items)}
	for _, item := range items {
		sum.Bytes += item.Bytes
	}
	return sum
}

// layOut says nothing of what there is none of.
func (t totals) layOut(p *page.Page) {
	var sums []string
	add := func(sum *total, thing, format string) {
		if sum != nil && sum.Count > 0 {
			sums = append(sums, fmt.Sprintf(format, english.Plural(sum.Count, thing, ""), humanize.IBytes(uint64(max(sum.Bytes, 0)))))
		}
	}
	add(t.Kept, "disk", "%s kept or left behind, of %s")
	add(t.Snapshots, "VolumeSnapshot", "%s, with a restore size of %s")
	if len(sums) > 0 {
		p.Prose("Total: ", strings.Join(sums, "; ")+".")
	}
}
