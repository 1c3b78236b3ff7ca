package fakenode

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// mount is a running pod's volumes.
type mount struct {
	node string
	// volumes has the ID behind each claim.
	volumes map[string]string
	// exclusive lists the IDs that are for one node at a time.
	exclusive []string
	// readOnly lists the IDs that the pod cannot write to.
	readOnly []string
	// mover is set for a swap's own pod, which acknowledges no writes.
	mover *mover
}

func (b *backend) mounted(pod types.UID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.mounts[pod] != nil
}

func (b *backend) mount(pod types.UID, m *mount) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range m.volumes {
		if b.volumes[id] == nil {
			return fmt.Errorf("rpc error: code = NotFound desc = no volume %q", id)
		}
	}
	for _, id := range m.exclusive {
		for _, other := range b.mounts {
			for _, mounted := range other.volumes {
				if mounted == id && other.node != m.node && !slices.Contains(other.readOnly, id) {
					b.harms = append(b.harms, fmt.Sprintf("volume %q was mounted on both %q and %q", id, other.node, m.node))
				}
			}
		}
	}
	for claim, id := range m.volumes {
		if m.mover == nil && b.volumes[id].Unfinished {
			b.harms = append(b.harms, fmt.Sprintf("a pod started on volume %q of claim %q, which is an unfinished copy", id, claim))
		}
	}
	b.mounts[pod] = m
	return nil
}

// write appends to each of pod's volumes, and tells whether the pod is healthy.
func (b *backend) write(pod types.UID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.acknowledge(pod, true)
}

// unmount lets pod write once more, as a program does that shuts down cleanly.
func (b *backend) unmount(pod types.UID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.acknowledge(pod, b.held[Unstaging] == 0)
	if m := b.mounts[pod]; m != nil && m.mover != nil {
		m.mover.stop()
	}
	delete(b.mounts, pod)
}

// acknowledge is write for a caller that holds mu. Without flush, the write stays in the node's memory.
func (b *backend) acknowledge(pod types.UID, flush bool) bool {
	m := b.mounts[pod]
	if m == nil {
		return false
	}
	if m.mover != nil {
		return true
	}
	for _, id := range m.volumes {
		if b.volumes[id] == nil || b.volumes[id].Corrupt {
			return false
		}
	}
	for claim, id := range m.volumes {
		if slices.Contains(m.readOnly, id) {
			continue
		}
		write := Write{Claim: claim, Pod: pod, Number: len(b.acknowledged[claim]) + 1}
		b.unflushed[id] = append(b.unflushed[id], write)
		b.acknowledged[claim] = append(b.acknowledged[claim], write)
		if flush {
			b.flush(id)
		}
	}
	return true
}

// flush stores the writes that wait for a volume. The caller holds mu.
func (b *backend) flush(id string) {
	for _, disk := range b.sharing(id) {
		disk.Writes = append(disk.Writes, b.unflushed[id]...)
	}
	delete(b.unflushed, id)
}
