//go:build linux

package sender

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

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
