//go:build linux

// Package link is the connection between a sender and a receiver. It carries messages, and between them raw streams.
package link

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// LostError means that a connection broke, or was closed by its other end.
type LostError struct{ Reason error }

func (e *LostError) Error() string {
	return "the connection between the movers was lost: " + e.Reason.Error()
}

// Unwrap gives the error its cause.
func (e *LostError) Unwrap() error { return fail.With(moverapi.Unreachable, "%s", e.Error()) }

func lost(err error) error {
	if err == nil {
		return nil
	}
	return &LostError{err}
}

// Conn allows one reader and one writer at a time. Messages are in gob, which keeps names that are not UTF-8.
type Conn struct {
	socket  net.Conn
	reader  *bufio.Reader
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newConn(socket net.Conn, reader *bufio.Reader) *Conn {
	// A decoder reads no further than its message only if it is given a buffered reader.
	return &Conn{socket, reader, gob.NewEncoder(socket), gob.NewDecoder(reader)}
}

// Pair returns the two ends of a connection inside this process.
func Pair() (near, far *Conn) {
	a, b := net.Pipe()
	return newConn(a, bufio.NewReader(a)), newConn(b, bufio.NewReader(b))
}

// Send sends one message.
func (c *Conn) Send(message any) error { return lost(c.encoder.Encode(message)) }

// Receive reads one message.
func (c *Conn) Receive(message any) error { return lost(c.decoder.Decode(message)) }

// Close never waits, as the farewell of TLS would for a peer that has stopped reading.
func (c *Conn) Close() error {
	return c.carrier().Close()
}

// carrier is what lies under TLS, if there is any.
func (c *Conn) carrier() net.Conn {
	if secured, ok := c.socket.(*tls.Conn); ok {
		return secured.NetConn()
	}
	return c.socket
}

func (c *Conn) writeFrame(frame []byte) error {
	write := func() error {
		_, err := c.socket.Write(frame)
		return err
	}
	if under, ok := c.carrier().(*batched); ok {
		return under.together(write)
	}
	return write()
}

// A stream is a series of frames, each a length and as many bytes. A length of zero ends it.
const (
	lengthSize   = 4
	longestFrame = 256 << 10
)

// Pour sends what from has as a stream, which ends at from's first error.
func (c *Conn) Pour(from io.Reader) error {
	frame := make([]byte, lengthSize+longestFrame)
	for {
		length, _ := io.ReadAtLeast(from, frame[lengthSize:], 1)
		binary.BigEndian.PutUint32(frame, uint32(length))
		if err := c.writeFrame(frame[:lengthSize+length]); err != nil || length == 0 {
			return lost(err)
		}
	}
}

// Drain writes a stream to to. If to fails, the rest is dropped, so that the next message can still be read.
func (c *Conn) Drain(to io.Writer) error {
	frame := make([]byte, longestFrame)
	for {
		if _, err := io.ReadFull(c.reader, frame[:lengthSize]); err != nil {
			return lost(err)
		}
		length := binary.BigEndian.Uint32(frame)
		if length == 0 {
			return nil
		} else if length > longestFrame {
			return lost(errors.New("a frame is too long"))
		}
		if _, err := io.ReadFull(c.reader, frame[:length]); err != nil {
			return lost(err)
		}
		if _, err := to.Write(frame[:length]); err != nil {
			to = io.Discard
		}
	}
}
