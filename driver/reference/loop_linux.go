package reference

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// loops gives each target of a block volume a loop device of its own. A link in the node's folder
// remembers the device, and the device carries that link's hash as its name, since after a
// reboot the same number may be another's.
type loops struct{ folder string }

func (l loops) link(p publication) string { return filepath.Join(l.folder, hash(p.Path)+".loop") }

// attach returns the path of a new device over the file data.
func (l loops) attach(data string, p publication) (string, error) {
	if err := l.detach(p); err != nil {
		return "", err
	}
	control, err := os.OpenFile("/dev/loop-control", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer control.Close()
	access := os.O_RDWR
	if p.ReadOnly {
		access = os.O_RDONLY // the kernel then makes the device read-only
	}
	backing, err := os.OpenFile(data, access, 0)
	if err != nil {
		return "", err
	}
	defer backing.Close()
	config := unix.LoopConfig{Fd: uint32(backing.Fd())}
	copy(config.Info.File_name[:], hash(l.link(p)))

	// EBUSY says that another process took the free device first.
	for range 100 {
		var number int
		if number, err = unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE); err != nil {
			break
		}
		device := fmt.Sprintf("/dev/loop%d", number)
		if err = errors.Join(ignoreMissing(os.Remove(l.link(p))), os.Symlink(device, l.link(p))); err != nil {
			break
		}
		err = useDevice(device, func(fd int) error { return unix.IoctlLoopConfigure(fd, &config) })
		if err == nil {
			return device, nil
		} else if !errors.Is(err, unix.EBUSY) {
			break
		}
	}
	return "", fmt.Errorf("attach a loop device: %w", err)
}

func (l loops) detach(p publication) error {
	if err := l.ioctl(p, unix.LOOP_CLR_FD); err != nil {
		return fmt.Errorf("detach loop device: %w", err)
	}
	return ignoreMissing(os.Remove(l.link(p)))
}

func (l loops) resize(p publication) error {
	if err := l.ioctl(p, unix.LOOP_SET_CAPACITY); err != nil {
		return fmt.Errorf("resize loop device: %w", err)
	}
	return nil
}

// ioctl does nothing if the target has no device any more.
func (l loops) ioctl(p publication, request uint) error {
	device, err := os.Readlink(l.link(p))
	if err == nil {
		err = useDevice(device, func(fd int) error {
			info, err := unix.IoctlLoopGetStatus64(fd)
			if err != nil || unix.ByteSliceToString(info.File_name[:]) != hash(l.link(p)) {
				return err
			}
			return unix.IoctlSetInt(fd, request, 0)
		})
	}
	if errors.Is(err, unix.ENXIO) {
		return nil
	}
	return ignoreMissing(err)
}

func useDevice(device string, use func(fd int) error) error {
	file, err := os.OpenFile(device, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if err := makeDeviceFile(device); err != nil {
			return err
		}
		file, err = os.OpenFile(device, os.O_RDWR, 0)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return use(int(file.Fd()))
}

// makeDeviceFile is for a container, whose /dev lacks the devices made since it started.
func makeDeviceFile(device string) error {
	numbers, err := os.ReadFile(filepath.Join("/sys/block", filepath.Base(device), "dev"))
	if err != nil {
		return err
	}
	var major, minor uint32
	if _, err := fmt.Sscanf(string(numbers), "%d:%d", &major, &minor); err != nil {
		return fmt.Errorf("read the number of %s: %w", device, err)
	}
	if err := unix.Mknod(device, unix.S_IFBLK|0o660, int(unix.Mkdev(major, minor))); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("make %s: %w", device, err)
	}
	return nil
}
