package proxy_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestCallerKeepsItsConnectionOverDriverRestart(t *testing.T) {
	s := newSockets(t)
	stop := serveRaw(t, s.bare, echo)
	s.forward(t)
	conn := rig.Dial(t, s.wrapped)
	for range 3 {
		rig.Must(call(t.Context(), conn, methods["known"], nil))(t)
		stop()
		for _, method := range methods {
			_, err := call(t.Context(), conn, method, nil)
			rig.Fails(t, err, codes.Unavailable)
		}
		wantNotReady(t, conn)
		stop = serveRaw(t, s.bare, echo)
	}
}

func TestStaleSocketIsReplaced(t *testing.T) {
	s := newSockets(t)
	stale := rig.Must(net.ListenUnix("unix", &net.UnixAddr{Name: s.wrapped, Net: "unix"}))(t)
	stale.SetUnlinkOnClose(false)
	rig.OK(t, stale.Close())
	serveRaw(t, s.bare, echo)
	s.forward(t)
	rig.Must(call(t.Context(), rig.Dial(t, s.wrapped), methods["known"], nil))(t)
	rig.Eventually(t, func() error { return rig.Is("mode", rig.Must(os.Stat(s.wrapped))(t).Mode().Perm(), 0o666) })
}

func TestDeletedSocketComesBack(t *testing.T) {
	s := newSockets(t)
	s.wrapped = filepath.Join(rig.Dir(t), "proxy.sock")
	serveRaw(t, s.bare, echo)
	s.forward(t)
	earlier := rig.Dial(t, s.wrapped)
	rig.Must(call(t.Context(), earlier, methods["known"], nil))(t)
	for _, gone := range []string{s.wrapped, filepath.Dir(s.wrapped)} {
		rig.Eventually(t, func() error { return os.RemoveAll(gone) })
		rig.Must(call(t.Context(), earlier, methods["known"], nil))(t)
		rig.Eventually(t, func() error { return rig.Accepts(s.wrapped) })
		rig.Must(call(t.Context(), rig.Dial(t, s.wrapped), methods["known"], nil))(t)
	}
}

func TestStoppingRemovesOnlyItsOwnSocket(t *testing.T) {
	s := newSockets(t)
	serveRaw(t, s.bare, echo)
	s.forward(t)()
	if _, err := os.Lstat(s.wrapped); !os.IsNotExist(err) {
		t.Fatalf("after a stop the socket is still there: %v", err)
	}

	stop := s.forward(t)
	rig.Must(call(t.Context(), rig.Dial(t, s.wrapped), methods["known"], nil))(t)
	serveRaw(t, s.wrapped+".next", echo)
	rig.OK(t, os.Rename(s.wrapped+".next", s.wrapped))
	stop()
	rig.OK(t, rig.Accepts(s.wrapped))
}
