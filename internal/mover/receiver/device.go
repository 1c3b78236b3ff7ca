//go:build linux

package receiver

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/block"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// device is a target that is a block volume.
type device struct {
	reader *block.Device
	writer *os.File
	buffer block.Buffer
}

func openDevice(path string) (volume, error) {
	step := fmt.Sprintf("open the device as user %d", os.Geteuid())
	writer, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, fail.Writing(step, err)
	}
	reader, err := block.Open(path)
	if err != nil {
		_ = writer.Close()
		return nil, fail.Writing(step, err)
	}
	return &device{reader: reader, writer: writer}, nil
}

func (d *device) describe(target *Target) (err error) {
	// A read-only device can be opened for writing, and fails only at the first write.
	if readOnly, err := unix.IoctlGetUint32(int(d.writer.Fd()), unix.BLKROGET); err == nil && readOnly != 0 {
		return fail.With(moverapi.Unownable, "the target device is read-only")
	}
	target.IsBlock, target.Size = true, d.reader.Size
	target.Identity, err = d.reader.Identity()
	return err
}

func (d *device) close() {
	d.reader.Close()
	_ = d.writer.Close()
}

func (d *device) answer(ctx context.Context, r request) (answer reply, err error) {
	switch r.Operation {
	case checkEmpty:
		err = d.checkEmpty(ctx)
	case sumChunks:
		_, answer.ChunkSums, err = d.reader.Read(ctx, r.Extents, &d.buffer)
	case writeChunks:
		err = d.write(r.Chunks)
	case flush:
		if err = d.writer.Sync(); err != nil {
			err = fail.Writing("flush the device", err)
		}
	default:
		err = errors.New("the target is a block volume, and the request is not for one")
	}
	return answer, err
}

func (d *device) checkEmpty(ctx context.Context) error {
	offset, err := d.reader.FirstData(ctx)
	if err == nil && offset >= 0 {
		return fail.With(moverapi.NotEmpty, "the target device has data at byte %d", offset)
	}
	return err
}

func (d *device) write(chunks []block.Chunk) error {
	for _, chunk := range chunks {
		if _, err := d.writer.WriteAt(chunk.Data, chunk.Offset); err != nil {
			return fail.Writing(fmt.Sprintf("write at byte %d", chunk.Offset), err)
		}
	}
	// Waiting for the batch before and starting on this one keeps the flush short, and so the wait for an exit.
	// An error that is reported here is not reported by the flush again.
	if err := unix.SyncFileRange(int(d.writer.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE|unix.SYNC_FILE_RANGE_WRITE); err != nil {
		return fail.Writing("write to the device", err)
	}
	return nil
}
