package gate_test

import (
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
)

const runName = "ordinal-selftest-x"

func selftestThatFound(found gate.Finding) gate.Selftest {
	return gate.Selftest{Copy: &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{
		Name: runName, Labels: map[string]string{v1alpha1.SelftestLabel: runName},
		Annotations: map[string]string{v1alpha1.SelftestFoundAnnotation: string(found)},
	}}}
}

// releasedPV has lost its claim. Its class has the name of that claim's namespace, as a selftest's has.
func releasedPV(name, namespace, subDir string) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{
		Name: name, UID: types.UID(name), Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": "files.example"},
	}}
	pv.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "files.example", VolumeHandle: "id-" + name,
		VolumeAttributes: map[string]string{"subDir": subDir}}
	pv.Spec.StorageClassName, pv.Spec.PersistentVolumeReclaimPolicy = namespace, corev1.PersistentVolumeReclaimRetain
	pv.Spec.ClaimRef, pv.Status.Phase = &corev1.ObjectReference{Namespace: namespace, Name: "data", UID: "claim"}, corev1.VolumeReleased
	return pv
}

func wantCause(t *testing.T, name string, request gate.Request, want gate.Cause) {
	t.Helper()
	if refusal := gate.Decide(request); (refusal == nil) != (want == "") || (refusal != nil && refusal.Reason != want) {
		t.Errorf("%s: refusal = %+v, want %q", name, refusal, want)
	}
}

func TestSelftestDeletesOnlyAVolumeThatIsKnownToBeItsOwn(t *testing.T) {
	type request = gate.SelftestVolume
	retaining := &storagev1.StorageClass{ReclaimPolicy: new(corev1.PersistentVolumeReclaimRetain)}
	withTwin := func(r *request) {
		twin := releasedPV("pv-2", runName, "")
		twin.Spec.CSI.VolumeHandle = r.PV.Spec.CSI.VolumeHandle
		r.Tried, r.Profile.SeparateVolumes, r.All = retaining, true, append(r.All, twin)
	}
	for name, c := range map[string]struct {
		found  gate.Finding
		subDir string
		change func(*request)
		want   gate.Cause
	}{
		"seen empty":                {found: gate.FoundEmpty},
		"seen empty, class retains": {found: gate.FoundEmpty, change: func(r *request) { r.Tried = retaining }},
		"seen shared":               {found: gate.FoundShared, want: gate.SharedStorage},
		"had files, whatever said": {
			found: gate.FoundDoubtful, change: func(r *request) { r.Profile.SeparateVolumes = true }, want: gate.SharedStorage,
		},
		"finding of a newer version": {found: "Other", want: gate.SharedStorage},
		"folder of another's PV": {found: gate.FoundEmpty, subDir: "app", want: gate.SharedStorage, change: func(r *request) {
			r.All = append(r.All, releasedPV("pv-2", "apps", "app"))
		}},
		"top folder has only its own": {found: gate.FoundEmpty, subDir: "top/1", change: func(r *request) {
			r.Tried, r.Profile.DeletesTopFolder, r.All = retaining, true, append(r.All, releasedPV("pv-2", runName, "top/2"))
		}},
		"top folder has another's": {found: gate.FoundEmpty, subDir: "top/1", want: gate.SharedStorage, change: func(r *request) {
			r.Tried, r.Profile.DeletesTopFolder, r.All = retaining, true, append(r.All, releasedPV("pv-2", "apps", "top/2"))
		}},

		"unseen disk":                  {},
		"unseen disk, class retains":   {change: func(r *request) { r.Tried = retaining }, want: gate.SharedStorage},
		"unseen disk, class gone":      {change: func(r *request) { r.Tried = nil }, want: gate.SharedStorage},
		"unseen disk, profile vouches": {change: func(r *request) { r.Tried, r.Profile.SeparateVolumes = retaining, true }},
		"unseen disk of both claims":   {change: withTwin, want: gate.SharedStorage},
		"empty disk of both claims":    {found: gate.FoundEmpty, change: withTwin},
		"unseen disk beside another":   {change: func(r *request) { r.All = append(r.All, releasedPV("pv-2", runName, "")) }},
		"unseen folder of its PV":      {subDir: "pv-1"},
		"unseen folder of its claim":   {subDir: runName + "-first"},
		"unseen disk with a given name": {
			change: func(r *request) { r.Run.Copy.Parameters = map[string]string{"diskname": "x"} }, want: gate.SharedStorage,
		},
		"unseen fixed folder": {
			subDir: "${pvc.metadata.name}", change: func(r *request) { r.Profile.SeparateVolumes = true }, want: gate.SharedStorage,
		},
		"unseen hidden folder": {
			change: func(r *request) { r.Run.Copy.Parameters = map[string]string{"subDir": "${pv.name}"} }, want: gate.SharedStorage,
		},

		"kept by a swap": {found: gate.FoundEmpty, change: func(r *request) {
			(&retention.Note{Policy: corev1.PersistentVolumeReclaimRetain,
				Claim: retention.ClaimOf(r.PV.Spec.ClaimRef)}).Withdraw(r.PV, "csi-ordinal")
		}},
		"lent to another claim": {found: gate.FoundEmpty, want: gate.NotOurs, change: func(r *request) {
			(&retention.Note{Policy: corev1.PersistentVolumeReclaimRetain, Claim: retention.ClaimOf(r.PV.Spec.ClaimRef)}).Write(r.PV)
			r.PV.Spec.ClaimRef.Namespace = "apps"
		}},
		"another namespace's": {
			found: gate.FoundEmpty, change: func(r *request) { r.PV.Spec.ClaimRef.Namespace = "apps" }, want: gate.NotOurs,
		},
		"another class's": {
			found: gate.FoundEmpty, change: func(r *request) { r.PV.Spec.StorageClassName = "gp3" }, want: gate.NotOurs,
		},
		"made by hand":        {found: gate.FoundEmpty, change: func(r *request) { r.PV.Annotations = nil }, want: gate.NotOurs},
		"no selftest's class": {found: gate.FoundEmpty, change: func(r *request) { r.Run.Copy.Labels = nil }, want: gate.NotOurs},
		"pinned": {
			found: gate.FoundEmpty, change: func(r *request) { r.PV.Annotations[v1alpha1.PinAnnotation] = "true" }, want: gate.Pinned,
		},
		"bound": {
			found: gate.FoundEmpty, change: func(r *request) { r.PV.Status.Phase = corev1.VolumeBound }, want: gate.InUse,
		},
	} {
		pv := releasedPV("pv-1", runName, c.subDir)
		r := request{Run: selftestThatFound(c.found), PV: pv, Tried: &storagev1.StorageClass{}, All: []*corev1.PersistentVolume{pv}}
		if c.change != nil {
			c.change(&r)
		}
		wantCause(t, name, r, c.want)
	}
}

