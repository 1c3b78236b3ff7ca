package inspect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// takeProtection reads what keeps a volume beyond its state: a pin, the gate's no, a probation, or another claim's time.
func (v *volume) takeProtection() {
	if v.pv == nil {
		return
	}
	v.Pinned = retention.Pinned(v.pv)
	note := v.note
	if note == nil {
		return
	}
	if note.Probation != nil && !note.Kept() && time.Now().Before(note.Probation.Until.Time) {
		v.Probation = note.Probation
	}
	switch {
	case lent(v.pv, note):
		v.KeptUntil, v.KeptFrom = note.Until, &v1alpha1.Claim{Namespace: note.Claim.Namespace, Name: note.Claim.Name}
	case note.Kept():
		v.HeldUp = note.HeldUp
	case note.Promised != nil && time.Now().Before(note.Promised.Time):
		v.KeptUntil = note.Promised
	}
}

// lent tells whether a kept volume is bound to another claim than the one that it is kept for.
func lent(pv *corev1.PersistentVolume, note *retention.Note) bool {
	ref := pv.Spec.ClaimRef
	return note.Kept() && pv.Status.Phase == corev1.VolumeBound && ref != nil && ref.UID != pv.UID &&
		(ref.Namespace != note.Claim.Namespace || ref.Name != note.Claim.Name)
}

// lentBy tells whether v is kept for the claim of one of owners, while another claim has bound v.
func (v *volume) lentBy(owners []*volume) bool {
	return v.KeptFrom != nil && slices.ContainsFunc(owners, func(own *volume) bool {
		return own.Namespace == v.KeptFrom.Namespace && own.Claim == v.KeptFrom.Name
	})
}

// remarks are those on the subject's present and earlier volumes.
func (s subject) remarks() []string {
	var all []string
	for _, v := range s.volumes {
		if slices.Contains(s.present, v) || (v.Namespace == s.namespace && v.Member == s.name) || v.lentBy(s.present) {
			all = append(all, v.remarks()...)
		}
	}
	return all
}

// remarks are the sentences that list and explain add about a volume's protection.
func (v *volume) remarks() []string {
	var all []string
	add := func(format string, args ...any) { all = append(all, "PV "+v.PV+" "+fmt.Sprintf(format, args...)) }
	if v.Pinned {
		add("is pinned by the annotation %s, so csi-ordinal never deletes it.", v1alpha1.PinAnnotation)
	}
	if v.HeldUp != nil && !v.Pinned {
		add("is past its time, and is not deleted (%s): %s.", v.HeldUp.Reason, strings.TrimSuffix(v.HeldUp.Message, "."))
	}
	if v.Probation != nil {
		add("is on probation after a swap. If it loses its claim before %s, it is kept for at least %s.",
			page.Moment(v.Probation.Until.Time), v.Probation.KeepFor)
	}
	if v.KeptFrom != nil {
		add("is bound to claim %s/%s, and is still kept for claim %s/%s, until %s at least. Deleting the present claim does not delete it.",
			v.Namespace, v.Claim, v.KeptFrom.Namespace, v.KeptFrom.Name, page.Moment(v.KeptUntil.Time))
	} else if v.claim != nil && v.note != nil && v.KeptUntil != nil {
		add("was kept for another member. If it loses its claim, it is kept until %s at least.", page.Moment(v.KeptUntil.Time))
	}
	return all
}
