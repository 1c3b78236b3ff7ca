package gate_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

const (
	yes    gate.Cause = ""
	retain            = corev1.PersistentVolumeReclaimRetain
	remove            = corev1.PersistentVolumeReclaimDelete
)

var (
	now             = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	earlier, later  = metav1.NewTime(now.Add(-time.Minute)), metav1.NewTime(now.Add(time.Minute))
	pinnedForGood   = map[string]string{v1alpha1.PinAnnotation: "true", provisionedBy: "example.com"}
	workingSwap     = &retention.SwapRef{Namespace: "db", Name: "swap-1"}
	fixedFolderName = map[string]string{"subDir": "myapp"}
)

const provisionedBy = "pv.kubernetes.io/provisioned-by"

// A row changes a request that the gate allows, and says what the answer is then.
type row[R gate.Request] struct {
	change func(*R)
	want   gate.Cause
}

func check[R gate.Request](t *testing.T, allowed func() R, rows map[string]row[R]) {
	t.Helper()
	rows["nothing is against it"] = row[R]{func(*R) {}, yes}
	for name, r := range rows {
		request := allowed()
		r.change(&request)
		got := gate.Refusal{}
		if refusal := gate.Decide(request); refusal != nil {
			got = *refusal
		}
		if got.Reason != r.want || (got.Reason != yes && got.Message == "") {
			t.Errorf("%s: the answer is %+v, want %q", name, got, r.want)
		}
	}
}

func volume(name string, source corev1.PersistentVolumeSource) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Annotations: map[string]string{provisionedBy: "example.com"}}}
	pv.Spec.PersistentVolumeSource, pv.Spec.PersistentVolumeReclaimPolicy = source, retain
	pv.Spec.ClaimRef, pv.Status.Phase = &corev1.ObjectReference{Namespace: "db", Name: "data-db-0", UID: "claim"}, corev1.VolumeReleased
	return pv
}

func csi(id string) corev1.PersistentVolumeSource {
	return corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: id}}
}

func claimOf(pv *corev1.PersistentVolume) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "db", Name: "data-db-0", UID: "claim"}}
	claim.Spec.VolumeName = pv.Name
	return claim
}

func TestBoundVolumeGetsDeleteBackOnlyWhenNothingProtectsIt(t *testing.T) {
	type request = gate.Unprotect
	check(t, func() request {
		pv := volume("pv", csi("vol-1"))
		pv.Status.Phase = corev1.VolumeBound
		return request{PV: pv, Note: &retention.Note{Policy: remove}, Binding: gate.Binding{Claim: claimOf(pv)}, Now: now}
	}, map[string]row[request]{
		"pinned":                 {func(r *request) { r.PV.Annotations = pinnedForGood }, gate.Pinned},
		"a mistyped pin":         {func(r *request) { r.PV.Annotations[v1alpha1.PinAnnotation] = "yes" }, gate.Pinned},
		"unpinned":               {func(r *request) { r.PV.Annotations[v1alpha1.PinAnnotation] = "false" }, yes},
		"a swap has it":          {func(r *request) { r.Note.Swap = workingSwap }, gate.InUse},
		"keep-for":               {func(r *request) { r.Note.For = "1h" }, gate.Kept},
		"kept for another claim": {func(r *request) { r.Note.Until = &earlier }, gate.Kept},
		"left behind":            {func(r *request) { r.Note.LeftBehind = true }, gate.Kept},
		"an earlier promise":     {func(r *request) { r.Note.Promised = &later }, gate.Kept},
		"a promise that is over": {func(r *request) { r.Note.Promised = &earlier }, yes},
		"on probation":           {func(r *request) { r.Note.Probation = &retention.Probation{Until: later} }, gate.Probation},
		"in a kept PV's folder":  {func(r *request) { r.SharedWith = "kept" }, gate.SharedStorage},
		"probation is over":      {func(r *request) { r.Note.Probation = &retention.Probation{Until: earlier} }, yes},
		"the claim has gone":     {func(r *request) { r.Binding.Claim = nil }, gate.ClaimLeaving},
		"the claim is going":     {func(r *request) { r.Binding.Claim.DeletionTimestamp = &earlier }, gate.ClaimLeaving},
		"a later claim":          {func(r *request) { r.Binding.Claim.UID = "later" }, gate.ClaimLeaving},
		"an owner is going":      {func(r *request) { r.Binding.OwnerLeaving = true }, gate.ClaimLeaving},
		"the namespace is going": {func(r *request) { r.Binding.NamespaceLeaving = true }, gate.ClaimLeaving},
		"Available": {func(r *request) {
			r.Binding.Claim, r.PV.Spec.ClaimRef, r.PV.Status.Phase = nil, nil, corev1.VolumeAvailable
		}, yes},
		"Available, but taken": {func(r *request) { r.Binding.Claim, r.PV.Status.Phase = nil, corev1.VolumeAvailable }, gate.ClaimLeaving},
	})
}

