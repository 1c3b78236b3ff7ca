package standin_test

import (
	"strings"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

type source = corev1.PersistentVolumeSource

var (
	now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	ebs = source{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://us-east-1a/vol-1"}}
	gce = source{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "pd-1"}}
)

// request is for a snapshot that is being taken.
func request() standin.Request {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: "data-db-0", UID: "claim"}}
	claim.Spec.VolumeName = "disk"
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk", UID: "pv"}}
	pv.Spec.PersistentVolumeSource, pv.Spec.ClaimRef = ebs, v1alpha1.ClaimFor(claim).Reference()
	r := standin.Request{StandIn: standin.Claim(claim, "safe", resource.MustParse("1Mi")), Source: claim, PV: pv, Snapshot: &snapshotv1.VolumeSnapshot{}}
	r.StandIn.CreationTimestamp, r.Snapshot.Spec.Source.PersistentVolumeClaimName = metav1.NewTime(now), &r.StandIn.Name
	return r
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Errorf("error = %v, want %q", err, want)
	}
}

func TestStandInHasItsPVOnlyWhileItsOwnClaimIsSnapshotted(t *testing.T) {
	deleted := new(metav1.NewTime(now))
	for name, test := range map[string]struct {
		change          func(*standin.Request)
		refusal         string
		over, overLater bool
	}{
		"being taken":     {change: func(*standin.Request) {}},
		"no snapshot yet": {change: func(r *standin.Request) { r.Snapshot = nil }, overLater: true},
		"a snapshot of something else": {
			change: func(r *standin.Request) { r.Snapshot.Spec.Source.PersistentVolumeClaimName = new("other") }, overLater: true,
		},
		"ready": {
			change: func(r *standin.Request) { r.Snapshot.Status = &snapshotv1.VolumeSnapshotStatus{ReadyToUse: new(true)} }, over: true,
		},
		"snapshot deleted":        {change: func(r *standin.Request) { r.Snapshot.DeletionTimestamp = deleted }, over: true},
		"stand-in deleted midway": {change: func(r *standin.Request) { r.StandIn.DeletionTimestamp = deleted }},
		"claim deleted midway": {change: func(r *standin.Request) {
			r.Source.DeletionTimestamp, r.Source.Finalizers = deleted, []string{v1alpha1.SourceFinalizer}
		}},
		"claim deleted before": {change: func(r *standin.Request) { r.Source.DeletionTimestamp = deleted }, refusal: "being deleted"},
		"claim gone":           {change: func(r *standin.Request) { r.Source, r.PV = nil, nil }, refusal: "deleted or replaced"},
		"a later claim":        {change: func(r *standin.Request) { r.Source.UID, r.PV.Spec.ClaimRef.UID = "later", "later" }, refusal: "replaced"},
		"another's PV":         {change: func(r *standin.Request) { r.PV.Spec.ClaimRef.UID = "another" }, refusal: "not bound"},
		"another mode":         {change: func(r *standin.Request) { r.PV.Spec.VolumeMode = new(corev1.PersistentVolumeBlock) }, refusal: "mode"},
	} {
		t.Run(name, func(t *testing.T) {
			r := request()
			test.change(&r)
			wantError(t, r.Check(), test.refusal)
			wantLater := test.over || test.overLater || test.refusal != ""
			if over, later := r.Over(now), r.Over(now.Add(2*standin.Patience)); over != test.over || later != wantLater {
				t.Errorf("over = %t and later %t, want %t and %t", over, later, test.over, wantLater)
			}
		})
	}
}

func TestDiskIsNamedAsItsDriverSnapshotsIt(t *testing.T) {
	for name, test := range map[string]struct {
		source      source
		zone        string
		projects    []string
		id, refusal string
	}{
		"EBS":                 {source: ebs, id: "vol-1"},
		"GCE":                 {source: gce, zone: "us-east1-b", projects: []string{"p", "p"}, id: "projects/p/zones/us-east1-b/disks/pd-1"},
		"GCE, regional":       {source: gce, zone: "us-east1-b__us-east1-c", projects: []string{"p"}, id: "projects/p/regions/us-east1/disks/pd-1"},
		"GCE with no zone":    {source: gce, projects: []string{"p"}, refusal: "which zone"},
		"GCE with no node":    {source: gce, zone: "us-east1-b", refusal: "0 projects"},
		"GCE in two projects": {source: gce, zone: "us-east1-b", projects: []string{"p", "q"}, refusal: "2 projects"},
		"vSphere":             {source: source{VsphereVolume: &corev1.VsphereVirtualDiskVolumeSource{VolumePath: "[ds] a.vmdk"}}, refusal: "vSphere"},
		"local":               {source: source{Local: &corev1.LocalVolumeSource{Path: "/disk"}}, refusal: "no CSI driver"},
		"CSI":                 {source: source{CSI: &corev1.CSIPersistentVolumeSource{}}, refusal: "needs no second PV"},
	} {
		t.Run(name, func(t *testing.T) {
			pv := request().PV
			pv.Spec.PersistentVolumeSource, pv.Labels = test.source, map[string]string{corev1.LabelTopologyZone: test.zone}
			var nodes []storagev1.CSINode
			for _, project := range test.projects {
				driver := storagev1.CSINodeDriver{Name: "pd.csi.storage.gke.io", NodeID: "projects/" + project + "/zones/us-east1-d/instances/n"}
				nodes = append(nodes, storagev1.CSINode{Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{driver}}})
			}
			disk, err := standin.Disk(pv, nodes)
			wantError(t, err, test.refusal)
			if disk.ID != test.id {
				t.Errorf("ID = %q, want %q", disk.ID, test.id)
			}
		})
	}
}

func TestSecondPVIsNoVolumeThatAMemberCouldUse(t *testing.T) {
	r := request()
	second := standin.PV(r.StandIn, volumes.HeldUnder(r.PV))
	for _, labels := range []map[string]string{nil, second.Labels} {
		if placement.Reaches(second)(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}}) {
			t.Errorf("a node with the labels %v can mount it", labels)
		}
	}
	wantError(t, retention.CheckServes(second, r.Source), "second PV")
	if retention.Twins(r.PV, second) {
		t.Error("it keeps the real PV from being bound")
	}
	if !retention.SameVolume(r.PV, second) {
		t.Error("the real PV may expire while a snapshot is being taken")
	}
	if !standin.Is(r.StandIn) || standin.Is(r.Source) {
		t.Error("the stand-in is not told from the real claim")
	}
}
