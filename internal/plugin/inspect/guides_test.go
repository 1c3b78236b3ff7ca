//go:build api

package inspect_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestGuideWhichDisk(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 2, "data"))
	before, next := s.Volume("data-db-1"), s.guide("which-disk")
	next().says("db-1 data-db-1 " + before.ID + " " + before.Zone)
	next("VOLUME_ID="+before.ID).says("db-1", "!db-0")
	next().says("before-upgrade", "true")
	next().says()
	after := s.Volume("data-db-1")
	next().says("The disk changed", "1 "+before.ID+" Kept", "2 "+after.ID+" Bound", `from VolumeSnapshot "data-db-1-before-upgrade"`, "Swapped:", "Snapshot:",
		"Kept: as a step of swap", "!its claim was deleted")
	type history struct {
		DiskChanged string
		Disks       []listed
	}
	got := items[history](s, "history", "sts/db")
	rig.OK(t, rig.Is("changes", got[0].DiskChanged+" "+got[1].DiskChanged, "No Yes"))
	rig.OK(t, rig.Is("disks", len(got[1].Disks), 2))
}

func TestGuideTwoWriters(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.unzoned("data-db-0", s.Driver)
	s.Run(s.Set("db", 1, "data"))
	home := s.AwaitReady("db-0").Spec.NodeName
	next := s.guide("two-writers")
	// The test is the other node's kubelet, since the stand-in takes a second mount for a harm.
	start := s.Hold(fakenode.Starting)
	s.borrower("debug", "data-db-0", s.elsewhere(home))
	s.kubectl("patch", "pod", "debug", "--subresource=status", "-p", `{"status":{"phase":"Running"}}`)
	s.follow(s.ordinal("explain", "db-0").says(": TwoWriters"), mends)
	s.await("explain db-0", ": Healthy")
	s.borrower("debug", "data-db-0", s.elsewhere(home))
	s.kubectl("patch", "pod", "debug", "--subresource=status", "-p", `{"status":{"phase":"Running"}}`)
	next().says("mounted on two nodes at once", "kubectl delete pod debug")
	next().says()
	start()
	s.ordinal("explain", "db-0").says(": Healthy")

	rig.OK(t, s.take(pv, home))
	s.await("history db-0", "Held:")
	next().says("Mount " + home)
	next("NODE="+home).says("Ended the hold", "HoldEnded:", "powered off")
}

func TestGuideDataGone(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	id, next := s.Volume("data-db-0").ID, s.guide("data-gone")
	s.paste("kubectl ordinal snapshot sts/db --name nightly").says()
	s.Corrupt("data-db-0") // what an init script does: the contents go, and the disk stays
	s.DeletePod("db-0")
	s.follow(s.await("explain db-0", "CrashLoopBackOff", "ordinal history db-0"), "Option")
	next().says("The disk never changed", "only volume "+id, "!init script")
	next().says("nightly")
	s.await("explain db-0", ": Healthy")
	s.ordinal("history", "db-0").says("The disk changed", id, s.Volume("data-db-0").ID, `from VolumeSnapshot "data-db-0-nightly"`)

	good := s.Volume("data-db-0")
	s.paste("kubectl ordinal move db-0 --empty").says()
	next().says(good.ID, "Kept")
	next("PV=" + items[listed](s, "list", good.ID)[0].PV).says()
	rig.OK(t, rig.Is("disk", s.Volume("data-db-0").ID, good.ID))
	next().says()
	s.await("list "+good.ID, "Protected")

	next().says("has its new template")
	s.kubectl("delete", "pvc/data-db-0", "pod/db-0", "--wait=false")
	rig.Eventually(t, func() error {
		var claim corev1.PersistentVolumeClaim
		return errors.Join(s.Get("data-db-0", &claim), rig.Is("the claim is a new one", v1alpha1.UsesPopulator(&claim.Spec), true))
	})
	rig.OK(t, rig.Is("the new claim's disk", s.Volume("data-db-0").ID, good.ID))
}

// pinned is a set of three that runs only in zone b, where the driver puts just the second's disk.
func (s scene) pinned() {
	set := s.Set("db", 3, "data")
	set.Spec.Template.Spec.NodeSelector[corev1.LabelTopologyZone] = "b"
	s.Create(set)
}

func TestFollowingExplainBringsUpAPinnedSet(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	s.pinned()
	explained := s.await("explain sts/db", "db-0: WrongZone", "in zone a", "binds Immediate",
		"Lasting fix: Make it a WaitForFirstConsumer class", "Repair: Move the member", "db-1, db-2: NoPod There is no pod, because the set waits for db-0")
	s.follow(explained, mends)
	s.await("explain sts/db", "db-0, db-1, db-2: Healthy")
	class := &storagev1.StorageClass{}
	rig.OK(t, s.Get(s.Namespace, class))
	rig.OK(t, rig.Is("binding", *class.VolumeBindingMode, storagev1.VolumeBindingWaitForFirstConsumer))
}

// The page has two ways to place new disks. Each must bring the set up without the other.
func TestGuideWrongZone(t *testing.T) {
	t.Parallel()
	for way, other := range map[string]string{"populator": "patch storageclass", "class": "use-populator"} {
		t.Run(way, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{Immediate: true})
			s.pinned()
			next := s.guide("wrong-zone", other)
			s.Bound("data-db-0")
			next().says(": WrongZone")
			next("CLASS=" + s.Namespace).says()
			next().says()
			rig.OK(t, rig.Is("the last member's node", s.AwaitReady("db-2").Spec.NodeName, s.Node("b")))
		})
	}
}

func TestGuideDrain(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	node, before, next := s.AwaitReady("db-0").Spec.NodeName, s.Volume("data-db-0"), s.guide("drain")
	s.kubectl("drain", node, "--pod-selector=app=db")
	s.await("explain db-0", "The scheduler says")
	next().says(": WrongZone", node+" ("+before.Zone+", cordoned)", "kubectl uncordon "+node, "!Lasting fix")
	next().says()
	if after := s.Volume("data-db-0"); after.Zone == before.Zone || after.Writes[0] != before.Writes[0] {
		t.Errorf("the member is in zone %s from write %v, want another zone from %v", after.Zone, after.Writes[0], before.Writes[0])
	}
	next().says(before.ID, "Kept", "Deleted volume "+before.ID)
	next().says()
	s.ordinal("explain", "db-0").says(": Healthy")
}
