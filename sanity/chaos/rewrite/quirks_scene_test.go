package rewrite

import (
	"context"
	"maps"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// history is what becomes of the reply to the first call that reaches the driver.
type history string

const (
	answered  history = "answered"
	replyLost history = "reply lost"
	// proxyLost has the proxy store nothing of the reply and start anew, as after a kill.
	proxyLost history = "proxy lost"
)

// scene is one claim that is to start from the latest snapshot, on a driver with a quirk.
type scene struct {
	*rig.Files
	t       *testing.T
	backend *backend
	proxy   *rig.Proxy
	set     *appsv1.StatefulSet
	request *csi.CreateVolumeRequest
	// The only snapshot, and its data.
	snapshot *snapshotv1.VolumeSnapshot
	content  *snapshotv1.VolumeSnapshotContent
	data     string
	// meanwhile runs after the first call.
	meanwhile func()
	// next is the history of the next call.
	next atomic.Value
}

func newScene(t *testing.T, q quirk) *scene {
	s := &scene{t: t, backend: newBackend(), set: rig.Set("ns", "db", policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "latest"}, "data")}
	claim := rig.ClaimOf(s.set, "data", 0)
	s.snapshot, s.content = rig.Snapshot(rig.DriverName, "safe", s.set, "data", 0, time.Now())
	s.Files, s.data, s.request = rig.NewFiles(t, s.set, claim, s.snapshot, s.content), s.backend.cut(s.content), rig.Request(claim, zones...)
	s.request.Parameters = map[string]string{"type": "ssd"}
	s.proxy = s.Proxy("")
	s.behave(q)
	s.proxy.Driver.Fail("ListSnapshots", status.Error(codes.Unimplemented, "no ListSnapshots"))
	s.proxy.Driver.On("DeleteVolume", func(_ context.Context, message proto.Message) (proto.Message, error) {
		request, _ := message.(*csi.DeleteVolumeRequest)
		s.backend.change(func() { delete(s.backend.disks, request.GetVolumeId()) })
		return nil, nil
	})
	return s
}

func (s *scene) behave(q quirk) {
	s.proxy.Driver.On("CreateVolume", func(_ context.Context, message proto.Message) (proto.Message, error) {
		request, _ := message.(*csi.CreateVolumeRequest)
		s.backend.arrived(request)
		reply, err := s.backend.create(request, q)
		switch s.next.Swap(answered) {
		case replyLost:
			return nil, errLost
		case proxyLost:
			_ = os.Rename(s.LedgerPath, s.LedgerPath+".away")
		}
		return reply, err
	})
}

func (s *scene) annotate(key, value string) { s.set.Annotations[key] = value }

// without makes the driver answer a question about its capabilities with none.
func (s *scene) without(method string) {
	s.proxy.Driver.On(method, func(context.Context, proto.Message) (proto.Message, error) {
		return &csi.ControllerGetCapabilitiesResponse{}, nil // on the wire, an empty reply of any type
	})
}

func (s *scene) withoutTopology() {
	s.without("GetPluginCapabilities")
	s.request.AccessibilityRequirements = nil
}

func (s *scene) restartDriver() {
	s.proxy.Driver.Stop()
	s.proxy.Driver.Start()
	rig.Eventually(s.t, func() error { return s.proxy.Unstage("any", "/any") })
}

// provision does as the provisioner: it retries after any error, and deletes a volume that is too small.
func (s *scene) provision(h history) (volume *csi.Volume, err error) {
	s.Add()
	s.next.Store(h)
	for i := range 4 {
		var reply *csi.CreateVolumeResponse
		reply, err = csi.NewControllerClient(s.proxy.Conn).CreateVolume(s.t.Context(), s.request)
		if os.Rename(s.LedgerPath+".away", s.LedgerPath) == nil {
			s.proxy.Restart()
		}
		if size := reply.GetVolume().GetCapacityBytes(); size > 0 && size < s.request.GetCapacityRange().GetRequiredBytes() {
			rig.OK(s.t, s.proxy.Delete(reply.GetVolume().GetVolumeId()))
			err = status.Error(codes.Unknown, "the provisioner deleted a volume that was too small, and would ask again for ever")
		} else if err == nil {
			return reply.GetVolume(), nil
		}
		if i == 0 && s.meanwhile != nil {
			s.meanwhile()
			s.Add()
		}
	}
	return nil, err
}

// wantNothingAdded is what every driver may count on.
func (s *scene) wantNothingAdded() {
	s.t.Helper()
	rig.OK(s.t, rig.Is("calls of ListSnapshots", len(s.proxy.Driver.Requests("ListSnapshots")), 0))
	if sent := s.proxy.Driver.LastCreate(); sent != nil && !maps.Equal(sent.GetParameters(), s.request.GetParameters()) {
		s.t.Errorf("the driver got the parameters %v, want %v", sent.GetParameters(), s.request.GetParameters())
	}
	if sources, disks := s.backend.of(s.request.GetName()); len(sources) > 1 || len(disks) > 1 {
		s.t.Errorf("the driver got the sources %q and made %v, want one of each at most", sources, disks)
	}
}

// wantVolume wants the backend, the reply and the record to agree on a volume with s.data, and returns its disk.
func (s *scene) wantVolume(volume *csi.Volume) disk {
	s.t.Helper()
	_, disks := s.backend.of(s.request.GetName())
	if len(disks) != 1 || disks[0].id != volume.GetVolumeId() || disks[0].data != s.data {
		s.t.Fatalf("the reply names %q and the backend has %v, want that one with the data %q", volume.GetVolumeId(), disks, s.data)
	}
	record := rig.Must(s.Ledger.Record(s.t.Context(), s.request.GetName()))(s.t)
	if s.data != "" && !agrees(record, disks[0]) {
		s.t.Errorf("the record has %+v and %+v, for %v", record.Spec.Decision, record.Status, disks[0])
	}
	return disks[0]
}
