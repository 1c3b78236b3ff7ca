package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
)

// A TargetKind is what a user can name.
type TargetKind int

// The kinds of target. A member is named as its pod.
const (
	NoTarget TargetKind = iota
	SetTarget
	PodTarget
	ClaimTarget
	PVTarget
	SwapTarget
	// IDTarget is a backend's volume ID. It has no spelling, and is tried when nothing else fits.
	IDTarget
)

// spellings are what may stand before the slash.
var spellings = map[TargetKind][]string{
	SetTarget:   {"sts", "statefulset", "statefulsets", "statefulset.apps", "statefulsets.apps"},
	PodTarget:   {"", "po", "pod", "pods"},
	ClaimTarget: {"pvc", "persistentvolumeclaim", "persistentvolumeclaims"},
	PVTarget:    {"pv", "persistentvolume", "persistentvolumes"},
	SwapTarget:  {"swap", "swaps", "volumeswap", "volumeswaps", "volumeswap.csi-ordinal.io", "volumeswaps.csi-ordinal.io"},
}

// A Target is what the user named.
type Target struct {
	Kind TargetKind
	Name string
	// Volumes is set by [Cluster.ResolveVolumes], and includes past ones. A set or a member may have none yet.
	Volumes []*Volume
}

// ParseTarget reads KIND/NAME or NAME. An unknown kind gives NoTarget.
func ParseTarget(typed string) Target {
	prefix, name, found := strings.Cut(typed, "/")
	if !found {
		prefix, name = "", typed
	}
	for kind, words := range spellings {
		if slices.Contains(words, strings.ToLower(prefix)) {
			return Target{Kind: kind, Name: name}
		}
	}
	return Target{Name: name}
}

// String is the usual spelling. Snapshots store it to name their series, so it must not change.
func (t Target) String() string {
	if words := spellings[t.Kind]; words != nil && words[0] != "" {
		return words[0] + "/" + t.Name
	}
	return t.Name
}

// IsVolume tells whether the user named a volume itself, and not what has one.
func (t Target) IsVolume() bool { return t.Kind == PVTarget || t.Kind == IDTarget }

// ResolveVolumes finds the volumes that typed stands for, for the verbs that show or clean up. It needs [Cluster.JoinVolumes].
func (c *Cluster) ResolveVolumes(typed string) (Target, error) {
	t := ParseTarget(typed)
	var exists bool
	switch name := t.Name; {
	case name == "":
	case t.Kind == SetTarget:
		t.Volumes = sift.Only(c.LocalVolumes(), func(v *Volume) bool { return v.Set == name })
		exists = sift.Named(c.Sets, name) != nil
	case t.Kind == PodTarget:
		t.Volumes = sift.Only(c.LocalVolumes(), func(v *Volume) bool {
			return v.Member == name || (v.Claim != nil && sift.Named(c.PodsUsing(v), name) != nil)
		})
		exists = c.MemberNamed(name) != nil || sift.Named(c.Pods, name) != nil
	case t.Kind == ClaimTarget:
		t.Volumes = sift.Only(c.LocalVolumes(), func(v *Volume) bool { return v.ClaimName == name })
	case t.Kind == PVTarget:
		t.Volumes = sift.Only(c.Volumes, func(v *Volume) bool { return v.PVName == name || (v.Record != nil && v.Record.Name == name) })
	}
	if exists || len(t.Volumes) > 0 {
		return t, nil
	}
	// An ID may have slashes. A console often shows only its last part, as with aws://us-east-1a/vol-1.
	for _, matches := range []func(*Volume) bool{
		func(v *Volume) bool { return v.ID == typed },
		func(v *Volume) bool { return strings.HasSuffix(v.ID, "/"+typed) || v.PVName == typed },
	} {
		if found := sift.Only(c.Volumes, matches); typed != "" && len(found) > 0 {
			return Target{Kind: IDTarget, Name: typed, Volumes: found}, nil
		}
	}
	return t, c.notFound(typed)
}

func (c *Cluster) notFound(typed string) error {
	message := fmt.Sprintf("%q is no member, sts/, pod/ or pvc/ in %s, and no pv/ or volume ID", typed, c.Scope())
	if kinds := c.DescribeUnseen(Forbidden); kinds != "" {
		message += " that you can see; you may not list " + kinds
	}
	if sift.Named(c.Sets, typed) != nil {
		return fmt.Errorf("%s; the whole set is sts/%s", message, typed)
	}
	ofMembers := sift.Only(c.LocalVolumes(), func(v *Volume) bool { return v.Member != "" })
	names := sift.Map(ofMembers, func(v *Volume) string { return v.Member })
	return fmt.Errorf("%s; members: %s", message, text.List(sift.Unique(names)))
}

// MemberNamed is nil unless a live set has the member, or has had it and left a volume.
func (c *Cluster) MemberNamed(name string) *member.Member {
	for _, set := range c.Sets {
		digits, named := strings.CutPrefix(name, set.Name+"-")
		ordinal, ok := member.ParseOrdinal(digits)
		m := member.Member{Set: member.SetOf(set), Ordinal: ordinal}
		if named && ok && (m.InRange() || slices.ContainsFunc(c.LocalVolumes(), func(v *Volume) bool { return v.Member == name })) {
			return &m
		}
	}
	return nil
}
