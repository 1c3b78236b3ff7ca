//go:build !linux

package mover

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
)

func serve(_ context.Context, listener net.Listener, _ *tls.Config, _, _ map[string]string) error {
	_ = listener.Close()
	return errors.New("volumes can be copied only on Linux")
}
