package rewrite

import (
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func refuse(code codes.Code, text string) error { return status.Error(code, text) }

func dropSource(_ *csi.CreateVolumeRequest, d *disk) error {
	d.source = ""
	return nil
}

func echoing(source *csi.VolumeContentSource) func(*csi.CreateVolumeRequest, *csi.Volume, bool) {
	return func(_ *csi.CreateVolumeRequest, reply *csi.Volume, _ bool) { reply.ContentSource = source }
}

// refusing is a driver that turns down each request that meets the condition.
func refusing(r refusal, condition func(*csi.CreateVolumeRequest) bool) quirk {
	return quirk{making: func(request *csi.CreateVolumeRequest, _ *disk) error {
		if condition(request) {
			return refuse(r.code, r.text)
		}
		return nil
	}}
}

func hasSource(request *csi.CreateVolumeRequest) bool { return sourceOf(request) != "" }

var (
	unconfirmed   = ours("did not confirm")
	noSnapshots   = ours("cannot restore snapshots")
	unimplemented = refusal{codes.Unimplemented, "restoring is not implemented"}
	clonesOnly    = refusal{codes.InvalidArgument, "only a volume can be a source"}
)

// Every case also runs on a driver that has no ListSnapshots.
var sourceQuirks = map[string]quirkCase{
	"no quirk":                 {},
	"echo copied from request": {quirk: copiesEcho},
	"echo that differs":        {quirk: quirk{replying: echoing(echo("4711"))}},
	"bare retry":               {quirk: bareRetry},
	"bare retry and no topology": {
		quirk: bareRetry, prepare: (*scene).withoutTopology, afterLoss: unconfirmed,
	},
	"empty echo for a volume that may be empty": {
		quirk: quirk{replying: echoing(&csi.VolumeContentSource{})},
		prepare: func(s *scene) {
			s.annotate(v1alpha1.InitialSnapshotAnnotation, "latest-or-empty")
			s.Remove(s.snapshot)
			s.data = ""
		},
	},
	"source ignored, no snapshots offered": {
		quirk: quirk{making: dropSource}, prepare: func(s *scene) { s.without("ControllerGetCapabilities") }, refusal: noSnapshots,
	},
	"source ignored, snapshots offered": {quirk: quirk{making: dropSource}, refusal: unconfirmed},
	"source ignored, no topology":       {quirk: quirk{making: dropSource}, prepare: (*scene).withoutTopology, refusal: unconfirmed},
	"source ignored, empty echo":        {quirk: quirk{making: dropSource, replying: echoing(&csi.VolumeContentSource{})}, refusal: unconfirmed},
	"source ignored, echo with no ID":   {quirk: quirk{making: dropSource, replying: echoing(echo(""))}, refusal: unconfirmed},
	"restore unimplemented":             {quirk: refusing(unimplemented, hasSource), refusal: &unimplemented},
	"clones only":                       {quirk: refusing(clonesOnly, hasSource), refusal: &clonesOnly},
	"blank volume exists, echo copied": {
		quirk: copiesEcho,
		prepare: func(s *scene) {
			delete(s.set.Annotations, v1alpha1.InitialSnapshotAnnotation)
			s.Add()
			s.next.Store(replyLost)
			rig.Fails(s.t, s.proxy.Create(s.request), codes.Unavailable)
			s.annotate(v1alpha1.InitialSnapshotAnnotation, "latest")
		},
		refusal: ours("may exist and be empty"),
	},
	"blank volume from before wrapping, echo read from the volume": {
		prepare: func(s *scene) { rig.Must(s.backend.create(s.request, quirk{}))(s.t) }, refusal: unconfirmed,
	},
	"snapshots go over a restart": {
		quirk: refusing(refusal{codes.Unavailable, "stopping"}, hasSource),
		prepare: func(s *scene) {
			s.meanwhile = func() {
				s.without("ControllerGetCapabilities")
				s.behave(quirk{making: dropSource, replying: bareRetry.replying})
				s.restartDriver()
			}
		},
		refusal: noSnapshots,
	},
	"snapshots come over a restart": {prepare: func(s *scene) {
		s.without("ControllerGetCapabilities")
		s.meanwhile = func() {
			s.proxy.Driver.On("ControllerGetCapabilities", nil)
			s.restartDriver()
		}
	}},
	"snapshot not ready": {prepare: func(s *scene) { s.snapshot.Status.ReadyToUse = new(false) }, refusal: ours("is ready; wait for one")},
	"snapshot deleted between attempts": {
		quirk: refusing(refusal{codes.Unavailable, "busy"}, hasSource),
		prepare: func(s *scene) {
			s.annotate(v1alpha1.InitialSnapshotAnnotation, "latest-or-empty")
			s.meanwhile = func() {
				s.Remove(s.snapshot, s.content)
				s.backend.change(func() { clear(s.backend.snapshots) })
				s.behave(quirk{})
			}
		},
		refusal: &refusal{codes.NotFound, "there is no snapshot"},
	},
	"extra parameters refused": {quirk: refusing(refusal{codes.InvalidArgument, "unknown parameter"}, func(request *csi.CreateVolumeRequest) bool {
		return len(request.GetParameters()) > 1 || len(request.GetMutableParameters()) > 0
	})},
	"long ID with slashes and capitals": {quirk: quirk{making: func(_ *csi.CreateVolumeRequest, d *disk) error {
		d.id = strings.Repeat("/Group#"+d.name, 10)
		return nil
	}}},
}

func asking(bytes int64) func(*scene) {
	return func(s *scene) { s.request.CapacityRange.RequiredBytes = bytes }
}

var (
	unequal  = refusal{codes.InvalidArgument, "the size must equal the snapshot's"}
	sameSize = refusing(unequal, func(request *csi.CreateVolumeRequest) bool {
		return request.GetCapacityRange().GetRequiredBytes() != rig.Size
	})
	forcedSize = quirk{making: func(_ *csi.CreateVolumeRequest, d *disk) error {
		d.bytes = rig.Size
		return nil
	}}
)

var sizeQuirks = map[string]quirkCase{
	"larger size allowed":  {prepare: asking(2 * rig.Size)},
	"smaller size refused": {prepare: asking(rig.Size / 2), refusal: ours("needs 1Gi")},
	"capacity 0 and no topology": {
		quirk: quirk{replying: func(_ *csi.CreateVolumeRequest, reply *csi.Volume, _ bool) { reply.CapacityBytes = 0 }}, prepare: (*scene).withoutTopology,
	},
	"size must be equal, and is":            {quirk: sameSize},
	"size must be equal, and is not":        {quirk: sameSize, prepare: asking(2 * rig.Size), refusal: &unequal},
	"size forced to the snapshot's, equal":  {quirk: forcedSize},
	"size forced to the snapshot's, larger": {quirk: forcedSize, prepare: asking(2 * rig.Size), refusal: ours("at 1Gi, and the claim asks for 2Gi")},
}
