package inspect

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// ListOptions are the flags of list. At most one of Kept, Snapshots, Schedules and Holds is set.
type ListOptions struct {
	AllNamespaces, Kept, Snapshots, Schedules, Holds bool
	Node, Zone                                       string
	// Selector is nil if there is none.
	Selector labels.Selector
}

func (o ListOptions) filters() bool { return o.Node != "" || o.Zone != "" || o.Selector != nil }

// kinds are what list must read for these options, beyond what every verb does.
func (o ListOptions) kinds() (more []cluster.Kind) {
	if o.Snapshots {
		more = append(more, cluster.Snapshots, cluster.Contents)
	}
	if o.Holds || o.Node != "" {
		more = append(more, cluster.Nodes, cluster.CSINodes)
	}
	if o.Node != "" {
		more = append(more, cluster.Attachments)
	}
	if o.Node != "" || o.Selector != nil {
		more = append(more, cluster.Pods)
	}
	return more
}

// List shows the volumes of a target, or of the namespace if targets is empty.
func (s Session) List(ctx context.Context, targets []string, o ListOptions) error {
	namespace := s.Namespace
	if o.AllNamespaces {
		namespace = ""
	}
	if o.Schedules {
		return s.listSchedules(ctx, namespace, targets)
	}
	more := o.kinds()
	var c *view
	var t cluster.Target
	var err error
	if len(targets) > 0 {
		c, t, err = s.find(ctx, namespace, targets[0], more...)
	} else if c, err = s.read(ctx, namespace, more...); err == nil {
		t.Volumes = c.LocalVolumes()
	}
	if err != nil {
		return err
	}
	c.narrowed = o.filters() || o.Kept
	related := c.filter(c.related(t), o)
	if t.Volumes = c.filter(t.Volumes, o); len(t.Volumes) == 0 && o.Node != "" && c.Sees(cluster.Nodes) && sift.Named(c.Nodes, o.Node) == nil {
		return fmt.Errorf("node %q was not found; %s", o.Node, text.Choices("nodes", sift.Map(c.Nodes, (*corev1.Node).GetName)))
	}
	snapshotted := t
	if o.filters() {
		snapshotted = cluster.Target{Kind: cluster.ClaimTarget, Volumes: t.Volumes}
	}
	switch {
	case o.Snapshots:
		return s.listSnapshots(c, snapshotted)
	case o.Holds:
		return s.listHolds(c, t, o)
	}
	listed := sift.Only(slices.Concat(t.Volumes, related), func(v *volume) bool {
		if o.Kept {
			return isKept(v)
		}
		return v.State != v1alpha1.Deleted || v.Claim != nil || t.IsVolume()
	})
	c.totals.Kept = c.keptTotal(listed)
	if !o.Kept {
		c.Read(ctx, s.API, cluster.Snapshots, cluster.Contents) // the disks are listed even if this fails
		c.totals.Snapshots = c.snapshotTotal(c.snapshotsOf(snapshotted))
	}
	return s.listVolumes(c, listed, o)
}

func (s Session) listVolumes(c *view, listed []*volume, o ListOptions) error {
	header := []string{"NAMESPACE", "MEMBER", "CLAIM", "VOLUME ID", "ZONE", "SIZE", "HOLDER", "STATE"}
	if s.Format == wideFormat {
		header = append(header, "PV", "DRIVER", "POLICY", "KEEP-FOR", "ONLY ON")
	}
	items := c.withLastSnapshots(listed)
	var rows [][]string
	for _, v := range items {
		row := []string{v.Namespace, v.Member, v.ClaimName, v.ID, v.Zone, size(v.Bytes), v.Holder, string(v.State), v.PVName, v.Driver, v.ReclaimPolicy, string(v.KeepFor), v.Node}
		row = row[:len(header)]
		if o.Kept {
			row[6] = until(v.volume)
		} else {
			row = append(row, c.snapshotAge(v.LastSnapshot.Time))
		}
		rows = append(rows, row)
	}
	if o.Kept {
		header[6] = "UNTIL"
	} else {
		header = append(header, "LAST SNAPSHOT")
	}
	if err := show(s, c, items, s.table(c, "volumes", header, rows)); err != nil {
		return err
	}
	return s.writeNotes(c, listed)
}

// until is the end of a kept volume's time, for the table.
func until(v *volume) string {
	switch {
	case v.Pinned:
		return "pinned"
	case v.KeptUntil == nil:
		return ""
	}
	return v.KeptUntil.UTC().Format("2006-01-02T15:04Z")
}

// table leaves out the first column, the namespace, if that is the one that the user is in.
func (s Session) table(c *view, what string, header []string, rows [][]string) func(*page.Page) {
	return func(p *page.Page) {
		if c.Namespace != "" && !slices.ContainsFunc(rows, func(row []string) bool { return row[0] != s.Namespace }) {
			header = header[1:]
			for i := range rows {
				rows[i] = rows[i][1:]
			}
		}
		switch {
		case len(rows) > 0:
			p.Table(header, rows)
		case c.narrowed:
			page.Printf(s.ErrOut, "Found no %s in %s that these flags select.", what, c.Scope())
		default:
			page.Printf(s.ErrOut, "Found no %s in %s.", what, c.Scope())
		}
	}
}

func size(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	binary, decimal := resource.NewQuantity(bytes, resource.BinarySI).String(), resource.NewQuantity(bytes, resource.DecimalSI).String()
	if len(decimal) < len(binary) {
		return decimal
	}
	return binary
}
