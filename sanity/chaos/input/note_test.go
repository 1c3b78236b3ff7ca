package input

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// noteIsSoundOrRefused says that a note which is taken can be acted on: its policy is one that a PV
// may have, its time is not misread as zero, and writing it again loses nothing.
func noteIsSoundOrRefused(t *testing.T, text string) bool {
	pv := rig.PV("pv", rig.DriverName, "id", nil)
	pv.Annotations = map[string]string{v1alpha1.KeepAnnotation: text}
	note, err := retention.Read(pv)
	same(t, "has a note", text, note != nil, err == nil)
	if err != nil {
		clearRefusal(t, text, err.Error(), v1alpha1.KeepAnnotation, `"pv"`)
		return false
	}
	same(t, "a PV may have its policy", text, slices.Contains([]corev1.PersistentVolumeReclaimPolicy{"Delete", "Retain", "Recycle"}, note.Policy), true)
	if note.For != "" {
		duration, err := time.ParseDuration(string(note.For))
		same(t, "it keeps the volume for some time", text, err == nil && duration > 0, true)
	}
	note.Write(pv)
	same(t, "the policy of a PV with a note", text, pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	again, err := retention.Read(pv)
	if err != nil {
		t.Fatalf("%q was written again as %q: %v", text, pv.Annotations[v1alpha1.KeepAnnotation], err)
	}
	if note.Until != nil {
		note.Until.Time = note.Until.Truncate(time.Second) // as Kubernetes stores a time
	}
	same(t, "the note, written again", text, again, note)
	return true
}

var noteSamples = []string{
	`{"format":1,"policy":"Delete"}`,
	`{"format":1,"policy":"Delete","for":"72h","from":"StatefulSet"}`,
	`{"format":1,"policy":"Delete","for":"7d"}`,
	`{"format":1,"policy":"Delete","until":"0001-01-01T00:00:00Z"}`,
	`{"format":1,"policy":"delete"}`,
	`{"format":2,"policy":"Delete"}`,
	`{"format":1,"policy":"Retain","swap":{"namespace":"db","name":"swap","uid":"u"}}`,
	`{"format":1,"policy":"Delete","claim":{"namespace":"db","name":"data-db-0","uid":"u"},"namespaceUID":"n","for":"1h30m",` +
		`"since":"2030-01-02T03:04:05.000006Z","until":"2030-01-05T03:04:05Z","replacedBy":"swap","wanted":true,"leftBehind":true}`,
}

func TestKeepNote(t *testing.T) {
	forAll(t, 5000, 100_000, func(r *rand.Rand) bool { return noteIsSoundOrRefused(t, slip(r, slip(r, pick(r, noteSamples...)))) })
}

func FuzzKeepNote(f *testing.F) {
	for _, sample := range noteSamples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) { noteIsSoundOrRefused(t, text) })
}
