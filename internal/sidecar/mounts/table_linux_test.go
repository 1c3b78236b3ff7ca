package mounts_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestMountThatOneReadSkipsIsFound(t *testing.T) {
	const root, skipped = "1 0 8:1 / / rw - ext4 /dev/root rw\n", "2 1 8:2 / /data rw - ext4 /dev/data rw\n"
	// A pipe gives the first read its lines, and is a file with one more by the time that read ends.
	file := filepath.Join(t.TempDir(), "mountinfo")
	rig.OK(t, syscall.Mkfifo(file, 0o600))
	read := make(chan mounts.Table, 1)
	go func() {
		table, err := mounts.Read(file)
		if err != nil {
			t.Error(err)
		}
		read <- table
	}()
	pipe := rig.Must(os.OpenFile(file, os.O_WRONLY, 0))(t)
	rig.Must(pipe.WriteString(root))(t)
	rig.OK(t, rig.Replace(file, []byte(root+skipped)))
	rig.OK(t, pipe.Close())
	rig.OK(t, rig.Is("whether /data is mounted", (<-read).Mounted("/data"), true))
}
