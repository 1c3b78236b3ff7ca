package rewrite_test

import (
	"context"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// overtaken sends request to another replica, whose driver stalls in method. finish lets the call end.
func (s *scene) overtaken(method string, request *csi.CreateVolumeRequest) (other *rig.Proxy, finish func() error) {
	other = s.Proxy("")
	entered, resume := other.Driver.Stall(method)
	outcome := make(chan error, 1)
	go func() { outcome <- other.Create(request) }()
	<-entered
	return other, func() error {
		resume()
		return <-outcome
	}
}

func TestClaimsOfMemberStartAlikeOnTwoReplicas(t *testing.T) {
	s := newScene(t, initial("latest"), "wal")
	s.snapshot("old", "data", 0, 2020)
	s.snapshot("old", "wal", 0, 2020)
	data, wal := s.claim("data", 0), s.claim("wal", 0)
	other, finish := s.overtaken("ControllerGetCapabilities", rig.Request(data)) // it has chosen, and not yet stored that

	s.snapshot("new", "data", 0, 2021)
	s.snapshot("new", "wal", 0, 2021)
	s.startsFrom(wal, "new-wal-db-0")
	rig.OK(t, finish())
	rig.OK(t, rig.Is("source", other.Driver.LastCreate().GetVolumeContentSource().GetSnapshot().GetSnapshotId(), "handle-new-data-db-0"))
}

func TestVolumeThatWasCalledUnconfirmedIsNeverHandedOut(t *testing.T) {
	s := newScene(t, initial("safe"))
	s.snapshot("safe", "data", 0, 2020)
	request := rig.Request(s.claim("data", 0))
	_, finish := s.overtaken("CreateVolume", request)
	s.proxy.Driver.On("CreateVolume", replying(blank("id-"+request.GetName())))
	rig.Fails(t, s.proxy.Create(request), codes.FailedPrecondition, "delete that volume")
	rig.Fails(t, finish(), codes.FailedPrecondition, "delete that volume")
}

func TestLateResourceExhaustedLeavesVolumeItsTopology(t *testing.T) {
	s := newScene(t, policy.Annotations{"zones": "b"})
	request := rig.Request(s.claim("data", 0), "a", "b")
	s.goesTo(request, "b")
	s.proxy.Driver.Fail("CreateVolume", status.Error(codes.ResourceExhausted, "too many calls"))
	rig.Fails(t, s.proxy.Create(request), codes.ResourceExhausted)
	s.proxy.Driver.On("CreateVolume", nil)
	s.goesTo(request, "b")
}

func TestVolumeMadeWhileAnotherCallFoundNoRoomKeepsItsTopology(t *testing.T) {
	for name, topology := range map[string][]*csi.Topology{"full reply": {{Segments: map[string]string{rig.ZoneKey: "b"}}}, "bare reply": nil} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, policy.Annotations{"zones": "b"})
			request, other := rig.Request(s.claim("data", 0), "a", "b"), s.Proxy("")
			other.Driver.Fail("CreateVolume", status.Error(codes.ResourceExhausted, "too many calls"))
			s.proxy.Driver.On("CreateVolume", func(context.Context, proto.Message) (proto.Message, error) {
				_ = other.Create(request)
				return &csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: "made", AccessibleTopology: topology}}, nil
			})
			s.goesTo(request, "b")
			rig.OK(t, rig.Is("forgotten", rig.Must(s.Ledger.Record(t.Context(), request.GetName()))(t).Spec.Decision.Placement == nil, true))
			s.goesTo(request, "b")
		})
	}
}

func TestRepeatThatReturnsAnotherVolumeMustConfirmSource(t *testing.T) {
	s := newScene(t, initial("safe"))
	s.snapshot("safe", "data", 0, 2020)
	claim := s.claim("data", 0)
	s.startsFrom(claim, "safe-data-db-0")
	s.proxy.Driver.On("CreateVolume", replying(blank("another")))
	rig.Fails(t, s.proxy.Create(rig.Request(claim)), codes.FailedPrecondition, `volume "another"`)
	rig.OK(t, rig.Is("recorded ID", s.record(claim).Status.VolumeID, "id-pvc-"+string(claim.UID)))
	rig.OK(t, rig.Is("state", s.record(claim).Status.State, v1alpha1.Created))
}

// blank describes a volume in full, and gives it no source.
func blank(id string) *csi.CreateVolumeResponse {
	return &csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: id, AccessibleTopology: []*csi.Topology{{Segments: map[string]string{rig.ZoneKey: "a"}}}}}
}
