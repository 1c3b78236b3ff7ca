package proxy

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
)

// Hook stands between the caller and the driver for one unary method. Make one with [On].
type Hook struct {
	method string
	wrap   func(next unary) unary
}

// unary is what is left of a unary call's way to the driver.
type unary func(ctx context.Context, request wire.Frame) (wire.Frame, error)

// message is a pointer to a generated protobuf type.
type message[T any] interface {
	*T
	proto.Message
}

// On makes a hook for method, a full gRPC name such as "/csi.v1.Node/NodePublishVolume".
//
// handle may call forward once, and must not change the messages that it is given: it passes on
// a clone instead. A message passed on as it came keeps its exact bytes. A request that does not
// decode goes to the driver without handle, since the driver owns that error.
func On[Request, Reply any, In message[Request], Out message[Reply]](
	method string,
	handle func(ctx context.Context, request In, forward func(context.Context, In) (Out, error)) (Out, error),
) Hook {
	return Hook{method: method, wrap: func(next unary) unary {
		return func(ctx context.Context, frame wire.Frame) (wire.Frame, error) {
			request := decoded[Request, In]{}
			if request.decode(frame) != nil {
				return next(ctx, frame)
			}
			reply := decoded[Reply, Out]{}
			answer, err := handle(ctx, request.message, func(ctx context.Context, sent In) (Out, error) {
				frame, err := request.encode(sent)
				if err != nil {
					return nil, err
				}
				if frame, err = next(ctx, frame); err != nil {
					return nil, err
				}
				if err := reply.decode(frame); err != nil {
					return nil, status.Errorf(codes.Internal, "decode the driver's reply: %v", err)
				}
				return reply.message, nil
			})
			if err != nil {
				return nil, err
			}
			return reply.encode(answer)
		}
	}}
}

// decoded is a message with the bytes that it came from.
type decoded[T any, P message[T]] struct {
	message P
	frame   wire.Frame
}

func (d *decoded[T, P]) decode(frame wire.Frame) error {
	d.message, d.frame = new(T), frame
	return proto.Unmarshal(frame, d.message)
}

func (d *decoded[T, P]) encode(m P) (wire.Frame, error) {
	if m == d.message {
		return d.frame, nil
	}
	frame, err := proto.Marshal(m)
	if err != nil {
		return nil, status.Errorf(codes.Internal, "encode %s: %v", proto.MessageName(m), err)
	}
	return frame, nil
}
