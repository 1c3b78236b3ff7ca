package rewrite

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
)

// refusal is an error that the provisioner shows on the claim.
type refusal struct {
	code codes.Code
	text string
}

// ours is a refusal by the proxy. Its code is one that the provisioner takes as final.
func ours(text string) *refusal { return &refusal{codes.FailedPrecondition, text} }

// quirkCase ends with the snapshot's data unless it has a refusal.
type quirkCase struct {
	quirk
	prepare func(*scene)
	refusal *refusal
	// afterLoss takes the place of refusal if the first reply is lost.
	afterLoss *refusal
	// where is the values of the disk's topology, if they matter.
	where string
	// noted is a reason that the record's timeline must have.
	noted string
}

func TestRewriteQuirksGiveDataOrRefusal(t *testing.T) {
	histories, total := []history{answered, replyLost, proxyLost}, 0
	for _, cases := range []map[string]quirkCase{sourceQuirks, sizeQuirks, topologyQuirks} {
		for name, c := range cases {
			total++
			for _, h := range histories {
				t.Run(name+"/"+string(h), func(t *testing.T) {
					t.Parallel()
					c.run(t, h)
				})
			}
		}
	}
	chaos.Report(t, "%d quirks, each in %d histories", total, len(histories))
}

func (c quirkCase) run(t *testing.T, h history) {
	s := newScene(t, c.quirk)
	if c.prepare != nil {
		c.prepare(s)
	}
	volume, err := s.provision(h)
	s.wantNothingAdded()
	want := c.refusal
	if h != answered && c.afterLoss != nil {
		want = c.afterLoss
	}
	if want != nil {
		if _, disks := s.backend.of(s.request.GetName()); err == nil {
			t.Fatalf("got %v, want a refusal with %q", disks, want.text)
		}
		rig.Fails(t, err, want.code, want.text)
		return
	}
	rig.OK(t, err)
	if d := s.wantVolume(volume); c.where != "" {
		rig.OK(t, rig.Is("place", strings.Join(d.where(), ","), c.where))
	}
	timeline := rig.Must(s.Ledger.Record(t.Context(), s.request.GetName()))(t).Status.Timeline
	if c.noted != "" && !slices.ContainsFunc(timeline, func(e v1alpha1.Entry) bool { return e.Reason == c.noted }) {
		t.Errorf("the timeline is %v, want %s in it", timeline, c.noted)
	}
	// The provisioner may lose any reply, and asks again.
	again, err := s.provision(answered)
	rig.OK(t, err)
	s.wantVolume(again)
}

func TestRewriteLetsDriverHoldBackUnfinishedRestore(t *testing.T) {
	s := newScene(t, copiesEcho)
	volume := rig.Must(s.provision(replyLost))(t)
	node, target := s.Proxy("n1"), "/target"
	node.Driver.Fail("NodePublishVolume", refuse(codes.Aborted, "the restore is at 40%"))
	rig.Fails(t, node.Publish(volume.GetVolumeId(), target), codes.Aborted, "the restore is at 40%")

	// Neither a later retry nor the mount needs the VolumeSnapshot, which has no finalizer to keep it.
	s.Remove(s.snapshot, s.content)
	s.wantVolume(rig.Must(s.provision(answered))(t))
	var mounted []string
	node.Driver.On("NodePublishVolume", func(_ context.Context, message proto.Message) (proto.Message, error) {
		request, _ := message.(*csi.NodePublishVolumeRequest)
		s.backend.change(func() { mounted = append(mounted, s.backend.disks[request.GetVolumeId()].data) })
		return nil, nil
	})
	rig.OK(t, node.Publish(volume.GetVolumeId(), target))
	s.backend.change(func() {
		rig.OK(t, rig.Is("the snapshot's data is mounted", slices.Equal(mounted, []string{s.data}), true))
	})
}
