package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// within wants the proxy to allocate less than that many MiB in all while act runs, and to serve on.
func (p *program) within(t *testing.T, mebibytes int, act func()) {
	t.Helper()
	const total = "go_memstats_alloc_bytes_total"
	before := p.scrape(t).value(t, total)
	act()
	if used := p.scrape(t).value(t, total) - before; used > mebibytes<<20 {
		t.Errorf("the proxy allocated %d MiB, want under %d", used>>20, mebibytes)
	}
	rig.OK(t, rig.Call(t.Context(), rig.Dial(t, p.socket)).Probe())
}

func TestHugeMessageIsRefusedUnread(t *testing.T) {
	p := startProgram(t, process.Bug{})
	conn, huge := rig.Dial(t, p.socket), make(wire.Frame, 96<<20)
	refused := func(method string, request wire.Frame, options ...grpc.CallOption) func() {
		return func() {
			err := conn.Invoke(t.Context(), method, &request, new(wire.Frame), append(options, grpc.ForceCodecV2(wire.Codec{}))...)
			rig.Fails(t, err, codes.ResourceExhausted, "larger than max", fmt.Sprint(16<<20))
		}
	}
	p.within(t, 32, refused(csi.Node_NodePublishVolume_FullMethodName, huge))
	p.within(t, 64, refused(csi.Node_NodePublishVolume_FullMethodName, huge, grpc.UseCompressor(gzip.Name)))
	rig.OK(t, rig.Is("calls that reached the driver", len(p.driver.Requests("NodePublishVolume")), 0))

	p.driver.On("NodeGetInfo", func(context.Context, proto.Message) (proto.Message, error) {
		return &csi.NodeGetInfoResponse{NodeId: strings.Repeat("x", 48<<20)}, nil
	})
	p.within(t, 32, refused(csi.Node_NodeGetInfo_FullMethodName, nil, grpc.MaxCallRecvMsgSize(len(huge))))
}

func TestHugeMetadataIsRefusedUnread(t *testing.T) {
	p := startProgram(t, process.Bug{})
	probe := func(size int) error {
		return rig.Call(metadata.AppendToOutgoingContext(t.Context(), "padding", strings.Repeat("x", size)), rig.Dial(t, p.socket)).Probe()
	}
	rig.OK(t, probe(1<<20-1024))
	rig.Fails(t, probe(1<<20), codes.Internal, "header list size", fmt.Sprint(1<<20))

	// gRPC's own client heeds the limit that the proxy announces. This one does not.
	p.within(t, 32, func() {
		conn := rig.Must(net.Dial("unix", p.socket))(t)
		defer conn.Close()
		var field bytes.Buffer
		rig.OK(t, hpack.NewEncoder(&field).WriteField(hpack.HeaderField{Name: "padding", Value: strings.Repeat("~", 8000), Sensitive: true}))
		rig.Must(io.WriteString(conn, http2.ClientPreface))(t)
		framer := http2.NewFramer(conn, conn)
		err := errors.Join(framer.WriteSettings(), framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: field.Bytes()}))
		sent := 0
		for ; err == nil && sent < 64<<20; sent += field.Len() {
			err = framer.WriteContinuation(1, false, field.Bytes())
		}
		if err == nil || sent < 1<<20 {
			t.Errorf("endless metadata ended after %d bytes with %v; want the connection closed past 1 MiB", sent, err)
		}
	})
}

