package rewrite

import (
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const nodeKey = "topology.rig.example/node"

func entries(key string, values ...string) (list []*csi.Topology) {
	for _, value := range values {
		list = append(list, &csi.Topology{Segments: map[string]string{key: value}})
	}
	return list
}

func (s *scene) offer(list []*csi.Topology) {
	s.request.AccessibilityRequirements = &csi.TopologyRequirement{Requisite: list, Preferred: list}
}

func toZoneB(s *scene) { s.annotate(v1alpha1.ZonesAnnotation, "b") }

func placing(list []*csi.Topology) quirk {
	return quirk{making: func(_ *csi.CreateVolumeRequest, d *disk) error {
		d.places = list
		return nil
	}}
}

func firstIsNot(key, value string) func(*csi.CreateVolumeRequest) bool {
	return func(request *csi.CreateVolumeRequest) bool {
		preferred := request.GetAccessibilityRequirements().GetPreferred()
		return len(preferred) == 0 || preferred[0].GetSegments()[key] != value
	}
}

var (
	otherNode   = refusal{codes.InvalidArgument, "the snapshot is on another node"}
	otherRegion = refusal{codes.ResourceExhausted, "a requisite is in another region"}
	sameNode    = refusing(otherNode, firstIsNot(nodeKey, "n2"))
	ownRegion   = refusing(otherRegion, func(request *csi.CreateVolumeRequest) bool {
		return slices.ContainsFunc(request.GetAccessibilityRequirements().GetRequisite(), func(entry *csi.Topology) bool { return entry.GetSegments()["region"] != "b" })
	})
)

var topologyQuirks = map[string]quirkCase{
	"first preferred":            {prepare: toZoneB, where: "b"},
	"topology ignored":           {quirk: placing(entries(rig.ZoneKey, "c")), prepare: toZoneB, where: "c", noted: "WrongTopology"},
	"every zone returned":        {quirk: placing(entries(rig.ZoneKey, "a", "b", "c", "")), prepare: toZoneB},
	"zones, and driver has none": {prepare: func(s *scene) { toZoneB(s); s.withoutTopology() }, refusal: ours("offers no topology")},
	"preferred only": {
		quirk:   refusing(refusal{codes.InvalidArgument, "no preferred topology"}, firstIsNot(rig.ZoneKey, "b")),
		prepare: func(s *scene) { toZoneB(s); s.request.AccessibilityRequirements.Preferred = nil }, where: "b",
	},
	"regional needs two zones": {
		quirk: quirk{making: func(request *csi.CreateVolumeRequest, d *disk) error {
			if d.places = request.GetAccessibilityRequirements().GetRequisite(); len(d.places) < 2 {
				return refuse(codes.InvalidArgument, "a regional disk needs two zones")
			}
			d.places = d.places[:2]
			return nil
		}},
		prepare: func(s *scene) { toZoneB(s); s.request.Parameters["replication-type"] = "regional-pd" }, where: "b,a",
	},
	"every key of an entry needed": {
		prepare: func(s *scene) {
			toZoneB(s)
			for _, entry := range s.request.GetAccessibilityRequirements().GetRequisite() {
				entry.Segments["pool"] = "fast"
			}
		},
		where: "b,fast",
	},
	"own region only, not steered": {quirk: ownRegion, prepare: func(s *scene) { s.offer(entries("region", "a", "b")) }, refusal: &otherRegion},
	"own region only, steered":     {quirk: ownRegion, prepare: func(s *scene) { toZoneB(s); s.offer(entries("region", "a", "b")) }, where: "b"},
	"no room in the first zone": {
		quirk:   refusing(refusal{codes.ResourceExhausted, "the zone is full"}, firstIsNot(rig.ZoneKey, "c")),
		prepare: func(s *scene) { s.meanwhile = func() { s.offer(entries(rig.ZoneKey, "c", "a", "b")) } }, where: "c",
	},
	"same node only, not declared": {quirk: sameNode, prepare: func(s *scene) { s.offer(entries(nodeKey, "n1", "n2")) }, refusal: &otherNode},
	"same node only, declared": {
		quirk: sameNode,
		prepare: func(s *scene) {
			s.offer(entries(nodeKey, "n2"))
			original := proto.CloneOf(s.request)
			original.Name = "original"
			made := rig.Must(csi.NewControllerClient(s.proxy.Conn).CreateVolume(s.t.Context(), original))(s.t)
			s.content.Spec.Source.VolumeHandle, s.content.Spec.VolumeSnapshotClassName = new(made.GetVolume().GetVolumeId()), new("local")
			s.Add(&snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Name: "local", Annotations: map[string]string{v1alpha1.SnapshotReachAnnotation: "zone"}}})
			s.offer(entries(nodeKey, "n1", "n2"))
		},
		where: "n2",
	},
}
