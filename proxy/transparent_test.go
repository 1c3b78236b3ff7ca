package proxy_test

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/proxy"
)

// field encodes a field that no CSI message has.
func field(value []byte) wire.Frame {
	return protowire.AppendBytes(protowire.AppendTag(nil, 999, protowire.BytesType), value)
}

func eachMethod(t *testing.T, test func(t *testing.T, method string)) {
	for name, method := range methods {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, method)
		})
	}
}

func TestCallerCannotTellProxyFromDriver(t *testing.T) {
	failure := rig.Must(status.New(codes.Aborted, "busy: 100% ü\n").WithDetails(wrapperspb.String("detail")))(t).Err()
	header, trailer := metadata.Pairs("h", "1", "h", "2", "h-bin", "\x00\xff"), metadata.Pairs("t", "3", "t-bin", "\x01")
	drivers := map[string]func(grpc.ServerStream) error{
		"reply": echo,
		"reply with headers and trailers": func(s grpc.ServerStream) error {
			_ = s.SetHeader(header)
			s.SetTrailer(trailer)
			return echo(s)
		},
		"error alone": func(grpc.ServerStream) error { return failure },
		"error with trailers": func(s grpc.ServerStream) error {
			s.SetTrailer(trailer)
			return failure
		},
		"error with headers": func(s grpc.ServerStream) error {
			_ = s.SendHeader(header)
			s.SetTrailer(trailer)
			return failure
		},
		"what the driver was sent": func(s grpc.ServerStream) error {
			md, _ := metadata.FromIncomingContext(s.Context())
			method, _ := grpc.MethodFromServerStream(s)
			_, hasDeadline := s.Context().Deadline()
			return s.SendMsg(new(field(fmt.Append(nil, method, md, hasDeadline))))
		},
	}
	// Field 999 comes before field 1, which no encoder would repeat.
	request := append(field([]byte("new")), 0x0a, 0x01, 'v')
	for name, handle := range drivers {
		t.Run(name, func(t *testing.T) {
			eachMethod(t, func(t *testing.T, method string) {
				s := wrap(t, handle)
				ctx := metadata.AppendToOutgoingContext(t.Context(), "k", "a", "k", "b", "k-bin", "\x00\x01")
				for _, options := range [][]grpc.CallOption{nil, {grpc.CallContentSubtype("proto")}} {
					bare, _ := call(ctx, rig.Dial(t, s.bare), method, request, options...)
					wrapped, _ := call(ctx, rig.Dial(t, s.wrapped), method, request, options...)
					if !reflect.DeepEqual(bare, wrapped) {
						t.Errorf("bare:    %q\nwrapped: %q", bare, wrapped)
					}
				}
			})
		})
	}
}

func TestUndecodableRequestGoesToDriver(t *testing.T) {
	s := wrap(t, echo)
	got := rig.Must(call(t.Context(), rig.Dial(t, s.wrapped), methods["hooked"], wire.Frame{0xff, 0xff}))(t)
	rig.OK(t, rig.Is("replies", fmt.Sprint(got.Replies), "[[255 255]]"))
}

func TestAnyAuthorityPassesAsLocalhost(t *testing.T) {
	s := wrap(t, func(s grpc.ServerStream) error {
		return status.Error(codes.NotFound, metadata.ValueFromIncomingContext(s.Context(), ":authority")[0])
	})
	for _, authority := range []string{"localhost", s.wrapped, "%2Fcsi%2Fcsi.sock", "driver.example:443"} {
		for _, method := range methods {
			_, err := call(t.Context(), rig.Dial(t, s.wrapped, grpc.WithAuthority(authority)), method, nil)
			rig.Fails(t, err, codes.NotFound)
			rig.OK(t, rig.Is("the authority that the driver saw", status.Convert(err).Message(), "localhost"))
		}
	}
}

func TestCompressedCallPasses(t *testing.T) {
	eachMethod(t, func(t *testing.T, method string) {
		got := rig.Must(call(t.Context(), rig.Dial(t, wrap(t, echo).wrapped), method, field([]byte("x")), grpc.UseCompressor("gzip")))(t)
		rig.OK(t, rig.Is("replies", fmt.Sprint(got.Replies), fmt.Sprint([]wire.Frame{field([]byte("x"))})))
	})
}

