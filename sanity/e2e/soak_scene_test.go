//go:build e2e && full

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
)

// soakPatience outlasts kubelet's longest pause before it restarts a container, and then a mount.
const soakPatience = 8 * time.Minute

// soak is a writing set, with an account of all that its members have acknowledged.
type soak struct {
	*scene
	rand    *rand.Rand
	members []*soakMember
	counts  map[string]int
}

type soakMember struct {
	name string
	account
	// node is where the member was when it last settled.
	node string
	// snapshots are the member's parts of the set's snapshots, oldest first.
	snapshots []soakSnapshot
	// lastSwap gave the member its disk in place of lastDisk.
	lastSwap, lastDisk string
	// opening is set while a swap that is meant to roll back may give the member a disk.
	opening opening
}

func (m *soakMember) claim() string { return "data-" + m.name }

func startSoak(t *testing.T, s *scene, replicas int) *soak {
	t.Helper()
	k := &soak{scene: s, rand: chaos.Rand(t), counts: map[string]int{}}
	t.Cleanup(func() { mendNodes(t) })

	set := newSet(int32(replicas), s.driver.name(), nil)
	pod := &set.Spec.Template.Spec
	prefer(pod, "n2")
	// A constraint that selects no pod replaces the scheduler's own, which would outweigh that preference.
	pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway}}
	pod.Volumes = []corev1.Volume{{Name: "acks", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{
		Path: path.Join("/mnt/storage", s.driver.name(), "acks", s.namespace), Type: new(corev1.HostPathDirectoryOrCreate),
	}}}}
	c := &pod.Containers[0]
	c.Command = []string{"sh", "-c", writeAndAcknowledge}
	c.Env = append(c.Env, corev1.EnvVar{Name: "NODE_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}})
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "acks", MountPath: "/acks"})
	s.create(set)

	for ordinal := range replicas {
		disk := s.awaitVolume(memberClaim(ordinal)).id
		k.members = append(k.members, &soakMember{name: memberName(ordinal), account: account{disk: disk, owed: map[string][]write{}}})
	}
	k.settle()
	return k
}

func (k *soak) await(what string, check func() error) {
	k.t.Helper()
	must(k.t, awaitFor(soakPatience, what, check))
}

func (k *soak) acks(m *soakMember) []write {
	return parseWrites(k.storedLines("acks", k.namespace, m.name))
}

func (k *soak) log(disk string) []write {
	return parseWrites(k.storedLines("volumes", disk, "data", "log"))
}

// awaitAcks waits until the member has acknowledged a few more writes of the chosen kind.
func (k *soak) awaitAcks(m *soakMember, what string, chosen func(write) bool) {
	k.t.Helper()
	before := len(k.acks(m))
	k.await(m.name+" writes "+what, func() error {
		fresh := k.acks(m)[before:]
		if count := len(slices.DeleteFunc(fresh, func(w write) bool { return !chosen(w) })); count < 2 {
			return fmt.Errorf("it has made %d such writes", count)
		}
		return nil
	})
}

// settle waits until the present pod of each member is Ready and writes on, and books what was acknowledged.
func (k *soak) settle() {
	k.t.Helper()
	before := map[string]int{}
	for _, m := range k.members {
		before[m.name] = len(k.acks(m))
	}
	for _, m := range k.members {
		k.await(m.name+" is Ready and writes", func() error {
			var pod corev1.Pod
			if err := k.get(m.name, &pod); err != nil {
				return err
			}
			fresh := k.acks(m)[before[m.name]:]
			if !lifecycle.PodReady(&pod) || len(fresh) < 2 || fresh[len(fresh)-1].pod != string(pod.UID) {
				return fmt.Errorf("pod %s is %s on %q, after %d more writes", pod.UID, pod.Status.Phase, pod.Spec.NodeName, len(fresh))
			}
			m.node = pod.Spec.NodeName
			return nil
		})
		open, disk := m.opening, k.awaitVolume(m.claim()).id
		if open == nil {
			open = carriedOver
		}
		m.book(k.acks(m), disk, open)
		if m.opening = nil; m.disk != disk {
			k.t.Fatalf("the claim of %s has the disk %s, but it writes to %s", m.name, disk, m.booked[len(m.booked)-1].disk)
		}
	}
}

func (k *soak) audit() (found findings) {
	for _, m := range k.members {
		m.audit(k.log, &found)
	}
	return found
}

// check is what must hold whenever the faults have been healed.
func (k *soak) check() {
	k.t.Helper()
	k.settle()
	if found := k.audit(); !found.clean() {
		k.t.Fatalf("%d acknowledged writes are lost: %v\n%d were not rolled back: %v\nthese writers overlap: %v",
			len(found.lost), firstFew(found.lost), len(found.notRolledBack), firstFew(found.notRolledBack), found.overlapping)
	}
	want := map[string]string{}
	for _, m := range k.members {
		want[m.disk] = m.node
	}
	k.await("each member's node holds its disk, and nothing else is held", func() error {
		got := map[string]string{}
		for _, hold := range k.holds() {
			got[hold.Spec.VolumeID] = hold.Spec.Node
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the holders are %v, want %v", got, want)
		}
		return nil
	})
}

func firstFew(writes []write) []write { return writes[:min(len(writes), 5)] }

// wantNoLeak ends the time of all that is kept, and deletes the set and its snapshots. Nothing may stay.
func (k *soak) wantNoLeak() {
	k.t.Helper()
	k.await("only the members' claims are left", func() error {
		if claims := strings.Fields(k.kubectl("get", "persistentvolumeclaims", "--output=name")); len(claims) != len(k.members) {
			return fmt.Errorf("the claims are %q", claims)
		}
		return nil
	})
	k.expireKept()
	k.expireSwapSnapshots()
	k.delete("volumeswaps", "--all")
	k.delete("volumesnapshots", "--selector=csi-ordinal.io/snapshot")
	k.deleteWorkloads()
	k.await("the backend and the cluster have nothing left", func() error {
		var left []string
		for _, shelf := range []string{"volumes", "snapshots"} {
			entries, err := os.ReadDir(k.stored(shelf))
			must(k.t, err)
			for _, entry := range entries {
				left = append(left, entry.Name())
			}
		}
		for _, hold := range k.holds() {
			left = append(left, hold.Name)
		}
		var contents snapshotv1.VolumeSnapshotContentList
		must(k.t, api.List(k.t.Context(), &contents))
		for _, content := range contents.Items {
			if content.Spec.Driver == k.driver.name() {
				left = append(left, content.Name)
			}
		}
		var pvs corev1.PersistentVolumeList
		must(k.t, api.List(k.t.Context(), &pvs))
		for _, pv := range pvs.Items {
			if pv.Spec.CSI != nil && pv.Spec.CSI.Driver == k.driver.name() {
				left = append(left, pv.Name)
			}
		}
		if left = append(left, strings.Fields(k.kubectl("get", "volumesnapshots", "--output=name"))...); len(left) > 0 {
			return fmt.Errorf("they have %q", left)
		}
		return nil
	})
}
