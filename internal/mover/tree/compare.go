//go:build linux

package tree

import (
	"fmt"
	"slices"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// CheckSame returns Differs unless target has the same names as source, and the same of everything else but contents.
// The target keeps times in steps of grain. The root folders themselves are compared only if withRoot is set.
func CheckSame(source, target Listing, grain time.Duration, withRoot bool) error {
	targets := target.byPath()
	for i := range source {
		entry := &source[i]
		copied := targets[entry.Path]
		delete(targets, entry.Path)
		if copied == nil {
			return fail.With(moverapi.Differs, "%q is missing on the target", entry.Path)
		}
		if what := difference(entry, copied, grain); what != "" && (withRoot || entry.Path != Root) {
			return fail.With(moverapi.Differs, "%q has %s", entry.Path, what)
		}
	}
	for i := range target {
		if path := target[i].Path; targets[path] != nil {
			return fail.With(moverapi.Differs, "%q is on the target, but not on the source", path)
		}
	}
	return nil
}

// difference describes the first way in which the entries differ, and is empty if there is none.
func difference(source, target *Entry, grain time.Duration) string {
	both := func(what string, onSource, onTarget any) string {
		return fmt.Sprintf("%s %v on the source and %v on the target", what, onSource, onTarget)
	}
	switch {
	case source.kind() != target.kind():
		return "another type on the target"
	case source.Size != target.Size:
		return both("size", source.Size, target.Size)
	case source.UID != target.UID || source.GID != target.GID:
		return both("owner", source.owner(), target.owner())
	case source.Mode != target.Mode:
		return both("mode", fmt.Sprintf("%04o", source.permissions()), fmt.Sprintf("%04o", target.permissions()))
	case source.FirstName != target.FirstName:
		return "other hard links on the target"
	case source.LinkTarget != target.LinkTarget:
		return "another link target on the target"
	case source.DeviceNumber != target.DeviceNumber:
		return "another device number on the target"
	case !slices.Equal(source.Attributes, target.Attributes):
		return "other extended attributes or ACLs on the target"
	case source.Mtime.time().Sub(target.Mtime.time()).Abs() >= grain:
		return both("mtime", source.Mtime.time().UTC(), target.Mtime.time().UTC())
	}
	return ""
}

func (e *Entry) owner() string { return fmt.Sprintf("%d:%d", e.UID, e.GID) }

// CheckStill returns Differs if the two listings of one source show that it was changed between them.
func CheckStill(before, after Listing) error {
	changed := ""
	for i := range min(len(before), len(after)) {
		a, b := &before[i], &after[i]
		if a.Path != b.Path || a.Inode != b.Inode || a.Ctime != b.Ctime || difference(a, b, time.Nanosecond) != "" {
			changed = a.Path
			break
		}
	}
	if changed == "" && len(before) == len(after) {
		return nil
	}
	if changed == "" {
		changed = Root
	}
	return fail.With(moverapi.Differs, "%q changed on the source during the final pass, so something still writes to it", changed)
}

// CheckApart refuses a source and a target that are the same storage, where a pass would delete the source's files.
func CheckApart(source, target Listing, sameMachine bool) error {
	same := func(a, b *Entry) bool {
		if sameMachine {
			return a.Inode == b.Inode
		}
		// Two machines number a network file system differently, but see the same inode numbers and ctimes in it.
		return a.Inode.Number == b.Inode.Number && a.Ctime == b.Ctime && a.Ctime.Nanoseconds != 0
	}
	holds := func(outer, inner Listing) bool {
		return slices.ContainsFunc(outer, func(entry Entry) bool { return same(&entry, &inner[0]) })
	}
	if holds(source, target) || holds(target, source) {
		return fail.With(moverapi.Broken, "the source and the target are the same folder, or one is inside the other")
	}
	return nil
}