// A caller can make up names, and only a driver that answers says which of them are methods.
func TestMadeUpMethodsMakeFewSeries(t *testing.T) {
	p := startProgram(t, process.Bug{})
	p.driver.Stop()
	conn := rig.Dial(t, p.socket)
	methods := []string{"/vendor.Modify/Change", "/not/UTF-8\xff", "/long/" + strings.Repeat("x", 5000)}
	for i := range 200 {
		methods = append(methods, fmt.Sprint("/csi.v1.Node/Do", i))
	}
	for _, method := range append(methods, csi.Node_NodeGetInfo_FullMethodName) {
		rig.Fails(t, conn.Invoke(t.Context(), method, &emptypb.Empty{}, &emptypb.Empty{}), codes.Unavailable)
	}
	var counted []string
	for series := range p.scrape(t) {
		if _, name, ok := strings.Cut(series, `method_name="`); ok && strings.HasPrefix(series, "csi_ordinal_operations_seconds_count") {
			counted = append(counted, name)
		}
	}
	rig.OK(t, rig.Is("method names", len(counted), 32+2))
	clearRefusal(t, "200 names", strings.Join(counted, " "), `/vendor.Modify/Change"`, `/csi.v1.Node/NodeGetInfo"`, `other"`)
}

func TestTimelineKeepsItsFirstEntryAndItsNewest(t *testing.T) {
	files := rig.NewFiles(t)
	p, request := files.Proxy(""), rig.Request(rig.Claim("ns", "data"))
	for i := range 70 {
		code := []codes.Code{codes.Internal, codes.Aborted}[i%2]
		p.Driver.Fail("CreateVolume", status.Error(code, "not yet"))
		rig.Fails(t, p.Create(request), code)
	}
	p.Driver.On("CreateVolume", func(context.Context, proto.Message) (proto.Message, error) {
		return &csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: strings.Repeat("é", 1000)}}, nil
	})
	rig.OK(t, p.Create(request))
	timeline := rig.Must(files.Ledger.Record(t.Context(), request.GetName()))(t).Status.Timeline
	rig.OK(t, rig.Is("entries", len(timeline), 64))
	rig.OK(t, errors.Join(rig.Is("the first", timeline[0].Reason, "Requested"), rig.Is("the last", timeline[63].Reason, "Created"),
		rig.Is("its bytes", len(timeline[63].Message), 1024)))
}

func TestLongAnnotationStopsProvisioning(t *testing.T) {
	set := rig.Set("ns", "db", policy.Annotations{prefix + "zones": strings.Repeat("zone-a,", 30_000) + "zone-a"}, "data")
	claim := rig.ClaimOf(set, "data", 0)
	p := rig.NewFiles(t, set, claim).Proxy("")
	clearRefusal(t, "30,000 zones", status.Convert(p.Create(rig.Request(claim, "zone-a"))).Message(), prefix+"zones", "limit of 4096")
	rig.OK(t, rig.Is("calls that reached the driver", len(p.Driver.Requests("CreateVolume")), 0))
}

func TestObjectsFilePastALimitStopsProvisioning(t *testing.T) {
	p := startProgram(t, process.Bug{})
	caller := rig.Call(t.Context(), rig.Dial(t, p.socket))
	refused := func(t *testing.T, limit string) {
		err := caller.Create(rig.Request(rig.Claim("ns", "data")))
		rig.Fails(t, err, codes.Unavailable)
		clearRefusal(t, limit, status.Convert(err).Message(), "objects file", limit)
	}
	for name, bomb := range bombs() {
		t.Run(name, func(t *testing.T) {
			rig.OK(t, rig.Replace(p.ObjectsPath, []byte(bomb.text)))
			p.within(t, bombMebibytes, func() { refused(t, bomb.limit) })
		})
	}
	list := `{"apiVersion": "v1", "kind": "List", "items": [`
	rig.OK(t, rig.Replace(p.ObjectsPath, []byte(strings.Repeat(list, 4000)+strings.Repeat("]}", 4000))))
	p.within(t, bombMebibytes, func() { refused(t, "a List within a List") })
	rig.OK(t, os.Truncate(p.ObjectsPath, 8<<30))
	p.within(t, bombMebibytes, func() { refused(t, "limit of 32 MiB") })
	rig.OK(t, rig.Is("calls that reached the driver", len(p.driver.Requests("CreateVolume")), 0))
}
