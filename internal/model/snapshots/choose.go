// Package snapshots chooses the VolumeSnapshot that a member's claim starts from, and checks that it may. It does no I/O.
package snapshots

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// Shelf is the VolumeSnapshots of one namespace.
type Shelf []*snapshotv1.VolumeSnapshot

// Find returns the VolumeSnapshot of this name.
func (s Shelf) Find(name string) (*snapshotv1.VolumeSnapshot, error) {
	var valid []string
	for _, v := range s {
		if v.Name == name {
			return v, nil
		}
		valid = append(valid, v.Name)
	}
	return nil, fmt.Errorf("there is no VolumeSnapshot %q; %s", name, text.Choices("VolumeSnapshots", valid))
}

// Part is what a restore from the named snapshot, or from "latest", gives slot. It is never nil
// without an error: a restore starts nothing empty.
func (s Shelf) Part(name string, slot member.Slot) (*snapshotv1.VolumeSnapshot, error) {
	if name == string(policy.Latest) {
		v, err := s.Latest(slot)
		if v == nil && err == nil {
			err = fmt.Errorf("member %s has no snapshot", slot.Name())
		}
		return v, err
	}
	if valid := s.Names(slot); !slices.Contains(valid, name) && s.unconfirmedPart(name, slot) == nil {
		return nil, fmt.Errorf("claim %s of member %s has no snapshot %q; %s", slot.Claim(), slot.Name(), name, text.Choices("snapshots", valid))
	}
	return s.Named(name, slot)
}

// Named returns slot's part of the named snapshot. It is nil, with no error, for an ordinal
// beyond those that the snapshot covered.
func (s Shelf) Named(name string, slot member.Slot) (*snapshotv1.VolumeSnapshot, error) {
	parts := sift.Only(s, func(v *snapshotv1.VolumeSnapshot) bool {
		return v.Labels[v1alpha1.SnapshotLabel] == name && (v.Labels[v1alpha1.SetLabel] == slot.Set.Label() || labelledFor(v, slot))
	})
	own := sift.Only(parts, func(v *snapshotv1.VolumeSnapshot) bool { return labelledFor(v, slot) })
	switch unconfirmed := s.unconfirmedPart(name, slot); {
	case len(own) == 1:
		return own[0], nil
	case len(own) == 0 && unconfirmed != nil:
		return nil, fmt.Errorf("snapshot %q is unconfirmed: VolumeSnapshot %q may have been cut after its hook had ended; "+
			"wait if the snapshot is still being taken, or choose another", name, unconfirmed.Name)
	case len(own) > 1:
		return nil, fmt.Errorf("VolumeSnapshots %q and %q are both labelled as %s in snapshot %q; take the labels off one",
			own[0].Name, own[1].Name, slot.Claim(), name)
	case len(parts) > 0 && !slices.ContainsFunc(parts, func(v *snapshotv1.VolumeSnapshot) bool { return !beyond(v, slot.Ordinal) }):
		return nil, nil
	}
	return nil, fmt.Errorf("snapshot %q has no VolumeSnapshot for claim %s, which will not start empty in its place; "+
		"make one with the labels %s=%s %s=%s %s=%s %s=%d, or change the set's annotation", name, slot.Claim(),
		v1alpha1.SnapshotLabel, name, v1alpha1.SetLabel, slot.Set.Label(), v1alpha1.TemplateLabel, slot.TemplateLabel(),
		v1alpha1.OrdinalLabel, slot.Ordinal)
}

// labelledFor goes by the claim alone where that is mounted by name, so that deploy/NAME and pvc/NAME find each other's snapshots.
func labelledFor(v *snapshotv1.VolumeSnapshot, slot member.Slot) bool {
	if slot.Set.Kind != "" {
		return member.WorkloadOfLabel(v.Labels[v1alpha1.SetLabel]) != "" && v.Labels[v1alpha1.TemplateLabel] == slot.TemplateLabel()
	}
	return v.Labels[v1alpha1.SetLabel] == slot.Set.Name && v.Labels[v1alpha1.TemplateLabel] == slot.Template &&
		v.Labels[v1alpha1.OrdinalLabel] == strconv.Itoa(int(slot.Ordinal))
}

// beyond is true only if v lists the ordinals that its snapshot covered, and all are lower.
func beyond(v *snapshotv1.VolumeSnapshot, ordinal int32) bool {
	for digits := range strings.SplitSeq(v.Annotations[v1alpha1.OrdinalsAnnotation], ",") {
		if covered, ok := member.ParseOrdinal(strings.TrimSpace(digits)); !ok || covered >= ordinal {
			return false
		}
	}
	return true
}

