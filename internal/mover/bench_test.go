//go:build linux

package mover_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

var benchBytes = flag.Int("bytes", 2<<30, "The size of the benchmarks' volumes.")

const benchFiles = 20_000

// fill writes the files from first up to but not including last, in steps, a hundred to a folder.
func (s *swap) fill(first, last, step, size int) {
	data := noise(size + last)
	for i := first; i < last; i += step {
		folder := fmt.Sprintf("%s/%d", s.source, i/100)
		ok(s.t, os.MkdirAll(folder, 0o755))
		ok(s.t, os.WriteFile(fmt.Sprintf("%s/%d", folder, i), data[i:i+size], 0o644))
	}
}

func (s *swap) flush() { shell(s.t, s.source, "sync -f .") }

func seconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

// plainRsync times rsync on the same machine, with no network and no TLS, and the flush that makes its copy safe.
func (s *swap) plainRsync() float64 {
	return seconds(func() { shell(s.t, s.folder, "rsync -aHAXS --numeric-ids --delete source/ plain/; sync -f plain") })
}

// final times Final after change, on a warm copy.
func (s *swap) final(change func()) float64 {
	s.settle()
	s.warm()
	change()
	s.flush()
	return seconds(func() { s.run(moverapi.Final) })
}

func (p *process) peakMiB(t testing.TB) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	ok(t, err)
	kib, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	ok(t, err)
	return kib / 1024
}

// measure reports the mean of each figure that one iteration gives, in place of the iteration's time.
func measure(b *testing.B, iteration func() map[string]float64) {
	sums := map[string]float64{"ns/op": 0}
	for b.Loop() {
		for unit, value := range iteration() {
			sums[unit] += value
		}
	}
	for unit, sum := range sums {
		b.ReportMetric(sum/float64(b.N), unit)
	}
}

func BenchmarkFirstPass(b *testing.B) {
	s := newSwap(b)
	s.fill(0, benchFiles, 1, *benchBytes/benchFiles)
	measure(b, func() map[string]float64 {
		const emptyBoth = "rm -rf plain target; mkdir target; sync -f ."
		shell(b, s.folder, emptyBoth)
		plain := s.plainRsync()
		shell(b, s.folder, emptyBoth)
		s.start()
		ours := seconds(func() { s.run(moverapi.Warm) }) // with the short second pass
		s.sender.stop(os.Interrupt)
		return map[string]float64{"s": ours, "rate/rsync's": plain / ours}
	})
}

func BenchmarkFinalWithOnePercentChanged(b *testing.B) {
	s, size := newSwap(b).start(), *benchBytes/benchFiles
	s.fill(0, benchFiles, 1, size)
	s.plainRsync()
	measure(b, func() map[string]float64 {
		ours := s.final(func() { s.fill(0, benchFiles, 100, size) })
		return map[string]float64{"s": ours, "time/rsync's": ours / s.plainRsync()}
	})
}

func BenchmarkFinalWithFiveTimesTheUnchangedBytes(b *testing.B) {
	small, large, size := newSwap(b).start(), newSwap(b).start(), *benchBytes/benchFiles
	small.fill(0, benchFiles, 1, size/5)
	large.fill(0, benchFiles, 1, size)
	measure(b, func() map[string]float64 {
		final := func(s *swap) float64 { return s.final(func() { s.fill(0, benchFiles, 100, size) }) }
		return map[string]float64{"growth": final(large) / final(small)}
	})
}

func BenchmarkFinalWithTenTimesTheFiles(b *testing.B) {
	few, many := newSwap(b).start(), newSwap(b).start()
	few.fill(0, benchFiles, 1, 100)
	many.fill(0, 10*benchFiles, 1, 100)
	measure(b, func() map[string]float64 {
		short := few.final(func() { few.fill(0, benchFiles, 100, 100) })
		long := many.final(func() { many.fill(0, 10*benchFiles, 100, 100) })
		peak := many.sender.peakMiB(b)
		return map[string]float64{
			"s": long, "growth": long / short,
			"sender-MiB": peak, "receiver-MiB": many.receiver.peakMiB(b), "memory-growth": peak / few.sender.peakMiB(b),
		}
	})
}

// scribble changes one page of 8 KiB in every thousand.
func scribble(b *testing.B, path string, size int) {
	for offset := 0; offset < size-8192; offset += 1000 * 8192 {
		overwrite(b, path, int64(offset), noise(8192))
	}
}

func BenchmarkFinalWithOneLargeHotFile(b *testing.B) {
	s, size := newSwap(b).start(), *benchBytes/2
	s.fill(0, 1, 1, size)
	s.plainRsync()
	measure(b, func() map[string]float64 {
		ours := s.final(func() { scribble(b, s.source+"/0/0", size) })
		return map[string]float64{"s": ours, "time/rsync's": ours / s.plainRsync()}
	})
}

func BenchmarkFinalOfABlockVolume(b *testing.B) {
	size := *benchBytes / 2
	s := newBlockSwap(b, size, size).start()
	measure(b, func() map[string]float64 {
		s.warm()
		scribble(b, s.source, size)
		shell(b, s.folder, "sync -f .")
		ours := seconds(func() { s.run(moverapi.Final) })
		read := seconds(func() { shell(b, s.folder, "dd if=source.img of=/dev/null bs=8M iflag=direct") })
		return map[string]float64{"s": ours, "time/read's": ours / read}
	})
}