func TestSelftestDeletesOnlyItsOwnObjects(t *testing.T) {
	run, shared := selftestThatFound(gate.FoundEmpty), selftestThatFound(gate.FoundShared)
	deleting := releasedPV("pv-1", runName, "app")
	deleting.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	snapshot := func(namespace string, claim *string) gate.Request {
		return gate.SelftestSnapshot{Run: run, Snapshot: &snapshotv1.VolumeSnapshot{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
			Spec:       snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: claim}},
		}}
	}
	content := func(namespace string, volume *string) gate.Request {
		return gate.SelftestContent{Run: run, Content: &snapshotv1.VolumeSnapshotContent{Spec: snapshotv1.VolumeSnapshotContentSpec{
			VolumeSnapshotRef: corev1.ObjectReference{Namespace: namespace},
			Source:            snapshotv1.VolumeSnapshotContentSource{VolumeHandle: volume},
		}}}
	}
	namespace := func(label string, empty bool) gate.Request {
		meta := metav1.ObjectMeta{Name: runName, Labels: map[string]string{v1alpha1.SelftestLabel: label}}
		return gate.SelftestNamespace{Run: run, Namespace: &corev1.Namespace{ObjectMeta: meta}, Empty: empty}
	}
	for name, c := range map[string]struct {
		request gate.Request
		want    gate.Cause
	}{
		"PV of a shared folder":  {gate.SelftestPV{Run: shared, PV: releasedPV("pv-1", runName, "app")}, ""},
		"PV of a disk":           {gate.SelftestPV{Run: run, PV: releasedPV("pv-1", runName, "")}, gate.Kept},
		"PV with Delete":         {gate.SelftestPV{Run: shared, PV: deleting}, gate.Unprotected},
		"another's PV":           {gate.SelftestPV{Run: shared, PV: releasedPV("pv-1", "apps", "app")}, gate.NotOurs},
		"its snapshot":           {snapshot(runName, new("data")), ""},
		"another's snapshot":     {snapshot("apps", new("data")), gate.NotOurs},
		"imported snapshot":      {snapshot(runName, nil), gate.NotOurs},
		"its content":            {content(runName, new("id")), ""},
		"another's content":      {content("apps", new("id")), gate.NotOurs},
		"imported content":       {content(runName, nil), gate.NotOurs},
		"its namespace":          {namespace(runName, true), ""},
		"namespace with a claim": {namespace(runName, false), gate.InUse},
		"unlabelled namespace":   {namespace("", true), gate.NotOurs},
	} {
		wantCause(t, name, c.request, c.want)
	}
}

func TestNoProfileVouchesForAClassThatNamesOneVolume(t *testing.T) {
	for key, want := range map[string]gate.Cause{
		"subDir": gate.SharedStorage, "shareName": gate.SharedStorage, "containername": gate.SharedStorage, "path": "",
	} {
		class := &storagev1.StorageClass{Parameters: map[string]string{key: "app"}}
		wantCause(t, key, gate.Provision{Class: class, Profile: profile.Profile{SeparateVolumes: true}}, want)
	}
}
