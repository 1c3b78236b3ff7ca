package rewrite_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// scene is the set "db" behind a controller pod's proxy.
type scene struct {
	*rig.Files
	t     *testing.T
	set   *appsv1.StatefulSet
	proxy *rig.Proxy
}

// newScene takes our annotations without their prefix.
func newScene(t *testing.T, ours policy.Annotations, templates ...string) *scene {
	t.Helper()
	t.Parallel()
	annotations := policy.Annotations{}
	for key, value := range ours {
		annotations[v1alpha1.Group+"/"+key] = value
	}
	s := &scene{t: t, set: rig.Set("ns", "db", annotations, append([]string{"data"}, templates...)...)}
	s.Files = rig.NewFiles(t, s.set)
	s.proxy = s.Proxy("")
	return s
}

func (s *scene) claim(template string, ordinal int) *corev1.PersistentVolumeClaim {
	claim := rig.ClaimOf(s.set, template, ordinal)
	s.Add(claim)
	return claim
}

// snapshot was taken in this year. Call Add again after changing it.
func (s *scene) snapshot(name, template string, ordinal, year int) (*snapshotv1.VolumeSnapshot, *snapshotv1.VolumeSnapshotContent) {
	snapshot, content := rig.Snapshot(rig.DriverName, name, s.set, template, ordinal, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
	s.Add(snapshot, content)
	return snapshot, content
}

// nodes adds one node in each zone, named after it.
func (s *scene) nodes(zones ...string) map[string]*corev1.Node {
	nodes := map[string]*corev1.Node{}
	for _, zone := range zones {
		node, registered := rig.NodeIn("node-"+zone, zone, rig.DriverName)
		nodes[zone] = node
		s.Add(node, registered)
	}
	return nodes
}

func (s *scene) sent(request *csi.CreateVolumeRequest) *csi.CreateVolumeRequest {
	s.t.Helper()
	rig.OK(s.t, s.proxy.Create(request))
	return s.proxy.Driver.LastCreate()
}

// startsFrom wants the VolumeSnapshot of this name to reach the driver, or none if it is empty.
func (s *scene) startsFrom(claim *corev1.PersistentVolumeClaim, snapshot string) {
	s.t.Helper()
	got := s.sent(rig.Request(claim)).GetVolumeContentSource().GetSnapshot().GetSnapshotId()
	rig.OK(s.t, rig.Is("the source of "+claim.Name, strings.TrimPrefix(got, "handle-"), snapshot))
}

// goesTo wants these zones, in this order, in both lists.
func (s *scene) goesTo(request *csi.CreateVolumeRequest, zones ...string) {
	s.t.Helper()
	requirement := s.sent(request).GetAccessibilityRequirements()
	for name, entries := range map[string][]*csi.Topology{"requisite": requirement.GetRequisite(), "preferred": requirement.GetPreferred()} {
		var got []string
		for _, entry := range entries {
			got = append(got, entry.GetSegments()[rig.ZoneKey])
		}
		rig.OK(s.t, rig.Is(name, fmt.Sprint(got), fmt.Sprint(zones)))
	}
}

// refuses also wants that the driver heard nothing.
func (s *scene) refuses(request *csi.CreateVolumeRequest, texts ...string) {
	s.t.Helper()
	before := len(s.proxy.Driver.Requests("CreateVolume"))
	rig.Fails(s.t, s.proxy.Create(request), codes.FailedPrecondition, texts...)
	rig.OK(s.t, rig.Is("requests that reached the driver", len(s.proxy.Driver.Requests("CreateVolume")), before))
}

func (s *scene) record(claim *corev1.PersistentVolumeClaim) *v1alpha1.VolumeRecord {
	s.t.Helper()
	return rig.Must(s.Ledger.Record(s.t.Context(), "pvc-"+string(claim.UID)))(s.t)
}

func replying(reply proto.Message) rig.Answer {
	return func(context.Context, proto.Message) (proto.Message, error) { return reply, nil }
}
