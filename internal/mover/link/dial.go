//go:build linux

package link

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

const (
	// Path takes a POST, after which the connection is a [Conn]. Its version changes with the messages.
	Path = "/v1/link"

	patience = 10 * time.Second
	attempt  = 3 * time.Second
	pause    = 100 * time.Millisecond
	// silence is how long a peer may leave packets unanswered. Without it, TCP waits a quarter of an hour.
	silence = 30 * time.Second
)

// Dial connects to the mover at address. It returns Unreachable after about ten seconds of trying.
func Dial(ctx context.Context, address string, config *tls.Config) (*Conn, error) {
	for deadline := time.Now().Add(patience); ; {
		conn, err := dialOnce(ctx, address, config)
		if err == nil {
			return conn, nil
		}
		if time.Now().After(deadline) {
			return nil, fail.With(moverapi.Unreachable, "the receiver at %s did not answer for %s: %v", address, patience, err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func dialOnce(ctx context.Context, address string, config *tls.Config) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, attempt)
	defer cancel()
	dialer := net.Dialer{KeepAlive: silence / 6, Control: limitSilence}
	plain, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	socket := tls.Client(newBatched(plain), config) // the first write makes the handshake
	conn := newConn(socket, bufio.NewReader(socket))
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = conn.upgrade()
	if !stop() {
		return nil, ctx.Err()
	} else if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c *Conn) upgrade() error {
	if _, err := io.WriteString(c.socket, "POST "+Path+" HTTP/1.1\r\nHost: mover\r\n\r\n"); err != nil {
		return err
	}
	reply, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusSwitchingProtocols {
		return fmt.Errorf("it answered %q, and may be of another version", reply.Status)
	}
	return nil
}

func limitSilence(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(descriptor uintptr) {
		// A sandbox that lacks the option still has keep-alives.
		_ = unix.SetsockoptInt(int(descriptor), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(silence.Milliseconds()))
	})
}

// Accept takes over the connection of a request to [Path].
func Accept(w http.ResponseWriter) (*Conn, error) {
	socket, _, err := http.NewResponseController(w).Hijack() // nothing is buffered: the sender waits for the answer
	if err != nil {
		return nil, err
	}
	conn := newConn(socket, bufio.NewReader(socket))
	if _, err := io.WriteString(socket, "HTTP/1.1 101 Switching Protocols\r\n\r\n"); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}
