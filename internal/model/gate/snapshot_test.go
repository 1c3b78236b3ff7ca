package gate_test

import (
	"cmp"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
)

func snapshot(label, labelValue, annotation, value string) *snapshotv1.VolumeSnapshot {
	return &snapshotv1.VolumeSnapshot{
		ObjectMeta: metav1.ObjectMeta{UID: "uid", Labels: map[string]string{label: labelValue}, Annotations: map[string]string{annotation: value}},
		Status:     &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(true), CreationTime: &earlier},
	}
}

func TestPurgeTakesOnlyASnapshotThatAFinishedSwapKeeps(t *testing.T) {
	snapshot := func(swap, until string) *snapshotv1.VolumeSnapshot {
		return &snapshotv1.VolumeSnapshot{ObjectMeta: metav1.ObjectMeta{
			Labels: map[string]string{v1alpha1.SwapLabel: swap}, Annotations: map[string]string{v1alpha1.KeptUntilAnnotation: until},
		}}
	}
	const later = "2100-01-01T00:00:00Z"
	for name, c := range map[string]struct {
		request gate.PurgeSnapshot
		want    gate.Cause
	}{
		"kept by a swap":        {gate.PurgeSnapshot{Snapshot: snapshot("uid", later)}, ""},
		"its swap runs":         {gate.PurgeSnapshot{Snapshot: snapshot("uid", "")}, gate.NotOurs},
		"a user's own":          {gate.PurgeSnapshot{Snapshot: snapshot("", later)}, gate.NotOurs},
		"a restore is using it": {gate.PurgeSnapshot{Snapshot: snapshot("uid", later), WantedBy: "swap/x"}, gate.InUse},
	} {
		if got := cmp.Or(gate.Decide(c.request), &gate.Refusal{}).Reason; got != c.want {
			t.Errorf("%s: refused as %q, want %q", name, got, c.want)
		}
	}
}

func TestSwapsSnapshotStaysUntilTheMemberWorks(t *testing.T) {
	type request = gate.SwapSnapshot
	early := func(r *request) { r.Now = now.Add(-time.Hour) }
	awaits := func(r *request) { r.Snapshot.Annotations[v1alpha1.AwaitsReadyAnnotation] = "db-0" }
	putBack := func(readyOn string) func(*request) {
		return func(r *request) {
			early(r)
			awaits(r)
			r.Snapshot.Annotations[v1alpha1.OriginalVolumeAnnotation], r.ReadyOn = "old", readyOn
		}
	}
	check(t, func() request {
		return request{Snapshot: snapshot(v1alpha1.SwapLabel, "swap", v1alpha1.KeptUntilAnnotation, earlier.Format(time.RFC3339)), Now: now}
	}, map[string]row[request]{
		"before its time":               {early, gate.Kept},
		"a user keeps it":               {func(r *request) { r.Snapshot.Annotations = nil }, gate.NotOurs},
		"it is no swap's":               {func(r *request) { r.Snapshot.Labels = nil }, gate.NotOurs},
		"the member is not Ready":       {awaits, gate.MemberNotReady},
		"the member is Ready":           {func(r *request) { awaits(r); r.ReadyOn = "new" }, yes},
		"put back, and not Ready":       {putBack(""), gate.MemberNotReady},
		"put back, and working":         {putBack("old"), yes},
		"put back, Ready on a new disk": {putBack("empty"), gate.Kept},
		"put back, and never cut":       {func(r *request) { putBack("")(r); r.Snapshot.Status = nil }, yes},
		"put back, still uploading":     {func(r *request) { putBack("")(r); r.Snapshot.Status.ReadyToUse = new(false) }, gate.MemberNotReady},
	})
}

func TestLastGoodSnapshotOfASeriesStays(t *testing.T) {
	type request = gate.SurplusSnapshot
	check(t, func() request {
		return request{Snapshot: snapshot(v1alpha1.SnapshotLabel, "old", v1alpha1.SeriesAnnotation, "sts/db"), Series: "sts/db", NewerReady: 1}
	}, map[string]row[request]{
		"another series":    {func(r *request) { r.Series = "db-0" }, gate.NotOurs},
		"named by a user":   {func(r *request) { r.Series, r.Snapshot.Annotations = "", nil }, gate.NotOurs},
		"a swap needs it":   {func(r *request) { r.WantedBy = "swap/db-1" }, gate.InUse},
		"the last good one": {func(r *request) { r.NewerReady = 0 }, gate.Kept},
	})
}

func TestOnlyOwnPartsOfAFailedSnapshotAreDeleted(t *testing.T) {
	type request = gate.FailedSnapshot
	check(t, func() request {
		return request{Snapshot: snapshot(v1alpha1.SnapshotLabel, "new", v1alpha1.OrdinalsAnnotation, "0"), Name: "new"}
	}, map[string]row[request]{
		"another snapshot's": {func(r *request) { r.Name = "old" }, gate.NotOurs},
		"never created":      {func(r *request) { r.Snapshot.UID = "" }, gate.NotOurs},
	})
}

func TestRunningSwapDropsOnlyItsOwnSnapshotThatWasNeverTaken(t *testing.T) {
	type request = gate.UncutSnapshot
	check(t, func() request {
		own := snapshot(v1alpha1.SwapLabel, "swap", "", "")
		own.Status = nil
		return request{Snapshot: own, Swap: "swap"}
	}, map[string]row[request]{
		"the driver has not answered": {func(*request) {}, yes},
		"the driver has refused":      {func(r *request) { r.Snapshot.Status = &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(false)} }, yes},
		"taken, and not ready yet":    {func(r *request) { r.Snapshot.Status = &snapshotv1.VolumeSnapshotStatus{CreationTime: &earlier} }, gate.Kept},
		"ready":                       {func(r *request) { r.Snapshot.Status = &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(true)} }, gate.Kept},
		"another swap's":              {func(r *request) { r.Swap = "other" }, gate.NotOurs},
		"a user's, and no swap named": {func(r *request) { r.Snapshot.Labels, r.Swap = nil, "" }, gate.NotOurs},
	})
}

func TestUnconfirmedSnapshotGoesOnlyOnceItsCommandHasGivenUp(t *testing.T) {
	type request = gate.AbandonedSnapshot
	check(t, func() request {
		v := snapshot(v1alpha1.UnconfirmedLabel, "nightly", v1alpha1.ConfirmWithinAnnotation, "2m")
		v.CreationTimestamp = metav1.NewTime(now.Add(-2 * time.Minute))
		return request{Snapshot: v, Now: now, Claim: &corev1.PersistentVolumeClaim{}}
	}, map[string]row[request]{
		"its command may still run": {func(r *request) { r.Now = now.Add(-time.Second) }, gate.InUse},
		"the time is not known":     {func(r *request) { r.Now = time.Time{} }, gate.InUse},
		"it is confirmed":           {func(r *request) { r.Snapshot.Labels = nil }, gate.NotOurs},
		"a user keeps it":           {func(r *request) { r.Snapshot.Annotations = nil }, gate.NotOurs},
		"a restore reads it":        {func(r *request) { r.WantedBy = "swap/x" }, gate.InUse},
		"its claim has gone":        {func(r *request) { r.Claim = nil }, gate.Kept},
		"its claim is going":        {func(r *request) { r.Claim.DeletionTimestamp = &earlier }, gate.Kept},
		"its claim was replaced":    {func(r *request) { r.Claim.CreationTimestamp = metav1.NewTime(now) }, gate.Kept},
		"it holds nothing":          {func(r *request) { r.Claim, r.Snapshot.Status = nil, nil }, yes},
	})
}
