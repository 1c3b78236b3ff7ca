package rewrite_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func zones(list string) policy.Annotations { return policy.Annotations{"zones": list} }

func class(name string, allowed ...string) *storagev1.StorageClass {
	c := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: rig.DriverName}
	if len(allowed) > 0 {
		c.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: rig.ZoneKey, Values: allowed}}}}
	}
	return c
}

func TestOrdinalTakesItsZoneInBothModes(t *testing.T) {
	s := newScene(t, zones("c, b"))
	for ordinal, want := range map[int]string{0: "c", 1: "b", 2: "c", 7: "b"} {
		s.goesTo(rig.Request(s.claim("data", ordinal), "a", "b", "c"), want)
		s.proxy.Restart("--mode=observe")
	}
}

func TestClaimsTargetBeatsZones(t *testing.T) {
	s := newScene(t, zones("b"))
	s.nodes("a", "b", "c")
	byZone, byNode := s.claim("data", 0), rig.Claim("ns", "scratch")
	byZone.Annotations = map[string]string{v1alpha1.TargetZoneAnnotation: "c"}
	byNode.Annotations = map[string]string{v1alpha1.TargetNodeAnnotation: "node-c"}
	s.Add(byNode)
	s.goesTo(rig.Request(byZone, "a", "b", "c"), "c")
	s.goesTo(rig.Request(byNode, "a", "b", "c"), "c")
}

func TestOwnSourceIsKeptAndGetsMembersZone(t *testing.T) {
	s := newScene(t, policy.Annotations{"initial-snapshot": "missing", "zones": "b"})
	request := rig.Request(s.claim("data", 0), "a", "b")
	request.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Snapshot{Snapshot: &csi.VolumeContentSource_SnapshotSource{SnapshotId: "own"}}}
	s.goesTo(request, "b")
	rig.OK(t, rig.Is("source", s.proxy.Driver.LastCreate().GetVolumeContentSource().GetSnapshot().GetSnapshotId(), "own"))
}

func TestZoneThatRequestLeftOutComesFromNodeWithinAllowedTopologies(t *testing.T) {
	s := newScene(t, zones("b,b,c"))
	s.nodes("a", "b", "c")
	s.goesTo(rig.Request(s.claim("data", 0), "a"), "b") // --strict-topology
	s.goesTo(rig.Request(s.claim("data", 1)), "b")      // --immediate-topology=false

	claim := s.claim("data", 2)
	claim.Spec.StorageClassName = new("narrow")
	s.Add(class("narrow", "a", "b"))
	s.refuses(rig.Request(claim, "a"), "asks for zone c", "choose from a, b")

	older := s.claim("data", 5)
	older.Annotations = map[string]string{corev1.BetaStorageClassAnnotation: "narrow"}
	s.Add()
	s.refuses(rig.Request(older, "a"), "asks for zone c", "choose from a, b")
}

func TestZoneThatCannotBeMetIsRefused(t *testing.T) {
	s := newScene(t, zones("typo,empty,b"))
	s.nodes("a", "b")["a"].Labels["pool"] = "db"
	s.set.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "db"}
	s.refuses(rig.Request(s.claim("data", 0), "a", "b"), "asks for zone typo", "choose from a, b")
	s.refuses(rig.Request(s.claim("data", 1), "a", "b"), "zone empty, which has no node")
	s.refuses(rig.Request(s.claim("data", 2), "a", "b"), "allow no node", "choose from a")

	s.proxy.Driver.On("GetPluginCapabilities", replying(&csi.GetPluginCapabilitiesResponse{}))
	s.refuses(rig.Request(s.claim("data", 5)), "offers no topology")
}

func TestEntriesStayWholeAndZoneKeyIsDriversOwn(t *testing.T) {
	s := newScene(t, zones("r2"))
	request := rig.Request(s.claim("data", 0), "unused")
	entries := []*csi.Topology{{Segments: map[string]string{"rack": "r1", "row": "x"}}, {Segments: map[string]string{"rack": "r2", "row": "y"}}}
	request.AccessibilityRequirements = &csi.TopologyRequirement{Requisite: entries}
	s.refuses(request, "(rack, row)", "--zone-key")
	s.proxy.Restart("--zone-key=shelf")
	s.refuses(request, `--zone-key is "shelf"`)
	s.proxy.Restart("--zone-key=rack")
	preferred := s.sent(request).GetAccessibilityRequirements().GetPreferred()
	rig.OK(t, rig.Is("preferred", fmt.Sprint(len(preferred), preferred[0].GetSegments()), "1 map[rack:r2 row:y]"))
}

