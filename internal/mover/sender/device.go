//go:build linux

package sender

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/block"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/receiver"
)

// batchBytes is how much of a device is read, compared and sent in one step.
const batchBytes = 8 << 20

// device is a source that is a block volume.
type device struct {
	path string
	// held has the sum of each chunk that the target is known to hold on its disk.
	held map[block.Extent]block.Sum
}

func (d *device) forget() { d.held = nil }

// finalPass is as long as a warm one, since either reads the whole source.
func (*device) finalPass(warm time.Duration) time.Duration { return warm }

func (d *device) check(ctx context.Context, p pass) error {
	source, err := d.open(p)
	if err != nil {
		return err
	}
	defer source.Close()
	extents := block.Split(source.Size)
	_, _, err = source.Read(ctx, extents[:min(1, len(extents))], new(block.Buffer))
	return err
}

func (d *device) warm(ctx context.Context, p pass) error {
	source, err := d.open(p)
	if err != nil {
		return err
	}
	defer source.Close()
	written, err := d.copy(ctx, p, source)
	if err == nil {
		d.note(written)
	}
	return err
}

func (d *device) final(ctx context.Context, p pass) error {
	source, err := d.open(p)
	if err != nil {
		return err
	}
	defer source.Close()
	before, err := source.WriteMark()
	if err != nil {
		return err
	}
	written, err := d.copy(ctx, p, source)
	if err != nil {
		return err
	}
	if p.verifyAll {
		d.note(written)
		written = written[:0]
		for _, extent := range block.Split(source.Size) {
			written = append(written, chunkSum{extent, d.held[extent]})
		}
		d.forget()
	}
	if err := verifyChunks(p, written); err != nil {
		return err
	}
	after, err := source.WriteMark()
	if err == nil && after != before {
		return fail.With(moverapi.Differs, "the source device was written to during the final pass")
	}
	return err
}

func (d *device) open(p pass) (*block.Device, error) {
	if !p.IsBlock {
		return nil, errors.New("the source is a block volume, and the target is a folder")
	}
	source, err := block.Open(d.path)
	if err != nil {
		return nil, fail.Reading(d.path, err)
	}
	p.meter.found(1, source.Size)
	identity, err := source.Identity()
	switch {
	case err != nil:
	case identity == p.Identity && p.Machine == receiver.Machine():
		err = errors.New("the source and the target are the same device")
	case source.Size > p.Size:
		err = fail.With(moverapi.NoRoom, "the source device has %s, and the target has %s", fail.Size(source.Size), fail.Size(p.Size))
	default:
		return source, nil
	}
	source.Close()
	return nil, err
}

type chunkSum struct {
	block.Extent
	sum block.Sum
}

func (d *device) note(chunks []chunkSum) {
	for _, chunk := range chunks {
		d.held[chunk.Extent] = chunk.sum
	}
}

// copy sends the chunks that differ and flushes them. It returns them, and leaves them out of held.
func (d *device) copy(ctx context.Context, p pass, source *block.Device) (written []chunkSum, err error) {
	if d.held == nil {
		d.held = map[block.Extent]block.Sum{}
	}
	var buffers [2]block.Buffer
	var differing []block.Chunk // of the batch before, which is sent while the next is read
	extents := block.Split(source.Size)
	for batch := range slices.Chunk(extents, max(1, int(batchBytes/block.ChunkSize(source.Size)))) {
		// The limit is there to spare the source's disk, so it counts what is read, and not only what is sent.
		if err := p.pace(ctx, len(batch)*int(batch[0].Length)); err != nil {
			return nil, err
		}
		buffers[0], buffers[1] = buffers[1], buffers[0]
		var chunks []block.Chunk
		var sums []block.Sum
		err := together(p,
			func() (err error) { chunks, sums, err = source.Read(ctx, batch, &buffers[0]); return err },
			func() error {
				if err := sendChunks(p, differing); err != nil {
					return err
				}
				return d.learn(p, batch)
			})
		if err != nil {
			return nil, err
		}
		differing = nil
		for i, extent := range batch {
			if d.held[extent] != sums[i] {
				delete(d.held, extent)
				differing, written = append(differing, chunks[i]), append(written, chunkSum{extent, sums[i]})
			}
		}
	}
	if err := sendChunks(p, differing); err != nil {
		return nil, err
	}
	p.meter.addFiles(1)
	return written, p.Flush()
}

// learn asks the target for the sums that are not known.
func (d *device) learn(p pass, batch []block.Extent) error {
	unknown := slices.DeleteFunc(slices.Clone(batch), func(e block.Extent) bool { return d.held[e] != block.Sum{} })
	if len(unknown) == 0 {
		return nil
	}
	sums, err := p.SumChunks(unknown)
	for i, sum := range sums {
		if err == nil {
			d.held[unknown[i]] = sum
		}
	}
	return err
}

func sendChunks(p pass, chunks []block.Chunk) error {
	for _, chunk := range chunks {
		p.meter.bytes.Add(int64(len(chunk.Data)))
	}
	if len(chunks) == 0 {
		return nil
	}
	return p.WriteChunks(chunks)
}

// verifyChunks has the receiver read the chunks back from its disk.
func verifyChunks(p pass, chunks []chunkSum) error {
	if len(chunks) == 0 {
		return nil
	}
	for batch := range slices.Chunk(chunks, max(1, int(batchBytes/chunks[0].Length))) {
		extents := make([]block.Extent, len(batch))
		for i, chunk := range batch {
			extents[i] = chunk.Extent
		}
		sums, err := p.SumChunks(extents)
		if err != nil {
			return err
		}
		for i, chunk := range batch {
			if sums[i] != chunk.sum {
				return fail.With(moverapi.Differs, "the %d bytes from byte %d differ on the target", chunk.Length, chunk.Offset)
			}
		}
	}
	return nil
}
