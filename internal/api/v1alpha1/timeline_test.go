package v1alpha1_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestFullTimelineStillNamesEveryClaimThatHadTheVolume(t *testing.T) {
	var record v1alpha1.VolumeRecord
	record.Note(time.Now(), "Requested", "for claim ns/first, whose name fits 2 StatefulSets")
	record.NoteBound(time.Now(), v1alpha1.Claim{Namespace: "ns", Name: "second"})
	for node := range 100 {
		record.Note(time.Now(), "Held", fmt.Sprint("by node ", node))
	}
	var claims []string
	for _, entry := range record.Status.Timeline {
		if claim := entry.Claim(); claim.Name != "" {
			claims = append(claims, claim.Namespace+"/"+claim.Name)
		}
	}
	timeline := record.Status.Timeline
	if got, want := fmt.Sprint(claims, len(timeline), " ", timeline[len(timeline)-1].Message), "[ns/first ns/second] 64 by node 99"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
