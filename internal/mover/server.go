//go:build linux

package mover

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/link"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/receiver"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/sender"
)

// serve answers the controller and other movers until ctx ends. When it returns, no rsync is left.
func serve(ctx context.Context, listener net.Listener, config *tls.Config, sources, targets map[string]string) error {
	receiving := receiver.New(targets)
	defer receiving.Close()
	ctx, cancel := context.WithCancel(ctx)
	running := &tasks{ctx: ctx}
	defer running.wait()
	defer cancel()

	receive := func(conn *link.Conn) {
		if !running.start(func() { receiving.Serve(ctx, conn) }) {
			_ = conn.Close()
		}
	}
	dial := func(ctx context.Context, address string) (*link.Conn, error) {
		if address != "" {
			return link.Dial(ctx, address, config)
		}
		near, far := link.Pair()
		receive(far)
		return near, nil
	}

	routes := http.NewServeMux()
	routes.Handle("PUT "+moverapi.JobPath, &jobs{sender: sender.New(sources, dial), tasks: running})
	routes.HandleFunc("POST "+link.Path, func(w http.ResponseWriter, _ *http.Request) {
		if conn, err := link.Accept(w); err == nil {
			receive(conn)
		}
	})
	server := &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: 10 * time.Second, // it bounds the handshake too
		IdleTimeout:       time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // a stranger could fill the log with failed handshakes
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(tls.NewListener(link.Listener{Listener: listener}, config)); ctx.Err() == nil {
		return fmt.Errorf("serve: %w", err)
	}
	return nil
}

// tasks are the goroutines that may run rsync.
type tasks struct {
	ctx   context.Context
	mu    sync.Mutex
	group sync.WaitGroup
}

// start runs task, unless ctx has ended.
func (t *tasks) start(task func()) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return false
	}
	t.group.Go(task)
	return true
}

// wait is called once ctx has ended.
func (t *tasks) wait() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.group.Wait()
}