func TestVolumeGoesWherePodTemplateCanRun(t *testing.T) {
	taint := corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}
	for name, c := range map[string]struct {
		arrange func(*corev1.PodSpec, map[string]*corev1.Node)
		want    []string
	}{
		"anywhere": {func(*corev1.PodSpec, map[string]*corev1.Node) {}, []string{"a", "b", "c"}},
		"selector": {func(pod *corev1.PodSpec, nodes map[string]*corev1.Node) {
			pod.NodeSelector, nodes["c"].Labels["pool"] = map[string]string{"pool": "db"}, "db"
		}, []string{"c"}},
		"affinity": {func(pod *corev1.PodSpec, _ map[string]*corev1.Node) {
			pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: rig.Affinity("c", "b").Required}}
		}, []string{"b", "c"}},
		"taint": {func(_ *corev1.PodSpec, nodes map[string]*corev1.Node) {
			nodes["a"].Spec.Taints = []corev1.Taint{taint}
		}, []string{"b", "c"}},
		"tolerated taint": {func(pod *corev1.PodSpec, nodes map[string]*corev1.Node) {
			nodes["a"].Spec.Taints, pod.Tolerations = []corev1.Taint{taint}, []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
		}, []string{"a", "b", "c"}},
		"cordon": {func(_ *corev1.PodSpec, nodes map[string]*corev1.Node) { nodes["a"].Spec.Unschedulable = true }, []string{"a", "b", "c"}},
		"the only pool is down for now": {func(pod *corev1.PodSpec, nodes map[string]*corev1.Node) {
			pod.NodeSelector = map[string]string{rig.ZoneKey: "b"}
			nodes["b"].Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute}}
		}, []string{"b"}},
		"a pool that is scaled to zero": {func(pod *corev1.PodSpec, _ map[string]*corev1.Node) {
			pod.NodeSelector = map[string]string{"pool": "later"}
		}, []string{"a", "b", "c"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, nil)
			c.arrange(&s.set.Spec.Template.Spec, s.nodes("a", "b", "c"))
			s.goesTo(rig.Request(s.claim("data", 0), "a", "b", "c"), c.want...)
		})
	}
}

func TestSchedulersChoiceStaysFirst(t *testing.T) {
	s := newScene(t, nil)
	s.nodes("a", "b", "c")
	s.set.Spec.Template.Spec.NodeSelector = map[string]string{rig.ZoneKey: "c"} // the pod may differ from its template
	claim := s.claim("data", 0)
	claim.Annotations = map[string]string{"volume.kubernetes.io/selected-node": "node-b"}
	s.Add()
	s.goesTo(rig.Request(claim, "b", "c", "a"), "b", "c")
}

func TestObserveOnlyReportsUnaskedPlacement(t *testing.T) {
	s := newScene(t, nil)
	s.nodes("a", "b")
	s.set.Spec.Template.Spec.NodeSelector = map[string]string{rig.ZoneKey: "b"}
	s.proxy.Restart("--mode=observe")
	s.goesTo(rig.Request(s.claim("data", 0), "a", "b"), "a", "b")
	rig.OK(t, rig.Is("reported", s.proxy.Metric("csi_ordinal_rewrites_total", `reason="WouldPlace"`), 1))

	s.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns", Annotations: map[string]string{v1alpha1.ModeAnnotation: "enforce"}}})
	s.goesTo(rig.Request(s.claim("data", 1), "a", "b"), "b")
}

