//go:build api && full

package browse

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

func TestSnapshotIsBrowsedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, driver := range map[string]fakenode.Driver{
		"an ordinary driver":           {Attaches: true},
		"a class with Retain":          {Retain: true, Immediate: true},
		"snapshots stay in their zone": {RefusesOtherZone: true, Profile: "separate-volumes=true"},
		"a folder for each volume":     {Folder: "${pvc.metadata.name}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, driver)
			s.changeNamespace(func(n *corev1.Namespace) { n.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h"} })
			s.DB = s.Set("db", 1, "data", "wal")
			s.Run(s.DB)
			contents, before, member := s.Snapshot(0), s.volumeIDs(), s.AwaitReady("db-0")

			v := s.start("db-0", fromSnapshot("latest"))
			v.has("/data", contents["data-db-0"])
			v.has("/wal", contents["wal-db-0"])
			v.end()

			s.awaitTidy(before)
			rig.OK(t, rig.Is("the member's pod", s.AwaitReady("db-0").UID, member.UID))
		})
	}
}

func TestDeploymentsSnapshotIsBrowsedByEitherName(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	s.RunWeb()
	before := s.volumeIDs()
	for i, target := range []string{"deploy/web", "pvc/" + stage.Files} {
		name := fmt.Sprint("look-", i)
		s.mustOrdinal("snapshot", target, "--name", name)
		v := s.start(target, fromSnapshot(name))
		if got := v.at("/volume-0"); len(got.Writes) == 0 || slices.Contains(before, got.ID) {
			t.Errorf("the browse of %s has %+v, want a copy of the data", target, got)
		}
		v.end()
	}
	s.awaitTidy(before)
}

func TestKilledPluginLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		driver fakenode.Driver
		hold   fakenode.Work
	}{
		"before the driver has made anything":  {fakenode.Driver{Retain: true}, fakenode.Creating},
		"while the driver makes the probe":     {fakenode.Driver{Retain: true}, fakenode.Provisioning},
		"while the driver restores":            {fakenode.Driver{Retain: true, Profile: "separate-volumes=true"}, fakenode.Provisioning},
		"while the pod starts":                 {fakenode.Driver{}, fakenode.Starting},
		"while the command runs, under Retain": {driver: fakenode.Driver{Retain: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, c.driver)
			s.Run(s.DB)
			s.Snapshot(0)
			before, release := s.volumeIDs(), s.Hold(c.hold)
			v := s.create("db-0", fromSnapshot("safe"))
			switch c.hold {
			case fakenode.Creating:
				s.awaitClaims(1)
			case fakenode.Provisioning:
				eventually(t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
			case fakenode.Starting:
				eventually(t, func() error {
					pod := &corev1.Pod{}
					return errors.Join(s.Get(v.Pod.Name, pod), rig.Is("whether the pod has a node", pod.Spec.NodeName != "", true))
				})
			default:
				rig.OK(t, v.AwaitStart(t.Context()))
			}
			v.kill()
			s.awaitClaims(0)
			release() // a volume that was begun gets its PV only now
			s.awaitTidy(before)
		})
	}
}

func (s *scene) awaitClaims(count int) {
	s.t.Helper()
	eventually(s.t, func() error {
		var claims corev1.PersistentVolumeClaimList
		s.List(&claims, client.HasLabels{v1alpha1.BrowseLabel})
		return rig.Is("the browse's claims", len(claims.Items), count)
	})
}

// The world fails a test in which a mounted volume is overwritten or deleted.
func TestSharedFolderIsNeitherOverwrittenNorDeleted(t *testing.T) {
	t.Parallel()
	shares := fakenode.Driver{Folder: "${pvc.metadata.name}", NoMetadata: true}
	for name, c := range map[string]struct {
		driver fakenode.Driver
		steps  func(*scene)
		left   int
	}{
		"the class says so": {fakenode.Driver{Folder: "all"}, func(s *scene) {
			s.create("db-0", fromSnapshot("safe")).failsWith("names a folder")
		}, 0},
		"the probe shows it": {shares, func(s *scene) {
			s.create("db-0", fromSnapshot("safe")).failsWith("may not be separate storage")
		}, 1},
		"the driver would delete the top folder": {
			fakenode.Driver{Retain: true, Folder: "top/${pvc.metadata.name}", Profile: "deletes-top-folder=true"},
			func(s *scene) { s.create("db-0", fromSnapshot("safe")).failsWith("top folder") }, 1,
		},
		"the plugin is killed during the probe": {shares, func(s *scene) {
			release := s.Hold(fakenode.Provisioning)
			v := s.create("db-0", fromSnapshot("safe"))
			eventually(s.t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
			v.kill()
			s.AwaitGone(v.Pod.Name, &corev1.Pod{})
			release()
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, c.driver)
			s.Run(s.DB)
			s.Snapshot(0)
			c.steps(s)
			eventually(t, func() error {
				left := slices.DeleteFunc(s.pvs(), func(pv corev1.PersistentVolume) bool {
					note, _ := retention.Read(&pv)
					return note == nil || !note.LeftBehind
				})
				return rig.Is("the PVs that are left behind", len(left), c.left)
			})
			s.awaitClaims(0)
			want := s.Acknowledged("data-db-0")
			rig.OK(t, stage.StartsWith(s.Volume("data-db-0"), want))
		})
	}
}

