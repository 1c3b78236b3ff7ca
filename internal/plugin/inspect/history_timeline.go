package inspect

import (
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

type entry struct {
	Time metav1.Time `json:"time"`
	// Disk counts from 1, and is 0 for an entry that is about none.
	Disk    int    `json:"disk,omitempty"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

func (e entry) row() []string {
	disk := ""
	if e.Disk > 0 {
		disk = strconv.Itoa(e.Disk)
	}
	return []string{e.Time.UTC().Format(time.DateTime), disk, strings.TrimSuffix(e.Reason+": "+e.Message, ": ")}
}

// timeline is the record's, or else what the PV and the claim tell.
func timeline(v *volume, disk int) []entry {
	var entries []entry
	if v.Record != nil {
		for _, e := range v.Record.Status.Timeline {
			entries = append(entries, entry{e.Time, disk, e.Reason, e.Message})
		}
		return entries
	}
	if v.Claim != nil {
		entries = append(entries, entry{v.Claim.CreationTimestamp, disk, "Claimed", "claim " + v.ClaimName + " was created"})
	}
	if v.PV != nil {
		entries = append(entries, entry{v.PV.CreationTimestamp, disk, "Found", "PV " + v.PVName + " was created"})
		if at := v.PV.Status.LastPhaseTransitionTime; at != nil {
			entries = append(entries, entry{*at, disk, string(v.PV.Status.Phase), "the PV's last change of phase"})
		}
	}
	return entries
}

// sequences are the entries that one happening can leave on a disk, each with the one that tells most at its end.
var sequences = [][]string{
	{"Requested", "Failed", "Refused", "Found", "Bound", "Claimed", "Created", "Swapped"},
	{"Released", "Kept", "LeftBehind"},
	{"Deleted", "Purged"},
}

// happenings has one entry for each thing that happened to a disk, in place of one for each step of it.
func happenings(all []entry) (told []entry) {
	// open has, by disk, the place in told of the happening that a later entry may belong to.
	open := map[int]int{}
	for i, e := range all {
		sequence := slices.IndexFunc(sequences, func(reasons []string) bool { return slices.Contains(reasons, e.Reason) })
		at, isOpen := open[e.Disk]
		switch {
		case leavesScratchClaim(all, i):
		case sequence < 0:
			told = append(told, e)
		case !isOpen || !slices.Contains(sequences[sequence], told[at].Reason) || (e.Reason == "Bound" && told[at].Reason == "Bound" && !boundToScratch(told[at])):
			open[e.Disk], told = len(told), append(told, e)
		case told[at].Reason == "Released":
			told[at].Reason, told[at].Message = e.Reason, told[at].Message+"; "+e.Message
		case slices.Index(sequences[sequence], e.Reason) >= slices.Index(sequences[sequence], told[at].Reason):
			told[at] = e
		}
	}
	slices.SortStableFunc(told, func(a, b entry) int { return a.Time.Compare(b.Time.Time) })
	return told
}

func boundToScratch(e entry) bool {
	return pvc.IsScratch(v1alpha1.Entry{Reason: e.Reason, Message: e.Message}.Claim().Name)
}

// leavesScratchClaim tells whether an entry is the release of a swap's new volume from the claim through which it was made.
func leavesScratchClaim(all []entry, at int) bool {
	for _, e := range slices.Backward(all[:at]) {
		if named := (v1alpha1.Entry{Reason: e.Reason, Message: e.Message}).Claim(); e.Disk == all[at].Disk && named.Name != "" {
			return all[at].Reason == "Released" && boundToScratch(e)
		}
	}
	return false
}
