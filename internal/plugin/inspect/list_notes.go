package inspect

import (
	"cmp"
	"io"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// related are the volumes that list shows beside t's own: the claims that a set mounts
// by name, and the volumes that are kept for t and that another claim has bound.
func (c *cluster) related(t target) []*volume {
	return sift.Only(c.volumes, func(v *volume) bool {
		switch {
		case t.isVolume() || slices.Contains(t.volumes, v):
			return false
		case v.KeptFrom != nil && t.kind == "":
			return v.KeptFrom.Namespace == c.namespace
		case v.lentBy(t.volumes):
			return true
		}
		set := c.set(t.name)
		return t.kind == "sts" && set != nil && v.Namespace == set.Namespace && slices.Contains(member.SetOf(set).MountedByName(), v.Claim)
	})
}

// writeNotes says what the table has no room for. It writes to standard error, which leaves the table fit for a pipe.
func (s Session) writeNotes(c *cluster, listed []*volume) error {
	if s.Format == jsonFormat || s.Format == yamlFormat {
		return nil
	}
	var notes page.Page
	for _, v := range listed {
		for _, remark := range v.remarks() {
			notes.Prose("Note: ", remark)
		}
	}
	owner := func(v *volume) [2]string { return [2]string{v.Namespace, cmp.Or(v.Member, v.Claim)} }
	told := map[[2]string]bool{}
	for _, v := range listed {
		if v.State != stateTerminating || told[owner(v)] {
			continue
		}
		told[owner(v)] = true
		// The rescue restarts the pod, so it must cover all of the member's claims, listed or not.
		for _, f := range s.deletions(c, sift.Only(c.volumes, func(other *volume) bool { return owner(other) == owner(v) })) {
			f.Name = cmp.Or(v.Member, v.Claim)
			f.layOut(&notes)
		}
	}
	_, err := io.WriteString(s.ErrOut, notes.String())
	return err
}
