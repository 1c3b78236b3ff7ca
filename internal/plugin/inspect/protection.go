package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// lentBy tells whether v is kept for the claim of one of owners, while another claim has bound v.
func lentBy(v *volume, owners []*volume) bool {
	return v.KeptFrom != nil && slices.ContainsFunc(owners, func(own *volume) bool {
		return own.Namespace == v.KeptFrom.Namespace && own.ClaimName == v.KeptFrom.Name
	})
}

// remarks are those on the subject's present and earlier volumes.
func (s subject) remarks() []string {
	var all []string
	for _, v := range s.Volumes {
		if slices.Contains(s.present, v) || (v.Namespace == s.Namespace && v.Member == s.name) || lentBy(v, s.present) {
			all = append(all, remarks(v)...)
		}
	}
	return all
}

// remarks are the sentences that list and explain add about a volume's protection.
func remarks(v *volume) []string {
	var all []string
	add := func(format string, args ...any) { all = append(all, "PV "+v.PVName+" "+fmt.Sprintf(format, args...)) }
	if v.PV != nil && v.Claim == nil && v.Note != nil {
		if err := retention.CheckWhole(v.PV, v.Note); err != nil {
			all = append(all, err.Error()+".")
		}
	}
	if heldBySwap(v) {
		all = append(all, "Claim "+v.ClaimName+" was deleted by a swap, which keeps its pods down until the claim is created again.")
	}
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
			v.Namespace, v.ClaimName, v.KeptFrom.Namespace, v.KeptFrom.Name, page.Moment(v.KeptUntil.Time))
	} else if v.Claim != nil && v.Note != nil && v.KeptUntil != nil {
		add("was kept for another member. If it loses its claim, it is kept until %s at least.", page.Moment(v.KeptUntil.Time))
	}
	return all
}
