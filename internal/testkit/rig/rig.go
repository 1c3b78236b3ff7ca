// Package rig is for tests. It runs the whole proxy in the test's process, in front of a driver
// that answers as the test says, and talks to it through its socket.
package rig

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
)

// Dir makes a temporary folder whose path leaves room for a socket's name.
func Dir(t testing.TB) string {
	t.Helper()
	dir := Must(spawn.SocketFolder())(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return Must(filepath.EvalSymlinks(dir))(t)
}

// Must returns value, or ends the test: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		OK(t, err)
		return value
	}
}

// OK ends the test if there is an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails ends the test unless err has this code and each of these texts.
func Fails(t testing.TB, err error, code codes.Code, texts ...string) {
	t.Helper()
	if status.Code(err) != code {
		t.Fatalf("got %v, want %v with %q", err, code, texts)
	}
	for _, text := range texts {
		if !strings.Contains(status.Convert(err).Message(), text) {
			t.Fatalf("got %v, want it to say %q", err, text)
		}
	}
}

// Eventually waits until check returns nil.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("gave up waiting: %v", last)
	}
}

// Is returns an error unless got equals want. It is for [Eventually] and [OK].
func Is[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s = %v, want %v", what, got, want)
	}
	return nil
}

// Dial connects to a socket file until the test ends.
func Dial(t testing.TB, socket string, options ...grpc.DialOption) *grpc.ClientConn {
	t.Helper()
	conn := Must(spawn.Connect(socket, options...))(t)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Accepts returns nil if something listens at socket.
func Accepts(socket string) error {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		_ = conn.Close()
	}
	return err
}

// Replace writes a file so that no reader sees half of it.
func Replace(path string, text []byte) error {
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
