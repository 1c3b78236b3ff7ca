package reference

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// attach gives the volume to one node, as a cloud does with a disk.
func (s *store) attach(ctx context.Context, id, node string) error {
	return s.volumes.with(ctx, id, func(volume disk) error {
		if volume.Attached != "" && volume.Attached != node {
			return status.Errorf(codes.FailedPrecondition, "volume %q is attached to node %q", id, volume.Attached)
		}
		volume.Attached = node
		return s.volumes.update(volume)
	})
}

// detach takes the volume from the node, or from any node if none is named. It needs no help from that node.
func (s *store) detach(ctx context.Context, id, node string) error {
	err := s.volumes.with(ctx, id, func(volume disk) error {
		if volume.Attached == "" || (node != "" && volume.Attached != node) {
			return nil
		}
		folder := s.nodeFolder(volume.Attached)
		unlock, err := lock(ctx, folder) // so that the node mounts nothing meanwhile
		if err != nil {
			return err
		}
		defer unlock()
		if err := s.cutOff(ctx, id, folder); err != nil {
			return err
		}
		volume.Attached = ""
		return s.volumes.update(volume)
	})
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

// cutOff keeps a node that has not unmounted the volume from changing it. A mount or an open file cannot be taken
// from another process, so a copy becomes the volume's data, and the node is left with the deleted original.
func (s *store) cutOff(ctx context.Context, id, nodeFolder string) error {
	left, err := publications(nodeFolder)
	left = slices.DeleteFunc(left, func(p publication) bool { return p.Volume != id })
	if err != nil || len(left) == 0 {
		return err
	}
	data := s.volumes.data(id)
	for _, p := range left {
		if err := breakLink(p.Path, data); err != nil {
			return err
		}
	}
	draft, err := os.MkdirTemp(s.scratch, "cut-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	copied := filepath.Join(draft, dataName)
	if err := copyData(ctx, data, copied); err != nil {
		return err
	}
	return exchange(copied, data)
}

// breakLink points a link to data at nothing, since it would lead to the copy too. It leaves any other path alone.
func breakLink(path, data string) error {
	if target, _ := os.Readlink(path); target != data {
		return nil
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	return os.Symlink(data+".detached", path)
}
