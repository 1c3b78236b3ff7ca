package inspect

import (
	"cmp"
	"io"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// related are the volumes that list shows beside t's own: the claims that a set mounts
// by name, and the volumes that are kept for t and that another claim has bound.
func (c *view) related(t cluster.Target) []*volume {
	return sift.Only(c.Volumes, func(v *volume) bool {
		switch {
		case t.IsVolume() || slices.Contains(t.Volumes, v):
			return false
		case v.KeptFrom != nil && t.Kind == cluster.NoTarget:
			return v.KeptFrom.Namespace == c.Namespace
		case lentBy(v, t.Volumes):
			return true
		}
		set := sift.Named(c.Sets, t.Name)
		return t.Kind == cluster.SetTarget && set != nil && v.Namespace == set.Namespace && slices.Contains(member.SetOf(set).MountedByName(), v.ClaimName)
	})
}

// writeNotes says what the table has no room for. It writes to standard error, which leaves the table fit for a pipe.
func (s Session) writeNotes(c *view, listed []*volume) error {
	if s.Format.isData() {
		return nil
	}
	var notes page.Page
	for _, v := range listed {
		for _, remark := range remarks(v) {
			notes.Prose("Note: ", remark)
		}
	}
	c.noteTemplates(&notes, listed)
	owner := func(v *volume) [2]string { return [2]string{v.Namespace, cmp.Or(v.Member, v.ClaimName)} }
	var findings []finding
	told := map[[2]string]bool{}
	for _, v := range listed {
		if v.State != lifecycle.Terminating || told[owner(v)] {
			continue
		}
		told[owner(v)] = true
		// The rescue restarts the pod, so it must cover all of the member's claims, listed or not.
		for _, f := range s.deletions(c, sift.Only(c.Volumes, func(other *volume) bool { return owner(other) == owner(v) })) {
			f.Name = cmp.Or(v.Member, v.ClaimName)
			findings = append(findings, *f)
		}
	}
	layOutFindings(&notes, findings)
	_, err := io.WriteString(s.ErrOut, notes.String())
	return err
}
