package reference

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/klog/v2"
)

// publication is one volume at one path of a node. It is stored before the mount is made and
// outlives a reboot, so only the mounter can say whether the mount is there.
type publication struct {
	Volume   string `json:"volume"`
	Path     string `json:"path"`
	Block    bool   `json:"block,omitempty"`
	Staging  bool   `json:"staging,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	Alone    bool   `json:"alone,omitempty"` // no other target on the node may have the volume
}

// needsMount is false for a staged block volume, as with real drivers: there is no filesystem to mount.
func (p publication) needsMount() bool { return !p.Block || !p.Staging }

// mounter makes a volume's data appear at a path.
type mounter interface {
	mount(data string, p publication) error
	isMounted(path string) (bool, error)
	// unmount succeeds if nothing is mounted. It removes a target, and leaves a staging folder.
	unmount(p publication) error
	// resize lets a mounted block volume's users see its present size.
	resize(p publication) error
}

// mounts keeps one node's publications. Changes take turns by a lock on the node's folder.
type mounts struct {
	folder  string
	config  Config
	store   *store
	mounter mounter
}

func openMounts(ctx context.Context, store *store, config Config) (*mounts, error) {
	m := &mounts{folder: store.nodeFolder(config.NodeID), config: config, store: store}
	if err := os.MkdirAll(m.folder, 0o755); err != nil {
		return nil, fmt.Errorf("register node %q: %w", config.NodeID, err)
	}
	unlock, err := lock(ctx, m.folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if config.MountTable != "" {
		m.mounter, err = openMountTable(config.MountTable)
		return m, err
	}
	if m.mounter, err = newBinder(m.folder); err != nil {
		klog.InfoS("Publishing volumes as links, since this process cannot mount", "reason", err)
		m.mounter = linker{}
	}
	return m, nil
}

func (m *mounts) file(path string) string {
	return filepath.Join(m.folder, hash(filepath.Clean(path))+".json")
}

// dataFor returns the data to mount, if this node can use the volume so. Call it under the lock, which a detach takes too.
func (m *mounts) dataFor(want publication) (string, error) {
	volume, err := m.store.volumes.get(want.Volume)
	switch {
	case err != nil:
		return "", err
	case volume.Block != want.Block:
		return "", status.Errorf(codes.InvalidArgument, "volume %q has another access type", want.Volume)
	case m.config.Fence && !volume.Inline && volume.Attached != m.config.NodeID:
		return "", status.Errorf(codes.FailedPrecondition, "volume %q is not attached to this node", want.Volume)
	}
	data := m.store.dataOf(m.store.volumes, volume)
	if volume.SubDir != "" && !isFolder(data) {
		return "", status.Errorf(codes.NotFound, "folder %q of volume %q was deleted", volume.SubDir, want.Volume)
	}
	return data, volume.checkRestored()
}

func (m *mounts) add(ctx context.Context, want publication) error {
	unlock, err := lock(ctx, m.folder)
	if err != nil {
		return err
	}
	defer unlock()
	data, err := m.dataFor(want)
	if err != nil {
		return err
	}

	switch have, mounted, err := m.at(want.Path); {
	case err != nil:
		return err
	case mounted && have.Volume == want.Volume && have.ReadOnly == want.ReadOnly:
		return nil
	case mounted:
		return status.Errorf(codes.AlreadyExists, "%q has volume %q, with readonly %t", want.Path, have.Volume, have.ReadOnly)
	}
	if want.Alone {
		targets, err := m.targets(want.Volume)
		if err != nil {
			return err
		}
		if len(targets) > 0 {
			return status.Errorf(codes.FailedPrecondition, "volume %q has its single writer at %q", want.Volume, targets[0].Path)
		}
	}
	if err := writeJSON(m.file(want.Path), want); err != nil || !want.needsMount() {
		return err
	}
	if err := m.mounter.mount(data, want); err != nil {
		return fmt.Errorf("mount volume %q at %q: %w", want.Volume, want.Path, err)
	}
	return nil
}

// remove leaves alone a path that has no volume, or another one.
func (m *mounts) remove(ctx context.Context, volume, path string) error {
	unlock, err := lock(ctx, m.folder)
	if err != nil {
		return err
	}
	defer unlock()
	have, err := readJSON[publication](m.file(path))
	if err != nil || have.Volume != volume {
		return ignoreMissing(err)
	}
	if have.needsMount() {
		if err := m.mounter.unmount(have); err != nil {
			return fmt.Errorf("unmount volume %q at %q: %w", volume, path, err)
		}
	}
	return os.Remove(m.file(path))
}

func (m *mounts) resize(ctx context.Context, volume string) error {
	unlock, err := lock(ctx, m.folder)
	if err != nil {
		return err
	}
	defer unlock()
	targets, err := m.targets(volume)
	for _, target := range targets {
		err = errors.Join(err, m.mounter.resize(target))
	}
	return err
}

// check returns NotFound unless the volume is staged or published at path.
func (m *mounts) check(volume, path string) error {
	have, mounted, err := m.at(path)
	if err == nil && (have.Volume != volume || (have.needsMount() && !mounted)) {
		return status.Errorf(codes.NotFound, "volume %q is not at %q", volume, path)
	}
	return err
}

// at returns what was last published at path, and whether it is still mounted.
func (m *mounts) at(path string) (have publication, mounted bool, err error) {
	have, err = readJSON[publication](m.file(path))
	if err != nil {
		return have, false, ignoreMissing(err)
	}
	mounted, err = m.mounter.isMounted(have.Path)
	return have, mounted, err
}

// targets returns where the volume is published and still mounted. Call it under the lock.
func (m *mounts) targets(volume string) ([]publication, error) {
	all, err := publications(m.folder)
	if err != nil {
		return nil, err
	}
	var targets []publication
	for _, have := range all {
		if have.Volume != volume || have.Staging {
			continue
		}
		if mounted, err := m.mounter.isMounted(have.Path); err != nil {
			return nil, err
		} else if mounted {
			targets = append(targets, have)
		}
	}
	return targets, nil
}

// publications returns all that a node has stored, mounted or not. Call it under the node's lock.
func publications(nodeFolder string) ([]publication, error) {
	entries, err := os.ReadDir(nodeFolder)
	if err != nil {
		return nil, err
	}
	var all []publication
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		have, err := readJSON[publication](filepath.Join(nodeFolder, entry.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, have)
	}
	return all, nil
}
