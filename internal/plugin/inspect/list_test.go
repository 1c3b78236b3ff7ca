//go:build api

package inspect_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// listed is the documented form of a volume.
type listed struct {
	Namespace, Member, Claim, PV, Driver, VolumeID, Zone, Holder, State string
	CapacityBytes                                                       int64
}

func TestReadingNeedsNothingInstalled(t *testing.T) {
	cluster := shared
	if installed.Load() { // by an earlier round of -count
		cluster = rig.Must(fakenode.Start(fakenode.Options{}))(t)
		t.Cleanup(cluster.Stop)
	}
	s := sceneOn(t, cluster, fakenode.Driver{})
	node := s.AwaitReady(s.Run(s.Set("db", 1, "data")).Name + "-0").Spec.NodeName
	disk := s.Volume("data-db-0")
	s.ordinal("list").says("db-0 data-db-0 "+disk.ID+" "+disk.Zone+" 1Gi <none> Bound", "csi-ordinal is not installed here, so holders")
	s.ordinal("history", disk.ID).says("db-0:", "an earlier disk that was deleted would not show", "!never changed", "Claimed")
	s.ordinal("explain", "sts/db").says("db-0: Healthy")
	s.ordinal("purge", "db-0").fails("not installed")
	s.ordinal("release-hold", "db-0", "--node", node, "--reason", "off").fails("not installed")

	s.Cordon(node)
	s.DeletePod("db-0")
	s.await("explain db-0", ": WrongZone", "This needs the controller")
}

func TestListKnowsEachDiskThroughAScaleToZero(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	const longID = "aws://us-east-1a/vol-0123456789abcdef0"
	old := s.static("data-db-1", corev1.PersistentVolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: longID}}, corev1.ReadWriteOnce)
	s.Change(old, func() { old.Spec.NodeAffinity = rig.Affinity("c") })
	s.Run(s.Set("db", 2, "data"))
	disk := s.Volume("data-db-0")
	_, pv := s.Bound("data-db-0")
	want := []listed{
		{s.Namespace, "db-0", "data-db-0", pv.Name, s.Driver, disk.ID, disk.Zone, "", "Bound", rig.Size},
		{s.Namespace, "db-1", "data-db-1", old.Name, "kubernetes.io/aws-ebs", longID, "c", "", "Bound", rig.Size},
	}
	expect := func(want []listed, args ...string) {
		t.Helper()
		if got := items[listed](s, append([]string{"list"}, args...)...); !slices.Equal(got, want) {
			t.Errorf("list %q = %+v, want %+v", args, got, want)
		}
	}
	expect(want)
	s.kubectl("scale", "sts", "db", "--replicas=0")
	s.await("explain db-0", "scaled down")
	expect(want, "sts/db")
	s.kubectl("scale", "sts", "db", "--replicas=2")
	s.AwaitReady("db-1")
	expect(want, "statefulset/db")
	for _, target := range []string{"db-1", "pod/db-1", "pvc/data-db-1", "pv/" + old.Name, longID, "vol-0123456789abcdef0"} {
		expect(want[1:], target)
	}
	s.ordinal("list", disk.ID, "-n", "default").says("NAMESPACE", s.Namespace+" db-0")
	s.ordinal("list", "-A").says(disk.ID)
	s.ordinal("list", "-o", "wide").says(pv.Name, s.Driver, "Delete", longID)
	var doc struct{ Items []listed }
	rig.OK(t, yaml.Unmarshal([]byte(s.ordinal("list", "-o", "yaml").says("volumeID: "+longID).stdout), &doc))
	rig.OK(t, rig.Is("the same in YAML", slices.Equal(doc.Items, want), true))
	s.ordinal("list", "db-7").fails("members: db-0, db-1")
	s.ordinal("list", "db").fails("the whole set is sts/db")
	s.ordinal("list", "-o", "xml").fails("one of wide, json, yaml")
}

func TestListFindsADiskWhosePVHasGone(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Run(s.Set("db", 1, "data"))
	id := s.Volume("data-db-0").ID
	_, pv := s.Bound("data-db-0")
	s.Change(pv, func() { pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain })
	s.await("history db-0 -o wide", "never changed", "Bound:")
	rig.OK(t, s.API.Delete(t.Context(), set))
	s.kubectl("delete", "pvc", "data-db-0")
	s.await("list --kept", "db-0", id, "LeftBehind")
	s.kubectl("delete", "pv", pv.Name)
	s.await("list "+id, "db-0 data-db-0", "LeftBehind")
	s.ordinal("history", "db-0").says("has lost its disk", id)
	s.ordinal("explain", id).says("No claim has volume "+id, "only the backend")
	s.ordinal("purge", "pv/"+pv.Name, "--yes").fails("volume "+id+" was not purged: it has no PV", s.Driver)

	record := &v1alpha1.VolumeRecord{Spec: v1alpha1.RecordSpec{Cluster: "another", Driver: s.Driver}, Status: v1alpha1.RecordStatus{VolumeID: "foreign", State: v1alpha1.LeftBehind}}
	record.Name = s.Namespace + "-foreign"
	s.Create(record)
	s.ordinal("list", "foreign").fails(`volume ID "foreign" was found`)
}

