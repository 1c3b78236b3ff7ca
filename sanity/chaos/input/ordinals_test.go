package input

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

var plainNumber = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)

// onlyALaterOrdinalStartsEmpty says that a member with no part in a named snapshot gets an empty disk
// only if the snapshot's list of ordinals is whole and clear, and all of them are lower.
func onlyALaterOrdinalStartsEmpty(t *testing.T, list string, ordinal int32) bool {
	ordinal &= math.MaxInt32
	want := true
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		covered, _ := new(big.Int).SetString(entry, 10)
		want = want && plainNumber.MatchString(entry) && covered.Cmp(big.NewInt(int64(ordinal))) < 0
	}
	set := rig.Set("ns", "db", nil, "data", "logs")
	other, _ := rig.Snapshot(rig.DriverName, "nightly", set, "logs", 0, time.Time{})
	other.Annotations[v1alpha1.OrdinalsAnnotation] = list
	part, err := snapshots.Shelf{other}.Named("nightly", member.Slot{Member: member.Member{Set: member.SetOf(set), Ordinal: ordinal}, Template: "data"})
	same(t, "starts empty", list, part == nil && err == nil, want)
	return want
}

func TestSnapshotOrdinals(t *testing.T) {
	forAll(t, 5000, 100_000, func(r *rand.Rand) bool {
		list := "0" + joined(r, 3, ",1", ", 2", ",3", ",10", ",", "-3", ",4294967296")
		return onlyALaterOrdinalStartsEmpty(t, slip(r, list), r.Int32N(12))
	})
}

func FuzzSnapshotOrdinals(f *testing.F) {
	for _, list := range []string{"0,1,2", "0, 3", "", "0-9", "4294967296"} {
		f.Add(list, int32(3))
	}
	f.Fuzz(func(t *testing.T, list string, ordinal int32) { onlyALaterOrdinalStartsEmpty(t, list, ordinal) })
}