func TestMembersClaimsLandTogether(t *testing.T) {
	t.Run("asked for at once", func(t *testing.T) {
		s := newScene(t, nil, "log")
		s.nodes("a", "b")
		for ordinal := range 8 {
			data, log := s.claim("data", ordinal), s.claim("log", ordinal)
			var calls errgroup.Group
			calls.Go(func() error { return s.proxy.Create(rig.Request(data, "a", "b")) })
			calls.Go(func() error { return s.proxy.Create(rig.Request(log, "b", "a")) })
			rig.OK(t, calls.Wait())
			rig.OK(t, rig.Is("the log's zone", s.record(log).Status.Zone, s.record(data).Status.Zone))
		}
	})
	t.Run("one is bound already", func(t *testing.T) {
		s := newScene(t, nil, "log")
		s.nodes("a", "b")
		log := s.claim("log", 0)
		pv := rig.PV("static", "another.example", "id", log, corev1.ReadWriteOnce)
		log.Spec.VolumeName, pv.Spec.NodeAffinity = pv.Name, rig.Affinity("b")
		s.Add(pv)
		s.goesTo(rig.Request(s.claim("data", 0), "a"), "b")
	})
	t.Run("the other's class allows one zone", func(t *testing.T) {
		s := newScene(t, nil, "log")
		s.nodes("a", "b")
		s.set.Spec.VolumeClaimTemplates[1].Spec.StorageClassName = new("only-b")
		s.Add(class("only-b", "b"))
		s.goesTo(rig.Request(s.claim("data", 0), "a", "b"), "b")
	})
}

func TestRegionalDiskKeepsEnoughZones(t *testing.T) {
	s := newScene(t, zones("c"))
	s.nodes("a", "b", "c")["a"].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	request := rig.Request(s.claim("data", 0), "a", "b", "c")
	request.Parameters = map[string]string{"replication-type": "regional-pd"}
	s.goesTo(request, "c", "b")

	wide, claim := class("wide"), s.claim("data", 1)
	wide.Annotations, claim.Spec.StorageClassName = map[string]string{v1alpha1.ZonesPerVolumeAnnotation: "3"}, &wide.Name
	s.Add(wide)
	s.goesTo(rig.Request(claim, "a", "b", "c"), "c", "b", "a")
}

func TestZonalSnapshotGoesToItsSourcesZone(t *testing.T) {
	s := newScene(t, initial("latest"))
	source := rig.Claim("ns", "source")
	s.goesTo(rig.Request(source, "b"), "b")
	snapshot, content := s.snapshot("safe", "data", 0, 2020)
	zonal := &snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Name: "zonal", Annotations: map[string]string{v1alpha1.SnapshotReachAnnotation: "zone"}}}
	content.Spec.VolumeSnapshotClassName = &zonal.Name
	s.Add(zonal)
	claim := s.claim("data", 0)
	s.refuses(rig.Request(claim, "a", "b"), "has no record", v1alpha1.TargetZoneAnnotation)

	content.Spec.Source.VolumeHandle = &s.record(source).Status.VolumeID
	s.set.Annotations[v1alpha1.ZonesAnnotation] = "a"
	s.Add()
	s.refuses(rig.Request(claim, "a", "b"), "asks for zone b, but the set's annotation csi-ordinal.io/zones asks for a")

	delete(s.set.Annotations, v1alpha1.ZonesAnnotation)
	plain := rig.Claim("ns", "no-member")
	plain.Spec.DataSource = &corev1.TypedLocalObjectReference{Kind: "VolumeSnapshot", Name: snapshot.Name}
	s.Add(plain)
	s.goesTo(rig.Request(claim, "a", "b"), "b")
	s.goesTo(rig.Request(plain, "a", "b"), "b")
}

func TestReplyInWrongZoneIsReturnedAndNoted(t *testing.T) {
	s := newScene(t, zones("b"))
	claim := s.claim("data", 0)
	s.proxy.Driver.On("CreateVolume", replying(&csi.CreateVolumeResponse{Volume: &csi.Volume{
		VolumeId: "stubborn", AccessibleTopology: []*csi.Topology{{Segments: map[string]string{rig.ZoneKey: "a"}}},
	}}))
	s.goesTo(rig.Request(claim, "a", "b"), "b")
	status := s.record(claim).Status
	noted := slices.ContainsFunc(status.Timeline, func(e v1alpha1.Entry) bool { return e.Reason == "WrongTopology" })
	rig.OK(t, rig.Is("zone and note", fmt.Sprintf("%s %v", status.Zone, noted), "a true"))
}

func TestCloneIsNotSteeredUnasked(t *testing.T) {
	s := newScene(t, nil, "log")
	s.nodes("a", "b")
	request := rig.Request(s.claim("data", 0), "a", "b")
	request.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Volume{Volume: &csi.VolumeContentSource_VolumeSource{VolumeId: "in-b"}}}
	s.goesTo(request, "a", "b")
}
