package reference

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// binder makes bind mounts: of a volume's folder, or of a loop device over its file.
type binder struct{ loops loops }

// newBinder tries a mount, since being root is not enough in a container.
func newBinder(nodeFolder string) (mounter, error) {
	trial := filepath.Join(nodeFolder, "trial")
	if err := os.MkdirAll(trial, 0o755); err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(trial) }()
	if err := bind(trial, trial, false); err != nil {
		return nil, err
	}
	return binder{loops{folder: nodeFolder}}, unix.Unmount(trial, unix.MNT_DETACH)
}

func (b binder) mount(data string, p publication) error {
	if !p.Block {
		if err := os.MkdirAll(p.Path, 0o750); err != nil {
			return err
		}
		return bind(data, p.Path, p.ReadOnly)
	}
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o750); err != nil {
		return err
	}
	target, err := os.OpenFile(p.Path, os.O_CREATE, 0o640)
	if err != nil {
		return err
	}
	_ = target.Close()
	device, err := b.loops.attach(data, p)
	if err != nil {
		return err
	}
	if err := bind(device, p.Path, false); err != nil {
		return errors.Join(err, b.loops.detach(p))
	}
	return nil
}

func bind(from, to string, readOnly bool) error {
	if err := unix.Mount(from, to, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("bind: %w", err)
	}
	if !readOnly {
		return nil
	}
	// A remount does not propagate, but kubelet makes a container's own mount read-only too.
	if err := unix.Mount("", to, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""); err != nil {
		return errors.Join(fmt.Errorf("make read-only: %w", err), unix.Unmount(to, 0))
	}
	return nil
}

func (binder) isMounted(path string) (bool, error) {
	mounted, err := mountinfo.Mounted(path)
	return mounted, ignoreMissing(err)
}

func (b binder) unmount(p publication) error {
	// EINVAL says that the path is no mount point.
	if err := unix.Unmount(p.Path, unix.UMOUNT_NOFOLLOW); ignoreMissing(err) != nil && !errors.Is(err, unix.EINVAL) {
		return err
	}
	if p.Block {
		if err := b.loops.detach(p); err != nil {
			return err
		}
	}
	if p.Staging {
		return nil
	}
	return ignoreMissing(os.Remove(p.Path))
}

func (b binder) resize(p publication) error {
	if !p.Block {
		return nil
	}
	return b.loops.resize(p)
}
