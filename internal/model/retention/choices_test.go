package retention_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

func pvIn(phase corev1.PersistentVolumePhase, ref *corev1.ObjectReference) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "pv", UID: "pv-uid"},
		Spec:       corev1.PersistentVolumeSpec{ClaimRef: ref},
		Status:     corev1.PersistentVolumeStatus{Phase: phase},
	}
}

func TestVolumeThatLosesItsClaimIsKeptUnlessNothingProtectsIt(t *testing.T) {
	const deleting, retaining = corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain
	gone := &corev1.ObjectReference{Namespace: "apps", Name: "data", UID: "claim-uid"}
	released, available := pvIn(corev1.VolumeReleased, gone), pvIn(corev1.VolumeAvailable, nil)
	pinned := released.DeepCopy()
	pinned.Annotations = map[string]string{v1alpha1.PinAnnotation: "true"}
	for name, test := range map[string]struct {
		pv   *corev1.PersistentVolume
		note retention.Note
		want retention.Loss
	}{
		"keep-for":                       {released, retention.Note{For: "1h", Policy: retaining}, retention.StartKeeping},
		"on probation":                   {available, retention.Note{Probation: &retention.Probation{}}, retention.StartKeeping},
		"promised to another member":     {available, retention.Note{Promised: &metav1.Time{}}, retention.StartKeeping},
		"pinned":                         {pinned, retention.Note{Policy: retaining}, retention.StartKeeping},
		"its own policy would delete it": {released, retention.Note{Policy: deleting}, retention.StartKeeping},
		"its own policy retains it":      {released, retention.Note{Policy: retaining}, retention.DropNote},
		"freed by hand":                  {available, retention.Note{Policy: deleting}, retention.Unprotect},
		"still shown as bound":           {pvIn(corev1.VolumeBound, gone), retention.Note{For: "1h"}, retention.Wait},
		"just being bound":               {pvIn(corev1.VolumeAvailable, gone), retention.Note{Policy: deleting}, retention.Wait},
		"just freed":                     {pvIn(corev1.VolumeReleased, nil), retention.Note{Policy: deleting}, retention.Wait},
	} {
		if got := test.note.AfterLoss(test.pv); got != test.want {
			t.Errorf("%s: AfterLoss = %d, want %d", name, got, test.want)
		}
	}
}

func TestLostVolumeGetsItsTimeAndATombstone(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	pv, note := pvIn(corev1.VolumeReleased, &corev1.ObjectReference{Name: "data", UID: "claim-uid"}), retention.Note{For: "2h"}
	note.KeepLost(pv, "csi-ordinal", now)
	if !note.Until.Time.Equal(now.Add(2*time.Hour)) || pv.Spec.ClaimRef.UID != pv.UID {
		t.Errorf("kept until %s for %v, want two hours and its tombstone", note.Until, pv.Spec.ClaimRef)
	}
}

func TestOnlyAnAdminGivesAKeptVolumeAway(t *testing.T) {
	own := v1alpha1.Claim{Namespace: "apps", Name: "data"}
	for name, test := range map[string]struct {
		ref           *corev1.ObjectReference
		offered, want bool
	}{
		"freed":                          {nil, false, true},
		"reserved for its own name":      {own.Reference(), false, true},
		"reserved for another claim":     {&corev1.ObjectReference{Namespace: "apps", Name: "other"}, true, true},
		"an offer that Kubernetes undid": {own.Reference(), true, false},
		"pointing at a particular claim": {&corev1.ObjectReference{Namespace: "apps", Name: "other", UID: "uid"}, false, false},
	} {
		note := retention.Note{Claim: own, Offered: test.offered}
		if got := note.GivenAway(pvIn(corev1.VolumeAvailable, test.ref)); got != test.want {
			t.Errorf("%s: GivenAway = %t, want %t", name, got, test.want)
		}
	}
}

func TestOnlyWhoAskedForKeepForCanShortenIt(t *testing.T) {
	const set = retention.FromSet
	same, other := map[string]types.UID{set: "set-uid"}, map[string]types.UID{set: "other-uid"}
	for name, test := range map[string]struct {
		wish              retention.Wish
		leaving, replaced bool
		want              v1alpha1.Duration
	}{
		"the set shortens it":             {wish: retention.Wish{KeepFor: "1h", From: set, There: same}, want: "1h"},
		"the set removes it":              {wish: retention.Wish{There: same}, want: ""},
		"removed while the claim leaves":  {wish: retention.Wish{There: same}, leaving: true, want: "24h"},
		"the set has gone":                {want: "24h"},
		"the set was replaced without it": {wish: retention.Wish{There: other}, replaced: true, want: "24h"},
		"a new set asks for less":         {wish: retention.Wish{KeepFor: "1h", From: set, There: other}, want: "1h"},
		"the namespace asks for longer":   {wish: retention.Wish{KeepFor: "48h", From: retention.FromNamespace}, want: "48h"},
		"the namespace asks for less":     {wish: retention.Wish{KeepFor: "1h", From: retention.FromNamespace}, want: "24h"},
	} {
		note := retention.Note{For: "24h", From: set, FromUID: "set-uid"}
		if replaced := note.Follow(test.wish, test.leaving); note.For != test.want || replaced != test.replaced {
			t.Errorf("%s: keep-for = %q and replaced = %t, want %q and %t", name, note.For, replaced, test.want, test.replaced)
		}
	}
}
