package member

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// Owner answers whose claim this is. It is nil for a claim that no set has, and for one that several may have.
func Owner(claim *corev1.PersistentVolumeClaim, sets []*appsv1.StatefulSet) *Slot {
	return Match(claim, sets).Only()
}

// Candidates are the slots that one claim may fill.
type Candidates []Slot

// Only is nil unless there is exactly one candidate.
func (c Candidates) Only() *Slot {
	if len(c) != 1 {
		return nil
	}
	return &c[0]
}

// Claim is the name of the slot's claim.
func (s Slot) Claim() string { return s.ClaimName(s.Template) }

// FindClaim returns the slot's claim from those of its namespace, for a command that needs all of a member's claims.
func (s Slot) FindClaim(claims []*corev1.PersistentVolumeClaim) (*corev1.PersistentVolumeClaim, error) {
	if claim := sift.Named(claims, s.Claim()); claim != nil {
		return claim, nil
	}
	return nil, fmt.Errorf("member %s has no claim %q; name only members that have all their claims", s.Name(), s.Claim())
}

// SlotsOf has the slots of each member in turn.
func SlotsOf(members []Member) []Slot { return slices.Concat(sift.Map(members, Member.Slots)...) }

// Names has the name of each member.
func Names(members []Member) []string { return sift.Map(members, Member.Name) }
