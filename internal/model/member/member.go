// Package member works out which member of which workload a claim belongs to.
package member

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// TemplateAdvice goes with any advice to change a claim template. Deleting a set plainly stops all members, and may delete their claims.
const TemplateAdvice = "to change a template, delete the set with --cascade=orphan and create it again"

// Member is one pod identity of a set.
type Member struct {
	Set     Set
	Ordinal int32
}

// Name is the member's pod name, or else deploy/NAME or pvc/NAME.
func (m Member) Name() string {
	if workload := m.Set.Workload(); workload != nil {
		return workload.Member()
	}
	return fmt.Sprintf("%s-%d", m.Set.Name, m.Ordinal)
}

// ClaimName is the name of the member's claim from template.
func (m Member) ClaimName(template string) string {
	if m.Set.Kind != "" {
		return template
	}
	return template + "-" + m.Name()
}

// DeleteArgs are those of the kubectl delete after which the set can be created with another template for claim.
func (m Member) DeleteArgs(claim string) []string {
	return []string{"--cascade=orphan", "statefulset/" + m.Set.Name, "pvc/" + claim, "pod/" + m.Name()}
}

// InRange tells whether the set has this member now, or has scaled it away.
func (m Member) InRange() bool {
	return m.Ordinal >= m.Set.First && m.Ordinal-m.Set.First < m.Set.Replicas
}

// Is tells whether m and other are one member.
func (m Member) Is(other Member) bool {
	return m.Ordinal == other.Ordinal && m.Set.Is(other.Set)
}

// Slots has the member's claims, in the order of the set's templates.
func (m Member) Slots() []Slot {
	var slots []Slot
	for _, template := range m.Set.ClaimTemplates {
		slots = append(slots, Slot{Member: m, Template: template.Name})
	}
	return slots
}

// Slot is one of a member's claims.
type Slot struct {
	Member
	Template string
}

// Stored is the slot as a record keeps it.
func (s Slot) Stored() *v1alpha1.Member {
	return &v1alpha1.Member{Name: s.Name(), Set: s.Set.Name, SetUID: s.Set.UID, Template: s.Template, Ordinal: s.Ordinal}
}

// cutOrdinal takes a claim's name apart into its template and set, which stay joined, and its ordinal.
func cutOrdinal(claim string) (stem string, ordinal int32, ok bool) {
	dash := strings.LastIndexByte(claim, '-')
	if dash < 0 {
		return "", 0, false
	}
	ordinal, ok = ParseOrdinal(claim[dash+1:])
	return claim[:dash], ordinal, ok
}

// SetNames lists the names of the sets that [Match] could find for a claim of this name.
func SetNames(claim string) []string {
	stem, _, numbered := cutOrdinal(claim)
	if !numbered {
		return nil
	}
	var names []string
	for _, name, more := strings.Cut(stem, "-"); more; _, name, more = strings.Cut(name, "-") {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Match returns the slots that claim may fill: none, one, or several if nothing tells them apart.
// A name alone is ambiguous: a-b-c-0 is template a of set b-c, and template a-b of set c.
func Match(claim *corev1.PersistentVolumeClaim, sets []*appsv1.StatefulSet) Candidates {
	stem, ordinal, numbered := cutOrdinal(claim.Name)
	if !numbered {
		return nil
	}
	var slots []Slot
	for _, set := range sets {
		start, named := strings.CutSuffix(stem, set.Name)
		if !named || set.Namespace != claim.Namespace {
			continue
		}
		for _, template := range set.Spec.VolumeClaimTemplates {
			if start == template.Name+"-" {
				slots = append(slots, Slot{Member: Member{Set: SetOf(set), Ordinal: ordinal}, Template: template.Name})
			}
		}
	}
	for _, evidence := range []func(Slot) bool{
		func(s Slot) bool { return s.owns(claim) },
		func(s Slot) bool { return s.labelled(claim) },
		Slot.InRange,
	} {
		if slices.ContainsFunc(slots, evidence) {
			slots = slices.DeleteFunc(slots, func(s Slot) bool { return !evidence(s) })
		}
	}
	return slots
}

func (s Slot) owns(claim *corev1.PersistentVolumeClaim) bool {
	for _, owner := range claim.OwnerReferences {
		if (owner.Kind == "StatefulSet" && owner.Name == s.Set.Name) || (owner.Kind == "Pod" && owner.Name == s.Name()) {
			return true
		}
	}
	return false
}

// labelled tells whether claim has the labels that the set puts on the claims that it creates.
func (s Slot) labelled(claim *corev1.PersistentVolumeClaim) bool {
	return labels.SelectorFromValidatedSet(s.Set.ClaimLabels).Matches(labels.Set(claim.Labels))
}

// ParseOrdinal takes a number only as Kubernetes writes it, with no sign or leading zero.
func ParseOrdinal(digits string) (int32, bool) {
	n, err := strconv.ParseInt(digits, 10, 32)
	return int32(n), err == nil && n >= 0 && strconv.FormatInt(n, 10) == digits
}