// Latest returns slot's newest ready snapshot. For a member with several claims, that is its part
// of the newest named snapshot that has them all. It is nil, with no error, if the member has no
// snapshot at all; one that is not ready yet is a reason to wait.
func (s Shelf) Latest(slot member.Slot) (*snapshotv1.VolumeSnapshot, error) {
	var candidates Shelf
	anyAtAll := false
	for _, template := range slot.Set.ClaimTemplates {
		anyAtAll = anyAtAll || len(s.of(member.Slot{Member: slot.Member, Template: template.Name})) > 0
	}
	for _, v := range s.of(slot) {
		if Ready(v) && s.whole(v, slot) && !s.awaitsOthers(v) {
			candidates = append(candidates, v)
		}
	}
	unconfirmed := sift.First(s, func(v *snapshotv1.VolumeSnapshot) bool {
		return Unconfirmed(v) && v.DeletionTimestamp == nil && labelledFor(v, slot)
	})
	switch {
	case len(candidates) > 0:
		return slices.MaxFunc(candidates, func(a, b *snapshotv1.VolumeSnapshot) int {
			return cmp.Or(s.taken(a, slot).Compare(s.taken(b, slot)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
				cmp.Compare(a.Labels[v1alpha1.SnapshotLabel], b.Labels[v1alpha1.SnapshotLabel]), cmp.Compare(a.Name, b.Name))
		}), nil
	case unconfirmed != nil:
		return nil, fmt.Errorf("claim %s has no ready snapshot, and VolumeSnapshot %q may have been cut after its hook had ended; "+
			"wait if that snapshot is still being taken, or delete it", slot.Claim(), unconfirmed.Name)
	case !anyAtAll:
		return nil, nil
	case len(slot.Set.ClaimTemplates) > 1:
		return nil, fmt.Errorf("member %s has several claims, and no named snapshot has a ready VolumeSnapshot of each; "+
			"wait for one, or label one of each with the same %s", slot.Name(), v1alpha1.SnapshotLabel)
	}
	return nil, fmt.Errorf("no VolumeSnapshot of claim %s is ready; wait for one, or delete those that have failed", slot.Claim())
}

// of returns the snapshots of slot's claim: those taken from it, and imported ones with its labels.
func (s Shelf) of(slot member.Slot) Shelf {
	return sift.Only(s, func(v *snapshotv1.VolumeSnapshot) bool {
		_, ofSwap := v.Labels[v1alpha1.SwapLabel]
		return !ofSwap && v.DeletionTimestamp == nil &&
			(ptr.Deref(v.Spec.Source.PersistentVolumeClaimName, "") == slot.Claim() || labelledFor(v, slot))
	})
}

// parts returns v and, for each of the member's other claims, its part of the same named snapshot if that is ready.
func (s Shelf) parts(v *snapshotv1.VolumeSnapshot, slot member.Slot) Shelf {
	parts := Shelf{v}
	name, takenWith := v.Labels[v1alpha1.SnapshotLabel], s
	if slot.Set.Kind != "" { // snapshots of pvc/a and of pvc/b may have one name, and be days apart
		takenWith = sift.Only(s, func(other *snapshotv1.VolumeSnapshot) bool {
			return other.Labels[v1alpha1.SetLabel] == v.Labels[v1alpha1.SetLabel]
		})
	}
	for _, template := range slot.Set.ClaimTemplates {
		if template.Name == slot.Template || name == "" {
			continue
		}
		part, _ := takenWith.Named(name, member.Slot{Member: slot.Member, Template: template.Name})
		if part != nil && Ready(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (s Shelf) whole(v *snapshotv1.VolumeSnapshot, slot member.Slot) bool {
	return len(s.parts(v, slot)) == len(slot.Set.ClaimTemplates)
}

// taken is when the last part was cut, so that every claim of a member ranks named snapshots alike.
func (s Shelf) taken(v *snapshotv1.VolumeSnapshot, slot member.Slot) time.Time {
	var last time.Time
	for _, part := range s.parts(v, slot) {
		if cut := Taken(part); cut.After(last) {
			last = cut.Time
		}
	}
	return last
}

// Taken is when v was cut, or when it was asked for if the driver has not said.
func Taken(v *snapshotv1.VolumeSnapshot) metav1.Time {
	if v.Status == nil {
		return v.CreationTimestamp
	}
	return ptr.Deref(v.Status.CreationTime, v.CreationTimestamp)
}

// Ready tells whether v can be restored now.
func Ready(v *snapshotv1.VolumeSnapshot) bool {
	return v.DeletionTimestamp == nil && v.Status != nil && ptr.Deref(v.Status.ReadyToUse, false)
}

// Cut tells whether the driver has fixed the data that v holds. A snapshot may be ready only much later.
func Cut(v *snapshotv1.VolumeSnapshot) bool {
	return Ready(v) || (v.Status != nil && v.Status.CreationTime != nil)
}

// Names lists the named snapshots that have a part for slot.
func (s Shelf) Names(slot member.Slot) []string {
	var names []string
	for _, v := range s {
		if name := v.Labels[v1alpha1.SnapshotLabel]; name != "" && labelledFor(v, slot) {
			names = append(names, name)
		}
	}
	return names
}

// ClassName is the VolumeSnapshotClass of v. An imported snapshot may name it on either object, or on neither.
func ClassName(v *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) string {
	return ptr.Deref(content.Spec.VolumeSnapshotClassName, ptr.Deref(v.Spec.VolumeSnapshotClassName, ""))
}
