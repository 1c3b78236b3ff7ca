package reference

import (
	"io/fs"
	"os"
	"path/filepath"
)

// linker puts a symbolic link where a mount would be. It needs no privilege, and cannot make a
// volume read-only.
type linker struct{}

func (linker) mount(data string, p publication) error {
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o750); err != nil {
		return err
	}
	// The caller may have made an empty folder there, and a reboot leaves the old link.
	if err := os.Remove(p.Path); ignoreMissing(err) != nil {
		return err
	}
	return os.Symlink(data, p.Path)
}

func (linker) isMounted(path string) (bool, error) {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSymlink, ignoreMissing(err)
}

func (linker) unmount(p publication) error {
	if err := os.Remove(p.Path); err != nil || !p.Staging {
		return ignoreMissing(err)
	}
	return os.Mkdir(p.Path, 0o750)
}

func (linker) resize(publication) error { return nil } // a link leads to the file itself
