//go:build linux

package tree

import (
	"path"
	"slices"
	"time"
)

// smallestPatched is the size from which a changed file is patched in place. A smaller one is sent faster than it is compared.
const smallestPatched = 1 << 20

// Plan is what one pass does to a target.
type Plan struct {
	Preparation
	// Copy is what rsync is given, in the source's order. It never has the root.
	Copy Listing
	// freed are the target's entries whose room the copy can use.
	freed Listing
}

// Preparation is what the receiver does before rsync runs.
type Preparation struct {
	// Unlock has the folders that are about to be changed, and that their owner may not write to.
	Unlock []string
	// Remove has all that must go but folders, and RemoveFolders has children before their parents.
	Remove, RemoveFolders []string
	// Patch has the files that rsync will change in place.
	Patch []Patch
}

// Patch is a file on the target, with the size and mtime that it has on the source.
type Patch struct {
	Path  string
	Size  int64
	Mtime Time
}

// NewPlan finds what makes target the same as source. Only notes vouch for a file's contents, never its size and mtime.
// The target keeps times in steps of grain.
func NewPlan(source, target Listing, notes Notes, grain time.Duration) Plan {
	sources, targets := source.byPath(), target.byPath()
	changed, replaced := changedGroups(source, targets, notes, grain)

	var plan Plan
	touched := map[string]bool{} // the paths that the pass changes, and the folders above them
	for i := len(target) - 1; i > 0; i-- {
		old := &target[i]
		wanted := sources[old.Path]
		switch {
		case wanted == nil && old.Path == lostAndFound && old.isFolder():
		case wanted == nil, replaced[wanted.group()]:
			if old.isFolder() {
				plan.RemoveFolders = append(plan.RemoveFolders, old.Path)
			} else {
				plan.Remove = append(plan.Remove, old.Path)
			}
			plan.freed = append(plan.freed, *old)
			touched[path.Dir(old.Path)] = true
		case changed[wanted.group()] && wanted.isFile() && wanted.FirstName == "":
			plan.Patch = append(plan.Patch, Patch{old.Path, wanted.Size, wanted.Mtime})
			plan.freed = append(plan.freed, *old)
		}
	}
	for i := len(source) - 1; i > 0; i-- {
		if entry := &source[i]; changed[entry.group()] || touched[entry.Path] {
			plan.Copy = append(plan.Copy, *entry)
			touched[entry.Path], touched[path.Dir(entry.Path)] = true, true
			if old := targets[entry.Path]; old != nil && old.isFolder() && entry.isFolder() {
				plan.freed = append(plan.freed, *old)
			}
		}
	}
	slices.Reverse(plan.Copy)
	for i := range target {
		if folder := &target[i]; folder.isFolder() && touched[folder.Path] && folder.Mode&ownerAll != ownerAll {
			plan.Unlock = append(plan.Unlock, folder.Path)
		}
	}
	return plan
}

// changedGroups returns the hard-link groups that must be copied, and those among them that cannot be patched in place.
// A patch reaches every name of a file, so it needs all the names to be linked on the target as they are on the source.
func changedGroups(source Listing, targets map[string]*Entry, notes Notes, grain time.Duration) (changed, replaced map[string]bool) {
	changed, replaced = map[string]bool{}, map[string]bool{}
	unchanged := notes.unchanged(source)
	for i := 1; i < len(source); i++ {
		entry := &source[i]
		old := targets[entry.Path]
		if old != nil && difference(entry, old, grain) == "" && (!entry.isFile() || unchanged(entry)) {
			continue
		}
		changed[entry.group()] = true
		alike := old != nil && old.kind() == entry.kind() && old.FirstName == entry.FirstName
		if !alike || !entry.isFolder() && min(entry.Size, old.Size) < smallestPatched {
			replaced[entry.group()] = true
		}
	}
	return changed, replaced
}

// SplitSparse returns the paths of the files that may have holes, and those of all other entries.
// All the names of one file are on the same side.
func (l Listing) SplitSparse() (sparse, rest []string) {
	groups := map[string]bool{}
	for i := range l {
		if l[i].mayHaveHoles() {
			groups[l[i].group()] = true
		}
	}
	for i := range l {
		if groups[l[i].group()] {
			sparse = append(sparse, l[i].Path)
		} else {
			rest = append(rest, l[i].Path)
		}
	}
	return sparse, rest
}
