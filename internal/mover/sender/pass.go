//go:build linux

package sender

import (
	"context"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/csi-ordinal/csi-ordinal/internal/mover/receiver"
)

// pass is what one volume needs for one pass.
type pass struct {
	*receiver.Session
	meter *meter
	// limit is shared by the volumes, and is nil for no limit.
	limit *rate.Limiter
	// size is what the data must fit in, or zero.
	size int64
	// filled is set if the source must not be empty.
	filled    bool
	verifyAll bool
}

func newLimit(bytesPerSecond int64) *rate.Limiter {
	if bytesPerSecond <= 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(bytesPerSecond), int(min(max(bytesPerSecond/10, 1), 1<<20)))
}

// pace waits until the limit allows as many more bytes.
func (p pass) pace(ctx context.Context, bytes int) error {
	for left := bytes; p.limit != nil && left > 0; left -= p.limit.Burst() {
		began := time.Now()
		if err := p.limit.WaitN(ctx, min(left, p.limit.Burst())); err != nil {
			return err
		}
		p.meter.held.Add(int64(time.Since(began)))
	}
	return nil
}

// watch returns a function that makes a reader keep to the limit, and count what is read.
func (p pass) watch(ctx context.Context) func(io.Reader) io.Reader {
	return func(from io.Reader) io.Reader {
		return readerFunc(func(into []byte) (int, error) {
			length, err := from.Read(into)
			if err := p.pace(ctx, length); err != nil {
				return 0, err
			}
			p.meter.bytes.Add(int64(length))
			return length, err
		})
	}
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(into []byte) (int, error) { return read(into) }

// together does work on the source and on the target at once. A failure on the source ends the session, so as not to wait for it.
func together(p pass, onSource, onTarget func() error) error {
	var group errgroup.Group
	group.Go(onTarget)
	if err := onSource(); err != nil {
		p.Close()
		_ = group.Wait()
		return err
	}
	return group.Wait()
}