func TestDeletedNamespacesVolumesAreListed(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"=1h")
	s.Run(s.Set("db", 1, "data"))
	id := s.Volume("data-db-0").ID
	s.await("list", id, "Protected")
	s.await("history db-0 -o wide", "Bound:")
	s.kubectl("delete", "namespace", s.Namespace)
	s.await("list --kept", "db-0 data-db-0", id, "Kept")
	s.ordinal("list", "--kept", "-A", "-n", "default").says(s.Namespace+" db-0", id)
}

func TestShippedRolesDoWhatTheyAreFor(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	viewer, operator := s.as("vera", "ordinal-viewer"), s.as("otto", "ordinal-viewer", "ordinal-operator")
	for _, verb := range []string{"list", "history", "explain"} {
		viewer.await(verb+" db-0", "db-0", "!Not seen", "!Warning")
	}
	viewer.paste("kubectl ordinal move db-0 --empty").fails("cannot create")
	operator.paste("kubectl ordinal snapshot db-0 --name safe; kubectl ordinal restore db-0 --from safe").says("Downtime")
	operator.await("list --kept", "Kept")
	operator.ordinal("purge", "db-0").fails("the driver may delete VolumeSnapshot", "!cannot be undone")
	s.kubectl("annotate", "--overwrite", "csidriver", s.Driver, v1alpha1.ProfileAnnotation+"=snapshots-outlive-volume=true")
	operator.ordinal("purge", "db-0", "--yes").fails("cannot patch")
}

func TestUserOfOneNamespaceIsToldWhatIsUnseen(t *testing.T) {
	admin := newScene(t, fakenode.Driver{})
	admin.Run(admin.Set("db", 1, "data"))
	_, pv := admin.Bound("data-db-0")
	s := admin.tenant()
	s.await("list", "db-0 data-db-0 <none> <none> 1Gi <none> Bound", "you may not list persistentvolumes (volume IDs and zones)")
	s.ordinal("list", "-o", "json").says(`"resource": "volumerecords", "reason": "Forbidden"`, pv.Name)
	s.ordinal("list", "-A").fails("name a namespace that you can read")
	s.ordinal("list", pv.Spec.CSI.VolumeHandle).fails("you may not list")
	s.ordinal("history", "db-0").says("PV "+pv.Name, "!never changed", "Not seen")
	s.ordinal("explain", "db-0").says(": Unknown", "nothing is wrong in what you may see", "Not seen", "!: Healthy")

	admin.Cordon(admin.AwaitReady("db-0").Spec.NodeName)
	admin.DeletePod("db-0")
	s.await("explain db-0", ": WrongZone", "The scheduler says", "kubectl ordinal move db-0", "nodes (where a pod can run)")
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	id := "vol\x1b[2J\u009b\u202e'$(id)\nnext"
	s.AddVolume(fakenode.Disk{ID: id})
	s.static("data-db-0", corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: s.Driver, VolumeHandle: id}}, corev1.ReadWriteOnce)
	s.Run(s.Set("db", 1, "data"))
	for _, verb := range []string{"list", "history", "explain"} {
		s.ordinal(verb, id).says(`vol\x1b[2J\u009b\u202e'$(id)\nnext`)
		s.ordinal(verb, "db-0", "-o", "yaml").says("$(id)")
	}
	rig.OK(t, rig.Is("ID in JSON", items[listed](s, "list")[0].VolumeID, id))
	s.ordinal("list", "no\x1bsuch").fails(`no\x1bsuch`)
}

func TestListTakesANodeAZoneLabelsAndKubectlsSpellings(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	s.Run(s.Set("db", 2, "data"))
	s.Run(s.Set("web", 1, "data"))
	_, pv := s.Bound("data-db-1")
	rig.OK(t, s.take(pv, s.Node("b")))
	for line, want := range map[string]string{
		"--zone a": "db-0 web-0", "--zone nowhere": "", "--node " + s.Node("b"): "db-1", "-l app=db": "db-0 db-1", "-l app!=db --zone a": "web-0",
		"-l apps.kubernetes.io/pod-index=1": "db-1", "--holds --node " + s.Node("b"): "db-1", "--holds --zone a": "",
		"sts db": "db-0 db-1", "StatefulSet/db": "db-0 db-1", "statefulsets.v1.apps web": "web-0", "sts.apps/web": "web-0", "pvc data-db-1": "db-1",
	} {
		got := sift.Map(items[listed](s, append([]string{"list"}, strings.Fields(line)...)...), func(v listed) string { return v.Member })
		rig.OK(t, rig.Is("list "+line, strings.Join(got, " "), want))
	}
	s.ordinal("list", "--zone", "nowhere").says("that these flags select")
	s.ordinal("list", "--node", "nowhere").fails(`node "nowhere" was not found`)
	s.ordinal("list", "-l", "a b").fails("no label selector")
	s.ordinal("list", "sts.example.com/db").fails("is not a target here")
	s.ordinal("list", "--holds").says("Mount " + s.Node("b") + " Ready")
	s.silence(s.Node("b"))
	s.ordinal("list", "--holds").says("Mount " + s.Node("b") + " NotReady")
}