func TestClaimIsDeletedOnlyIfItsVolumeSurvives(t *testing.T) {
	type request = gate.DeleteClaim
	making := func(parameters map[string]string, policy corev1.PersistentVolumeReclaimPolicy) func(*request) {
		return func(r *request) {
			r.PV, r.Making = nil, &storagev1.StorageClass{Parameters: parameters, ReclaimPolicy: &policy}
		}
	}
	check(t, func() request {
		pv := volume("pv", csi("vol-1"))
		return request{Claim: claimOf(pv), PV: pv}
	}, map[string]row[request]{
		"Delete":                      {func(r *request) { r.PV.Spec.PersistentVolumeReclaimPolicy = remove }, gate.Unprotected},
		"Recycle":                     {func(r *request) { r.PV.Spec.PersistentVolumeReclaimPolicy = "Recycle" }, gate.Unprotected},
		"no volume":                   {func(r *request) { r.PV = nil }, yes},
		"a disk is being made":        {making(nil, remove), yes},
		"a folder is being made":      {making(map[string]string{"subDir": "${pvc.metadata.name}"}, remove), gate.SharedStorage},
		"a folder that would be left": {making(fixedFolderName, retain), yes},
	})
}

func unclaimed() gate.Unclaimed {
	pv := volume("pv", csi("vol-1"))
	return gate.Unclaimed{
		PV: pv, Note: &retention.Note{Policy: remove, Until: &earlier}, Class: &storagev1.StorageClass{},
		All: []*corev1.PersistentVolume{pv, volume("other", csi("vol-2"))},
	}
}

func TestExpiryAndPurgeSpareWhatIsWantedOrShared(t *testing.T) {
	type u = gate.Unclaimed
	parameter := func(key, value string) func(*u) {
		return func(r *u) { r.Class.Parameters = map[string]string{key: value} }
	}
	for name, c := range map[string]struct {
		change func(*u)
		want   gate.Cause
	}{
		"pinned":                     {func(r *u) { r.PV.Annotations = pinnedForGood }, gate.Pinned},
		"a swap has it":              {func(r *u) { r.Note.Swap = workingSwap }, gate.InUse},
		"a claim has it":             {func(r *u) { r.Claim = claimOf(r.PV) }, gate.InUse},
		"a member waits":             {func(r *u) { r.Waiter = "member db-0 waits" }, gate.InUse},
		"no other PV was read":       {func(r *u) { r.All = nil }, gate.SharedStorage},
		"a twin":                     {func(r *u) { r.All[1].Spec.CSI.VolumeHandle = "vol-1" }, gate.SharedStorage},
		"a fixed folder":             {parameter("subDir", "myapp"), gate.SharedStorage},
		"the claim's folder":         {parameter("subDir", "${pvc.metadata.name}"), gate.SharedStorage},
		"the PV's folder":            {parameter("subDir", "${pv.metadata.name}"), yes},
		"the claim's Secret":         {parameter("csi.storage.k8s.io/provisioner-secret-name", "${pvc.name}"), yes},
		"a disk tagged by its claim": {func(r *u) { parameter("tag", "${pvc.name}")(r); r.Profile.SeparateVolumes = true }, yes},
		"no class, the claim's name": {func(r *u) { r.Class, r.PV.Spec.CSI.VolumeHandle = nil, "share#data-db-0" }, gate.SharedStorage},
		"no class":                   {func(r *u) { r.Class = nil }, yes},
		"a snapshot":                 {func(r *u) { r.Snapshots = []string{"VolumeSnapshot db/safe"} }, gate.HasSnapshots},
		"a snapshot that outlives":   {func(r *u) { r.Snapshots, r.Profile.SnapshotsOutliveVolume = []string{"safe"}, true }, yes},
	} {
		check(t, func() gate.Expiry { return gate.Expiry{Unclaimed: unclaimed(), Now: now} },
			map[string]row[gate.Expiry]{"expiry, " + name: {func(r *gate.Expiry) { c.change(&r.Unclaimed) }, c.want}})
		check(t, func() gate.Purge { return gate.Purge{Unclaimed: unclaimed()} },
			map[string]row[gate.Purge]{"purge, " + name: {func(r *gate.Purge) { c.change(&r.Unclaimed) }, c.want}})
	}
}

