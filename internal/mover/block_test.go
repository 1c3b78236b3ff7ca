//go:build linux

package mover_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

const chunk = 256 << 10

// newBlockSwap has a source of random bytes and a target of zeros, both regular files.
func newBlockSwap(t testing.TB, sourceSize, targetSize int) *swap {
	s := newSwap(t)
	s.source, s.target = s.folder+"/source.img", s.folder+"/target.img"
	ok(t, os.WriteFile(s.source, noise(sourceSize), 0o644))
	ok(t, os.WriteFile(s.target, nil, 0o644))
	ok(t, os.Truncate(s.target, int64(targetSize)))
	return s
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

func overwrite(t testing.TB, path string, offset int64, data []byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	ok(t, err)
	defer file.Close()
	_, err = file.WriteAt(data, offset)
	ok(t, err)
}

func wantSameBytes(t testing.TB, source, target string) {
	t.Helper()
	want, err := os.ReadFile(source)
	ok(t, err)
	got, err := os.ReadFile(target)
	ok(t, err)
	if !bytes.HasPrefix(got, want) {
		t.Fatal("the target does not start with the source's bytes")
	}
}

func TestBlockFinalSendsOnlyTheChunksThatDiffer(t *testing.T) {
	t.Parallel()
	const size = 9<<20 + 512
	s := newBlockSwap(t, size, 10<<20)
	overwrite(t, s.source, 0, make([]byte, chunk))
	check := s.start().job(moverapi.Check)
	check.Empty = []string{"data"}
	s.succeed(check)
	if got := s.warm(); got.TotalFiles != 1 || got.TotalBytes != size || got.Pass == 1 && got.Bytes != size-chunk {
		t.Errorf("progress = %+v, want one file of %d bytes, all sent but the chunk of zeros", got, size)
	}
	overwrite(t, s.source, 5<<20, make([]byte, chunk))
	overwrite(t, s.source, size-4, []byte("tail"))
	if got := s.run(moverapi.Final).Bytes; got != chunk+512 {
		t.Errorf("Final sent %d bytes, want %d", got, chunk+512)
	}
	wantSameBytes(t, s.source, s.target)
}

func TestBlockRefusals(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, 8192, 4096).start()
	s.refuse(s.job(moverapi.Check), moverapi.NoRoom, "the source device has 8.000 KiB, and the target has 4.000 KiB")
	s.refuse(s.job(moverapi.Final), moverapi.NoRoom, "8.000 KiB")

	overwrite(t, s.target, 5_000_000, []byte{0xff})
	check := s.job(moverapi.Check)
	check.Empty = []string{"data"}
	s.refuse(check, moverapi.NotEmpty, "at byte 5000000")

	s.receiver = s.spawn("--target=data=" + s.folder + "/target")
	s.refuse(s.job(moverapi.Final), moverapi.Broken, "the target is a folder")
	s.receiver = s.spawn("--target=data=" + s.source)
	s.refuse(s.job(moverapi.Final), moverapi.Broken, "the same device")
}

func TestBlockDamageOnTheTargetIsFoundByVerifyAllAndThenRepaired(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, 4*chunk, 4*chunk).start()
	s.warm()
	overwrite(t, s.target, chunk+1, []byte("damage"))
	final := s.job(moverapi.Final)
	final.VerifyAll = true
	s.refuse(final, moverapi.Differs, "from byte 262144")
	s.run(moverapi.Final)
	wantSameBytes(t, s.source, s.target)
}

func TestBlockSenderTrustsNothingOfANewReceiver(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, 4*chunk, 4*chunk).start()
	s.warm()
	s.receiver.stop(os.Kill)
	overwrite(t, s.target, chunk+1, []byte("lost in a crash"))
	s.receiver = s.spawnAt(s.receiver.address, "--target=data="+s.target)
	s.run(moverapi.Final)
	wantSameBytes(t, s.source, s.target)
}

func TestBlockSenderDoesNotReadStalePages(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, 4*chunk+512, 5*chunk)
	disk, copied := s.source, s.target
	s.source, s.target = attach(t, disk), attach(t, copied)
	held, err := os.Open(s.source) // the cache of a device is dropped when its last user leaves
	ok(t, err)
	defer held.Close()
	s.start().warm()
	wantSameBytes(t, s.source, disk)
	overwrite(t, disk, chunk, []byte("written below the device's cache"))
	s.run(moverapi.Final)
	wantSameBytes(t, disk, copied)
}

func TestBlockFinalFailsIfTheSourceIsWrittenToWhileItRuns(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, 4*chunk, 4*chunk)
	s.source = attach(t, s.source)
	s.start()
	job := s.job(moverapi.Final)
	eventually(t, "a write during a final pass", func() bool {
		status := s.until(job, func(status moverapi.Status) bool {
			overwrite(t, s.source, 0, noise(4096))
			return status.State != moverapi.Working
		})
		job.Round++
		return status.State == moverapi.Failed && status.Failure.Cause == moverapi.Differs
	})
}

func TestBlockDevicesThatTheUserMayNotOpenAreRefused(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, chunk, chunk).asApplication().start()
	s.refuse(s.job(moverapi.Check), moverapi.Unownable, "open the device as user 1000")
	shell(t, s.folder, "chown 1000 target.img; chmod 600 source.img")
	s.refuse(s.job(moverapi.Check), moverapi.Unreadable, "permission denied")
}

func TestBlockWarmKeepsToItsLimit(t *testing.T) {
	t.Parallel()
	s := newBlockSwap(t, chunk, chunk).start()
	job := s.job(moverapi.Warm)
	job.BytesPerSecond = 2 * chunk
	// The limit allows a tenth of a second's bytes at once.
	if got := s.succeed(job).BytesPerSecond; got > job.BytesPerSecond*3/2 {
		t.Errorf("the rate was %d, with a limit of %d", got, job.BytesPerSecond)
	}
}
