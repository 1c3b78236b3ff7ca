//go:build linux

package receiver

import (
	"context"
	"io"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/block"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/link"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/rsync"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/tree"
)

// Session is a sender's sole use of one target. It takes one call at a time, and none after an error.
type Session struct {
	Target
	conn *link.Conn
	// Close ends the session. So does the end of the context that it was opened with.
	Close context.CancelFunc
}

// Open takes over conn, and returns once no earlier session can change the volume any more.
// With no volume, the session has only the targets' names.
func Open(ctx context.Context, conn *link.Conn, sender, volume string) (*Session, error) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	s := &Session{conn: conn, Close: cancel}
	answer, err := s.call(hello{sender, volume})
	if err != nil {
		cancel()
		return nil, err
	}
	s.Target = answer.Target
	return s, nil
}

func (s *Session) call(message any) (reply, error) {
	if err := s.conn.Send(message); err != nil {
		return reply{}, err
	}
	return s.await()
}

func (s *Session) await() (answer reply, err error) {
	if err := s.conn.Receive(&answer); err != nil {
		return answer, err
	}
	if answer.Failure != nil {
		return answer, answer.Failure
	}
	return answer, nil
}

func (s *Session) do(r request) error {
	_, err := s.call(r)
	return err
}

// CheckEmpty returns NotEmpty if the target has data.
func (s *Session) CheckEmpty() error { return s.do(request{Operation: checkEmpty}) }

// Flush returns once all that was written is on the target's disk.
func (s *Session) Flush() error { return s.do(request{Operation: flush}) }

// List is [tree.Scan] on the target.
func (s *Session) List(expected int) (tree.Listing, error) {
	answer, err := s.call(request{Operation: list, Expected: expected})
	return answer.Listing, err
}

// Room is [tree.RoomAt] on the target.
func (s *Session) Room() (tree.Room, error) {
	answer, err := s.call(request{Operation: measureRoom})
	return answer.Room, err
}

// CheckOwnable is [tree.CheckOwnable] on the target.
func (s *Session) CheckOwnable(samples tree.Listing) error {
	return s.do(request{Operation: checkOwnable, Entries: samples})
}

// Prepare applies p to the target.
func (s *Session) Prepare(p tree.Preparation) error {
	return s.do(request{Operation: prepare, Preparation: p})
}

// Rsync starts the receiving rsync, and calls send to run the sending one. What that sends is read through watch.
func (s *Session) Rsync(
	makeHoles bool, watch func(io.Reader) io.Reader, send func(rsync.Stream) (rsync.Exit, error),
) (sender, receiver rsync.Exit, err error) {
	if err := s.conn.Send(request{Operation: runRsync, MakeHoles: makeHoles}); err != nil {
		return sender, receiver, err
	}
	if sender, err = send(watchedStream{s.conn, watch}); err != nil {
		return sender, receiver, err
	}
	answer, err := s.await()
	return sender, answer.Exit, err
}

type watchedStream struct {
	*link.Conn
	watch func(io.Reader) io.Reader
}

func (w watchedStream) Pour(from io.Reader) error { return w.Conn.Pour(w.watch(from)) }

// SetRoot is [tree.SetRoot] on the target.
func (s *Session) SetRoot(root tree.Entry) (bool, error) {
	answer, err := s.call(request{Operation: setRoot, Entries: tree.Listing{root}})
	return answer.RootIsSet, err
}

// SumFiles reads files of the target.
func (s *Session) SumFiles(paths []string) ([]tree.Sum, error) {
	answer, err := s.call(request{Operation: sumFiles, Paths: paths})
	return answer.FileSums, err
}

// SumChunks reads chunks from the target's disk.
func (s *Session) SumChunks(extents []block.Extent) ([]block.Sum, error) {
	answer, err := s.call(request{Operation: sumChunks, Extents: extents})
	return answer.ChunkSums, err
}

// WriteChunks writes to a block volume.
func (s *Session) WriteChunks(chunks []block.Chunk) error {
	return s.do(request{Operation: writeChunks, Chunks: chunks})
}
