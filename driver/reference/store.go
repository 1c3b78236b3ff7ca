package reference

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var errNotFound = errors.New("does not exist")

const (
	dataName = "data"
	infoName = "info.json"
)

// disk describes a volume or a snapshot.
type disk struct {
	ID      string    `json:"-"`
	Name    string    `json:"name"`
	Bytes   int64     `json:"bytes"`
	Block   bool      `json:"block,omitempty"`
	Inline  bool      `json:"inline,omitempty"`
	Zones   []string  `json:"zones,omitempty"`
	Source  source    `json:"source,omitzero"`
	Created time.Time `json:"created"`

	SubDir        string    `json:"subDir,omitempty"`   // the shared folder that has the volume's data
	Attached      string    `json:"attached,omitempty"` // the node's ID, with Config.Fence
	LastSnapshot  time.Time `json:"lastSnapshot,omitzero"`
	RestoreEnds   time.Time `json:"restoreEnds,omitzero"`
	RestoreFailed bool      `json:"restoreFailed,omitempty"`
}

// source names, by ID, what a disk's data was copied from.
type source struct {
	Snapshot string `json:"snapshot,omitempty"`
	Volume   string `json:"volume,omitempty"`
}

// store is the root folder.
type store struct {
	volumes, snapshots shelf
	nodes, scratch     string
	shared             string
}

func openStore(root string) (*store, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	s := &store{nodes: filepath.Join(root, "nodes"), scratch: filepath.Join(root, "scratch")}
	s.shared = filepath.Join(root, "shared")
	s.volumes = shelf{kind: "volume", folder: filepath.Join(root, "volumes"), scratch: s.scratch}
	s.snapshots = shelf{kind: "snapshot", folder: filepath.Join(root, "snapshots"), scratch: s.scratch}
	for _, folder := range []string{s.volumes.folder, s.snapshots.folder, s.nodes, s.scratch} {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *store) nodeFolder(nodeID string) string { return filepath.Join(s.nodes, hash(nodeID)) }

// shelf keeps the disks of one kind, a folder each. A folder comes and goes by one rename, so
// reading needs no lock, and no call ever holds the locks of two disks.
type shelf struct{ kind, folder, scratch string }

// isFolderName keeps a caller's ID from reaching outside the shelf.
func isFolderName(id string) bool {
	return id != "" && id != "." && id != ".." && len(id) <= 255 && !strings.ContainsAny(id, "/\x00")
}

func (s shelf) data(id string) string { return filepath.Join(s.folder, id, dataName) }

func (s shelf) notFound(id string) error { return fmt.Errorf("%s %q %w", s.kind, id, errNotFound) }

func (s shelf) get(id string) (disk, error) {
	if !isFolderName(id) {
		return disk{}, s.notFound(id)
	}
	// The data is looked at before and after, so that a disk that is just coming or going is
	// not taken for one made by hand, which has data and no description.
	data, err := os.Stat(s.data(id))
	var d disk
	if err == nil {
		d, err = readJSON[disk](filepath.Join(s.folder, id, infoName))
		if errors.Is(err, fs.ErrNotExist) {
			d = disk{Block: !data.IsDir(), Created: data.ModTime()}
			if d.Block {
				d.Bytes = data.Size()
			}
			_, err = os.Stat(s.data(id))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return disk{}, s.notFound(id)
	}
	d.ID = id
	return d, err
}

// list returns the disks in the order of their IDs.
func (s shelf) list() ([]disk, error) {
	entries, err := os.ReadDir(s.folder)
	if err != nil {
		return nil, err
	}
	var disks []disk
	for _, entry := range entries {
		switch d, err := s.get(entry.Name()); {
		case err == nil:
			disks = append(disks, d)
		case !errors.Is(err, errNotFound):
			return nil, err
		}
	}
	return disks, nil
}

// add stores d with the data that fill makes. If the ID is taken meanwhile, the first disk stays.
func (s shelf) add(d disk, fill func(data string) error) error {
	if !isFolderName(d.ID) {
		return s.notFound(d.ID)
	}
	draft, err := os.MkdirTemp(s.scratch, "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := fill(filepath.Join(draft, dataName)); err != nil {
		return fmt.Errorf("fill %s %q: %w", s.kind, d.Name, err)
	}
	d.Created = time.Now()
	if err := errors.Join(writeJSON(filepath.Join(draft, infoName), d), os.Chmod(draft, 0o755)); err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(s.folder, d.ID)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// with calls use while no one else can change or remove the disk.
func (s shelf) with(ctx context.Context, id string, use func(disk) error) error {
	if !isFolderName(id) {
		return s.notFound(id)
	}
	unlock, err := lock(ctx, filepath.Join(s.folder, id))
	if errors.Is(err, fs.ErrNotExist) {
		return s.notFound(id)
	} else if err != nil {
		return err
	}
	defer unlock()
	d, err := s.get(id)
	if err != nil {
		return err
	}
	return use(d)
}

// update replaces a description. Call it inside with.
func (s shelf) update(d disk) error { return writeJSON(filepath.Join(s.folder, d.ID, infoName), d) }

// remove succeeds if the disk is already gone.
func (s shelf) remove(ctx context.Context, id string) error {
	err := s.with(ctx, id, func(disk) error {
		bin, err := os.MkdirTemp(s.scratch, "old-")
		if err != nil {
			return err
		}
		return errors.Join(os.Rename(filepath.Join(s.folder, id), filepath.Join(bin, id)), os.RemoveAll(bin))
	})
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}
