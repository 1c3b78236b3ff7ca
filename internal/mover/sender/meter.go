//go:build linux

package sender

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/receiver"
)

// pass is what one volume needs for one pass.
type pass struct {
	*receiver.Session
	meter *meter
	// limit is shared by the volumes, and is nil for no limit.
	limit *rate.Limiter
	// size is what the data must fit in, or zero.
	size      int64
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

// meter counts for one volume.
type meter struct {
	totalFiles, totalBytes atomic.Int64
	// files and bytes are of the present pass, and held is how many nanoseconds the limit has held it up.
	files, bytes, held atomic.Int64
}

func (m *meter) found(files, bytes int64) {
	m.totalFiles.Store(files)
	m.totalBytes.Store(bytes)
}

func (m *meter) addFiles(count int64) { m.files.Add(count) }

// progress sums the meters of all volumes.
type progress struct {
	meters []*meter

	mu           sync.Mutex
	pass         int32
	began, ended time.Time
	finalPass    time.Duration
}

func (p *progress) beginPass() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pass++
	p.began, p.ended = time.Now(), time.Time{}
	for _, m := range p.meters {
		m.files.Store(0)
		m.bytes.Store(0)
		m.held.Store(0)
	}
}

func (p *progress) endPass() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = time.Now()
	return p.ended.Sub(p.began)
}

func (p *progress) expect(finalPass time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finalPass = finalPass
}

func (p *progress) read() moverapi.Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	sum := moverapi.Progress{Pass: p.pass, FinalPass: p.finalPass}
	for _, m := range p.meters {
		files, bytes := m.totalFiles.Load(), m.totalBytes.Load()
		sum.TotalFiles += files
		sum.TotalBytes += bytes
		// The counts include rsync's own messages, and what has grown since the scan.
		sum.Files += min(m.files.Load(), files)
		sum.Bytes += min(m.bytes.Load(), bytes)
	}
	took := p.ended.Sub(p.began)
	if p.ended.IsZero() {
		took = time.Since(p.began)
	}
	if p.pass > 0 && took > 0 {
		sum.BytesPerSecond = int64(float64(sum.Bytes) / took.Seconds())
	}
	return sum
}
