//go:build linux

package link

import (
	"bufio"
	"net"
	"sync"
)

// batched lies under TLS, which would otherwise make a system call for each record of 16 KiB.
type batched struct {
	net.Conn
	reader *bufio.Reader

	mu sync.Mutex
	// gathered has what was written while gathering is set.
	gathered  []byte
	gathering bool
}

func newBatched(socket net.Conn) *batched {
	return &batched{Conn: socket, reader: bufio.NewReaderSize(socket, longestFrame)}
}

func (b *batched) Read(into []byte) (int, error) { return b.reader.Read(into) }

func (b *batched) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.gathering {
		return b.Conn.Write(data)
	}
	b.gathered = append(b.gathered, data...)
	return len(data), nil
}

// together sends all that write writes in one call.
func (b *batched) together(write func() error) error {
	b.mu.Lock()
	b.gathered, b.gathering = b.gathered[:0], true
	b.mu.Unlock()
	err := write()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.gathering = false
	if err == nil {
		_, err = b.Conn.Write(b.gathered)
	}
	return err
}

// Listener is for the server whose handler calls [Accept]. TLS goes on top of it.
type Listener struct{ net.Listener }

// Accept returns the next connection.
func (l Listener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newBatched(socket), nil
}