func TestMessagesPassUpTo16MiB(t *testing.T) {
	const overhead = 6 // the field's tag and length
	eachMethod(t, func(t *testing.T, method string) {
		conn := rig.Dial(t, wrap(t, echo).wrapped)
		largest := field(make([]byte, 16<<20-overhead))
		rig.OK(t, rig.Is("size", len(largest), 16<<20))
		if got := rig.Must(call(t.Context(), conn, method, largest))(t); len(got.Replies) != 1 || !bytes.Equal(got.Replies[0], largest) {
			t.Error("the largest message did not come back whole")
		}
		_, err := call(t.Context(), conn, method, field(make([]byte, 16<<20-overhead+1)))
		rig.Fails(t, err, codes.ResourceExhausted, "larger than max")
	})
}

func TestDeadlineAndCancellationReachDriver(t *testing.T) {
	eachMethod(t, func(t *testing.T, method string) {
		deadlines, ended := make(chan time.Time, 1), make(chan error, 1)
		s := wrap(t, func(s grpc.ServerStream) error {
			deadline, _ := s.Context().Deadline()
			deadlines <- deadline
			<-s.Context().Done()
			ended <- s.Context().Err()
			return nil
		})
		want := time.Now().Add(100 * time.Hour)
		ctx, cancel := context.WithDeadline(t.Context(), want)
		conn := rig.Dial(t, s.wrapped)
		go func() { _, _ = call(ctx, conn, method, nil) }()
		if got := <-deadlines; got.Sub(want).Abs() > time.Hour {
			t.Errorf("the driver's deadline is %v, want %v", got, want)
		}
		cancel()
		rig.OK(t, rig.Is("the driver's context", <-ended, context.Canceled))
	})
}

func TestStreamsPassMessageByMessage(t *testing.T) {
	s := wrap(t, func(s grpc.ServerStream) error {
		_ = s.SendHeader(metadata.Pairs("early", "yes"))
		if err := echo(s); err != nil {
			return err
		}
		_ = s.SendMsg(&wire.Frame{42})
		return status.Error(codes.DataLoss, "late")
	})
	stream := rig.Must(open(t.Context(), rig.Dial(t, s.wrapped), csi.SnapshotMetadata_GetMetadataDelta_FullMethodName))(t)
	rig.OK(t, rig.Is("header before any message", fmt.Sprint(rig.Must(stream.Header())(t)["early"]), "[yes]"))
	var reply wire.Frame
	for i := range byte(5) {
		rig.OK(t, stream.SendMsg(&wire.Frame{i}))
		rig.OK(t, stream.RecvMsg(&reply))
		rig.OK(t, rig.Is("reply", reply[0], i))
	}
	rig.OK(t, stream.CloseSend())
	rig.OK(t, stream.RecvMsg(&reply))
	rig.OK(t, rig.Is("reply after the caller's last", reply[0], 42))
	rig.Fails(t, stream.RecvMsg(&reply), codes.DataLoss, "late")
}

func TestHooksRunInOrderAndKeepUnknownFields(t *testing.T) {
	appending := func(suffix string) proxy.Hook {
		return proxy.On(methods["hooked"], func(ctx context.Context, request *csi.NodePublishVolumeRequest,
			forward func(context.Context, *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error),
		) (*csi.NodePublishVolumeResponse, error) {
			changed := proto.CloneOf(request)
			changed.VolumeId += suffix
			return forward(ctx, changed)
		})
	}
	s := newSockets(t)
	serveRaw(t, s.bare, echo)
	s.forward(t, appending("a"), appending("b"))
	got := rig.Must(call(t.Context(), rig.Dial(t, s.wrapped), methods["hooked"], field([]byte("new"))))(t)
	rig.OK(t, rig.Is("what the driver got", string(got.Replies[0]), "\x0a\x02ab"+string(field([]byte("new")))))
}
