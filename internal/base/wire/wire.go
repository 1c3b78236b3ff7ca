// Package wire holds what both sides of the proxy agree on: the limits, and a codec that leaves messages as bytes.
package wire

import (
	"fmt"

	"google.golang.org/grpc/mem"
)

const (
	// MaxMessage is the largest message that passes, in either direction.
	MaxMessage = 16 << 20
	// MaxMetadata is the most that one set of headers or trailers may hold.
	MaxMetadata = 1 << 20
	// Window is the HTTP/2 flow-control window. A fixed one spares each call gRPC's bandwidth probes.
	Window = 1 << 20
)

// Frame is one message, undecoded.
type Frame []byte

// Codec is a gRPC codec for *Frame.
type Codec struct{}

// Name is empty, so that the codec adds no subtype to a call's content type.
func (Codec) Name() string { return "" }

// Marshal returns the frame's bytes.
func (Codec) Marshal(message any) (mem.BufferSlice, error) {
	frame, ok := message.(*Frame)
	if !ok {
		return nil, fmt.Errorf("send a %T as a frame", message)
	}
	return mem.BufferSlice{mem.SliceBuffer(*frame)}, nil
}

// Unmarshal copies data into the frame.
func (Codec) Unmarshal(data mem.BufferSlice, message any) error {
	frame, ok := message.(*Frame)
	if !ok {
		return fmt.Errorf("receive a frame into a %T", message)
	}
	*frame = data.Materialize()
	return nil
}