func TestExpiryWaitsForItsTimeAndForTheMember(t *testing.T) {
	type request = gate.Expiry
	check(t, func() request { return request{Unclaimed: unclaimed(), Now: now} }, map[string]row[request]{
		"no note":              {func(r *request) { r.Note = nil }, gate.NotOurs},
		"left behind":          {func(r *request) { r.Note.LeftBehind = true }, gate.NotOurs},
		"its policy is Retain": {func(r *request) { r.Note.Policy = retain }, gate.NotOurs},
		"too early":            {func(r *request) { r.Note.Until = &later }, gate.Kept},
		"not Ready since":      {func(r *request) { r.Unready = "db-0" }, gate.MemberNotReady},
	})
}

func TestPurgeNeedsOnlyAReleasedVolume(t *testing.T) {
	type request = gate.Purge
	check(t, func() request { return request{Unclaimed: unclaimed()} }, map[string]row[request]{
		"no note":         {func(r *request) { r.Note = nil }, yes},
		"before its time": {func(r *request) { r.Note.Until, r.Note.AwaitsReady, r.Note.Policy = &later, "db-0", retain }, yes},
		"Available":       {func(r *request) { r.PV.Status.Phase = corev1.VolumeAvailable }, gate.InUse},
		"reserved":        {func(r *request) { r.PV.Spec.ClaimRef.UID = "" }, gate.InUse},
		"made by hand":    {func(r *request) { r.PV.Annotations = nil }, gate.NotOurs},
	})
}

func TestKeptVolumeIsNotOfferedWhereASpareVolumeWouldTakeItsFolder(t *testing.T) {
	class := func(subDir string, policy corev1.PersistentVolumeReclaimPolicy) *storagev1.StorageClass {
		return &storagev1.StorageClass{Parameters: map[string]string{"subDir": subDir}, ReclaimPolicy: &policy}
	}
	byClaim := class("${pvc.metadata.name}", corev1.PersistentVolumeReclaimDelete)
	for name, c := range map[string]struct {
		request gate.Reuse
		allowed bool
	}{
		"a folder for each claim's name": {gate.Reuse{Class: byClaim}, false},
		"one folder":                     {gate.Reuse{Class: class("app", corev1.PersistentVolumeReclaimDelete)}, false},
		"a proxy makes no spare":         {gate.Reuse{Class: byClaim, NoSpare: true}, true},
		"the spare is not deleted":       {gate.Reuse{Class: class("app", corev1.PersistentVolumeReclaimRetain)}, true},
		"a folder for each PV":           {gate.Reuse{Class: class("${pv.metadata.name}", corev1.PersistentVolumeReclaimDelete)}, true},
		"the claim's and the PV's name":  {gate.Reuse{Class: class("${pvc.metadata.name}-${pv.metadata.name}", corev1.PersistentVolumeReclaimDelete)}, true},
		"no class":                       {gate.Reuse{}, true},
	} {
		if refusal := gate.Decide(c.request); (refusal == nil) != c.allowed {
			t.Errorf("%s: refusal = %v, want allowed = %t", name, refusal, c.allowed)
		}
	}
}

func TestNoProfileExcusesAFixedSubDir(t *testing.T) {
	for key, allowed := range map[string]bool{"subDir": false, "sub-dir": false, "path": true} {
		class := &storagev1.StorageClass{Parameters: map[string]string{key: "app"}}
		refusal := gate.Decide(gate.Provision{Class: class, Profile: profile.Profile{SeparateVolumes: true}})
		if (refusal == nil) != allowed {
			t.Errorf("%s: refusal = %v, want allowed = %t", key, refusal, allowed)
		}
	}
}
