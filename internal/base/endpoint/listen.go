package endpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// Listener is a socket that knows which file is its own.
type Listener struct {
	*net.UnixListener
	file   string
	made   fs.FileInfo
	unlink sync.Once
}

// Check tells what would keep Listen from taking file.
func Check(ctx context.Context, file string) error {
	folder := filepath.Dir(file)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return fmt.Errorf("the socket's folder %q does not exist; create or mount it", folder)
	}
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%q exists and is not a socket; remove it or choose another address", file)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", file)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrPermission) {
		return nil // left by a process that has gone, perhaps one of another user
	} else if err != nil {
		return fmt.Errorf("find out whether %q is in use: %w", file, err)
	}
	_ = conn.Close()
	return fmt.Errorf("another program is serving %q; stop it, or give the driver an address of its own", file)
}

// Listen takes file, replacing a stale socket but nothing else. Any user may connect, because a
// driver's sidecars often run as another one: the folder's permissions decide who gets there.
func Listen(ctx context.Context, file string) (*Listener, error) {
	if err := Check(ctx, file); err != nil {
		return nil, err
	}
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("remove the stale socket: %w", err)
	}
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: file, Net: "unix"})
	if err != nil {
		return nil, err
	}
	socket.SetUnlinkOnClose(false)
	made, err := os.Lstat(file)
	if err == nil {
		err = os.Chmod(file, 0o666) //nolint:gosec // see above
	}
	if err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("open the socket to its callers: %w", err)
	}
	return &Listener{UnixListener: socket, file: file, made: made}, nil
}

// Linked tells whether the file still leads to this listener.
func (l *Listener) Linked() bool {
	now, err := os.Lstat(l.file)
	return err == nil && os.SameFile(l.made, now)
}

// Close stops listening, and removes the file unless a successor has taken its name.
func (l *Listener) Close() error {
	l.unlink.Do(func() {
		if l.Linked() {
			_ = os.Remove(l.file)
		}
	})
	return l.UnixListener.Close()
}
