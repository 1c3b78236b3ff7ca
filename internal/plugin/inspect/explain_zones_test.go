//go:build api

package inspect_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestExplainOffersNoMoveThatSpreadForbids(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	set := s.Set("db", 3, "data")
	set.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: set.Spec.Selector,
	}}
	s.Run(set)
	s.Cordon(s.Node("a"))
	s.DeletePod("db-0")
	s.await("explain db-0", ": WrongZone").says("topology spread constraint", "kubectl uncordon "+s.Node("a"), "!ordinal move")
	s.AddNode("d", "d")
	s.follow(s.await("explain db-0", "Repair: Move the member"), mends)
	s.await("explain db-0", ": Healthy", s.Node("d"))
}

// local is a PV for claim that lies on the node, which gets the label that it goes by.
func (s scene) local(claim, node string) *corev1.PersistentVolume {
	s.t.Helper()
	s.kubectl("label", "--overwrite", "node", node, corev1.LabelHostname+"="+node)
	pv := rig.PV(s.Namespace+"-"+claim, "", "", rig.Claim(s.Namespace, claim), corev1.ReadWriteOnce)
	pv.Spec.PersistentVolumeSource, pv.Spec.ClaimRef.UID = corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/disks/" + s.Namespace}}, ""
	pv.Spec.NodeAffinity = volumes.Affinity([]v1alpha1.Segments{{corev1.LabelHostname: node}})
	s.Create(pv)
	return pv
}

func TestLocalPVHasItsNodesZoneAndIsOfferedNoMoveThatIsRefused(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	node := s.Node("b")
	s.local("data-db-0", node)
	s.Run(s.classless())
	s.await("history db-0 -o wide", "Bound:")
	got := items[struct{ Zone, Node string }](s, "list")[0]
	rig.OK(t, rig.Is("zone and node", got.Zone+" "+got.Node, "b "+node))

	s.Cordon(node)
	s.DeletePod("db-0")
	explained := s.await("explain db-0", ": WrongZone", "lies on node "+node+", in zone b", "move db-0 --empty would be refused now", "!kubectl ordinal move")
	s.follow(explained, "If its node is to come back")
	s.await("explain db-0", ": Healthy")

	s.kubectl("delete", "node", node)
	s.DeletePod("db-0")
	s.await("explain db-0", "No node of the cluster can reach", "lies on node "+node, "!kubectl")
}

func TestExplainOffersOnlyAnEmptyMoveWhereTheDriverHasNoSnapshots(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.kubectl("delete", "volumesnapshotclass", s.Namespace)
	s.Run(s.Set("db", 1, "data"))
	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	s.DeletePod("db-0")
	s.follow(s.await("explain db-0", "move db-0 would be refused now", "has no VolumeSnapshotClass", "!Repair:"), "WITHOUT its data")
	s.await("explain db-0", ": Healthy")
}

func TestExplainMovesTwoStrandedMembersInTheSetsOrder(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	s.Run(s.Set("db", 2, "data"))
	s.Cordon(s.Node("a"))
	s.Cordon(s.Node("b"))
	s.DeletePod("db-1")
	s.await("explain db-1", ": WrongZone")
	s.DeletePod("db-0")
	s.follow(s.await("explain sts/db", "db-0, db-1: WrongZone", "move db-1 would be refused now", "mend db-0 first", "!name both"), "Repair")
	s.follow(s.await("explain sts/db", "db-0: Healthy", "kubectl ordinal move db-1"), "Repair")
	s.await("explain sts/db", "db-0, db-1: Healthy")
}

func TestExplainLeavesAManagedClassAlone(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	s.kubectl("label", "storageclass", s.Namespace, "addonmanager.kubernetes.io/mode=EnsureExists")
	s.kubectl("annotate", "storageclass", s.Namespace, v1alpha1.KeepForAnnotation+"=1h")
	s.pinned()
	s.follow(s.await("explain db-0", "manages that class", "!replace --force"), mends)
	s.await("explain db-0", ": Healthy")
	const shown = `jsonpath={range .items[*]}{.volumeBindingMode} {.metadata.annotations.csi-ordinal\.io/keep-for};{end}`
	rig.OK(t, rig.Is("the two classes", s.kubectl("get", "storageclass", s.Namespace, s.Namespace+"-wait", "-o", shown), "Immediate 1h;WaitForFirstConsumer 1h;"))
}

func TestExplainDoesNotBlameZonesWhenTheVolumesNodeIsFull(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Set("db", 1, "data")
	set.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	s.Run(set)
	rival := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: s.Namespace}, Spec: s.Set("", 1).Spec.Template.Spec}
	rival.Spec.NodeName, rival.Spec.Containers[0].Ports = s.AwaitReady("db-0").Spec.NodeName, set.Spec.Template.Spec.Containers[0].Ports
	s.Cordon(rival.Spec.NodeName)
	s.DeletePod("db-0")
	s.await("explain db-0", "The scheduler says")
	s.Create(rival)
	s.kubectl("wait", "-n", "default", "--for=create", "pod/"+rival.Name)
	s.kubectl("uncordon", rival.Spec.NodeName)
	s.await("explain db-0", "the scheduler turns them down", "free ports", "!Lasting fix")
}

func TestExplainReschedulesAPodThatCannotReachItsVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	pv := s.unzoned("data-db-0", s.Driver)
	start := s.Hold(fakenode.Starting)
	s.Create(s.Set("db", 1, "data"))
	zone := "a"
	if s.placed("db-0").Spec.NodeName == s.Node("a") {
		zone = "b"
	}
	s.Change(pv, func() { pv.Spec.NodeAffinity = rig.Affinity(zone) })
	start()
	s.follow(s.await("explain db-0", ": WrongNode", "which cannot reach claim data-db-0"), mends)
	s.await("explain db-0", ": Healthy", "runs on node "+s.Node(zone))
}
