package spawn

import (
	"os"
	"path/filepath"
)

// A socket's path may have about 100 bytes, which must hold TMPDIR, the folder and a file name.
const longestTempDir = 48

// SocketFolder makes a temporary folder that leaves room for socket names of 24 bytes, however
// long TMPDIR is. The caller removes it.
func SocketFolder() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil || len(parent) > longestTempDir {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "csi-ordinal-")
}