func TestIdlePVIsNeverShownOrHarmed(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{Immediate: true})
	s.Run(s.DB)
	s.Snapshot(0)
	_, live := s.Bound("data-db-0")
	idle := rig.PV(s.Namespace+"-idle", s.Driver, "idle", nil, corev1.ReadWriteOnce)
	idle.Annotations = map[string]string{"pv.kubernetes.io/provisioned-by": s.Driver}
	idle.Spec.StorageClassName, idle.Spec.Capacity = s.Namespace, live.Spec.Capacity
	idle.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
	s.AddVolume(fakenode.Disk{ID: "idle"})
	before := s.volumeIDs()

	// It comes too late for the check, and Kubernetes binds it.
	release := s.Hold(fakenode.Creating)
	v := s.create("db-0", fromSnapshot("safe"))
	s.awaitClaims(1)
	s.Create(idle)
	v.failsWith("Kubernetes bound the idle PV")
	release()
	s.awaitTidy(before)

	s.Change(idle, func() { idle.Spec.ClaimRef = nil })
	eventually(t, func() error {
		now := &corev1.PersistentVolume{}
		return errors.Join(s.Get(idle.Name, now), rig.Is("its phase", now.Status.Phase, corev1.VolumeAvailable), rig.Is("its claim", now.Spec.ClaimRef, nil))
	})
	s.create("db-0", fromSnapshot("safe")).failsWith("Kubernetes would bind the idle PV")
	s.awaitTidy(before)
}

func TestRestoreThatCannotSucceedEndsWithItsCause(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{Profile: "separate-volumes=true"})
	s.Run(s.DB)
	s.Snapshot(0)
	before := s.volumeIDs()

	release := s.Hold(fakenode.Creating)
	v := s.create("db-0", fromSnapshot("safe"))
	s.awaitClaims(1)
	scratch := &corev1.PersistentVolumeClaim{ObjectMeta: s.Meta(browsing.Claim{Pod: v.Pod.Name, Role: browsing.Copy}.Name())}
	s.Change(scratch, func() { delete(scratch.Annotations, "volume.kubernetes.io/selected-node") })
	v.failsWith("no room")

	v = s.create("db-0", fromSnapshot("safe"))
	s.awaitClaims(1)
	s.Delete(&snapshotv1.VolumeSnapshot{ObjectMeta: s.Meta("safe-data-db-0")})
	v.failsWith("was deleted before it was restored")
	release()

	s.mustOrdinal("snapshot", "db-0", "--name", "later")
	class := &storagev1.StorageClass{}
	rig.OK(t, s.Get(s.Namespace, class))
	s.Delete(class)
	class.ResourceVersion, class.Parameters = "", map[string]string{"csi.storage.k8s.io/node-stage-secret-name": "key-${pvc.name}"}
	s.Create(class)
	s.create("db-0", fromSnapshot("later")).failsWith("names a Secret after the claim")
	s.awaitTidy(before)
}

func TestBadInputCreatesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{})
	s.DB = s.Set("db", 1, "data", "wal")
	s.Run(s.DB)
	s.Snapshot(0)
	for args, want := range map[string]string{
		"db-0":                                          "at least one of the flags",
		"db-0 --from safe --from-volume data=p":         "none of the others",
		"db-0 cat --from safe":                          "put the command after --",
		"--from safe -- cat":                            "name one member",
		"db-0 --from safe --":                           "no command after --",
		"db-0 --from=":                                  "--from is empty",
		"db-0 --from safe":                              "name any image that has sh and sleep with --image",
		"db-0 --from unsafe":                            "has no snapshot",
		"web-0 --from safe":                             "has no member",
		"sts db --from safe":                            "is not a member",
		"db-0 --from-volume p":                          "write TEMPLATE=PV",
		"db-0 --from-volume logs=p":                     "no claim template",
		"db-0 --from-volume data=":                      "names no PV",
		"db-0 --from-volume data=a/b":                   "can have the name",
		"db-0 --from-volume data=p --from-volume wal=p": "more than one claim",
	} {
		status, stdout, stderr := s.ordinal(append([]string{"browse"}, strings.Fields(args)...)...)
		if status != 1 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("browse %s has the status %d, the output %q and the error %q, want %q", args, status, stdout, stderr, want)
		}
	}
	var pods corev1.PodList
	s.List(&pods)
	rig.OK(t, rig.Is("pods", len(pods.Items), 1))
}

func TestClaimThatOnlyHasABrowsesNameLosesNoSharedFolder(t *testing.T) {
	t.Parallel()
	s := newScene(t, fakenode.Driver{Retain: true, Immediate: true, Folder: "shared"})
	s.Create(s.Claim(browsing.Claim{Pod: browsing.PodName(0), Role: browsing.Copy}.Name()))
	claim, pv := s.Bound(browsing.Claim{Pod: browsing.PodName(0), Role: browsing.Copy}.Name())
	s.Delete(claim)
	s.awaitNote(pv.Name, "left behind", func(_ *corev1.PersistentVolume, note *retention.Note) bool { return note.LeftBehind })
	rig.OK(t, rig.Is("volumes", len(s.Volumes()), 1))
}
