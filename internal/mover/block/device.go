//go:build linux

// Package block reads and writes a block volume in chunks.
package block

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	// alignment suits direct I/O on every sector size in use.
	alignment = 4096
	// readers is how many chunks are read at once, so that a disk's latency and the hashing overlap.
	readers = 8
)

// Sum is the SHA-256 of a chunk. The zero value stands for a chunk that is not known.
type Sum [sha256.Size]byte

// Extent is a chunk's place.
type Extent struct{ Offset, Length int64 }

// Chunk is data and its place.
type Chunk struct {
	Offset int64
	Data   []byte
}

// ChunkSize grows with the volume, so that one of up to 4 TiB has no more than 262,144 sums to remember.
func ChunkSize(volume int64) int64 {
	length := int64(256 << 10)
	for volume/length > 1<<18 && length < 16<<20 {
		length *= 2
	}
	return length
}

// Split divides size bytes into chunks.
func Split(size int64) []Extent {
	length := ChunkSize(size)
	extents := make([]Extent, 0, size/length+1)
	for offset := int64(0); offset < size; offset += length {
		extents = append(extents, Extent{offset, min(length, size-offset)})
	}
	return extents
}

// Device is a block device, or a regular file in its place, that is open for reading.
type Device struct {
	file *os.File
	Size int64
}

// Open reads past the page cache, which keeps stale pages when another process writes with O_DIRECT.
func Open(path string) (*Device, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECT, 0)
	if errors.Is(err, unix.EINVAL) { // a file system without direct I/O, where no writer can bypass the cache either
		file, err = os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &Device{file, size}, nil
}

// Close releases the device.
func (d *Device) Close() { _ = d.file.Close() }

// Buffer is memory that direct I/O can read into. The zero value is ready, and grows as needed.
type Buffer struct{ memory []byte }

func (b *Buffer) take(length int64) []byte {
	if int64(len(b.memory)) < length {
		memory := make([]byte, length+alignment)
		b.memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%alignment:]
	}
	return b.memory[:length]
}

func aligned(length int64) int64 { return (length + alignment - 1) / alignment * alignment }

// Read returns the extents' data, which stays valid until buffer is used again, and their sums.
func (d *Device) Read(ctx context.Context, extents []Extent, buffer *Buffer) ([]Chunk, []Sum, error) {
	var total int64
	for _, extent := range extents {
		total += aligned(extent.Length)
	}
	memory := buffer.take(total)
	chunks, sums := make([]Chunk, len(extents)), make([]Sum, len(extents))
	var group errgroup.Group
	group.SetLimit(readers)
	for i, extent := range extents {
		into := memory[:aligned(extent.Length)]
		memory = memory[len(into):]
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := d.readAt(into, extent); err != nil {
				return err
			}
			chunks[i] = Chunk{extent.Offset, into[:extent.Length]}
			sums[i] = sha256.Sum256(chunks[i].Data)
			return nil
		})
	}
	return chunks, sums, group.Wait()
}

func (d *Device) readAt(into []byte, extent Extent) error {
	// At the device's end the read is short, and what ReadAt tries next is of no interest.
	if length, err := d.file.ReadAt(into, extent.Offset); int64(length) < extent.Length {
		return fmt.Errorf("read the device at byte %d: %w", extent.Offset, err)
	}
	return nil
}

// FirstData returns the offset of the first byte that is not zero, or -1 if there is none.
func (d *Device) FirstData(ctx context.Context) (int64, error) {
	const step = 4 << 20
	memory, zeros := new(Buffer).take(step), make([]byte, step)
	for offset := int64(0); offset < d.Size; offset += step {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		length := min(step, d.Size-offset)
		if err := d.readAt(memory, Extent{offset, length}); err != nil {
			return 0, err
		}
		if data := memory[:length]; !bytes.Equal(data, zeros[:length]) {
			return offset + length - int64(len(bytes.TrimLeft(data, "\x00"))), nil
		}
	}
	return -1, nil
}

// Identity is the same for two paths of one machine only if they lead to the same storage.
func (d *Device) Identity() (string, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(d.file.Fd()), &stat); err != nil {
		return "", err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFBLK {
		return fmt.Sprint("device ", stat.Rdev), nil
	}
	return fmt.Sprint("file ", stat.Dev, stat.Ino), nil
}

// WriteMark returns a value that changes when this machine writes to the device. It is empty if the kernel does not tell.
func (d *Device) WriteMark() (string, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(d.file.Fd()), &stat); err != nil {
		return "", err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFBLK {
		return fmt.Sprint(stat.Ctim, stat.Size), nil
	}
	// Writes that still wait in the cache must be counted now, and not when a read pushes them out.
	if err := unix.SyncFileRange(int(d.file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE_AND_WAIT); err != nil {
		return "", err
	}
	const written, discarded = 6, 13 // the fields that count sectors
	text, _ := os.ReadFile(fmt.Sprintf("/sys/dev/block/%d:%d/stat", unix.Major(stat.Rdev), unix.Minor(stat.Rdev)))
	if fields := strings.Fields(string(text)); len(fields) > discarded {
		return fields[written] + " " + fields[discarded], nil
	}
	return "", nil
}
