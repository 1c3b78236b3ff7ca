package input

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// kernelEscapes is all that Linux escapes in a mount table.
var kernelEscapes = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)

// mountIsSeenUnderAnyName compares Mounted with comparing paths name by name. A mount that is missed
// would let the sweep end a writer's hold. NUL stands between the mount points, since no path has one.
func mountIsSeenUnderAnyName(t *testing.T, file, points, dir string) bool {
	names := func(file string) []string { return strings.FieldsFunc(file, func(r rune) bool { return r == '/' }) }
	dir = path.Clean("/" + dir)
	var table []byte
	want := false
	for point := range strings.SplitSeq(points, "\x00") {
		point = path.Clean("/" + point[:min(len(point), 4095)])
		table = fmt.Appendf(table, "3 2 8:2 / %s rw master:1 - ext4 /dev/sdb rw\n", kernelEscapes.Replace(point))
		below, asked := names(point), names(dir)
		want = want || len(below) >= len(asked) && slices.Equal(below[:len(asked)], asked)
	}
	rig.OK(t, os.WriteFile(file, table, 0o600))
	same(t, fmt.Sprintf("%q is mounted", dir), string(table), rig.Must(mounts.Read(file))(t).Mounted(dir), want)
	return want
}

func TestMountTable(t *testing.T) {
	file := filepath.Join(t.TempDir(), "mountinfo")
	forAll(t, 1000, 10_000, func(r *rand.Rand) bool {
		pod := "var/lib/kubelet/pods/" + joined(r, 3, append(hostile, `\040`, " - ", "(deleted)")...)
		return mountIsSeenUnderAnyName(t, file, slip(r, pod+pick(r, "/mount", "/mount/sub", "/mount2", ""))+"\x00"+slip(r, pod), pod+"/mount")
	})
}

func FuzzMountTable(f *testing.F) {
	f.Add("/pods/a b/mount\x00/pods/a", "/pods/a b")
	f.Add(`/a\040b/mount2`, `/a\040b/mount`)
	f.Fuzz(func(t *testing.T, points, dir string) {
		mountIsSeenUnderAnyName(t, filepath.Join(t.TempDir(), "mountinfo"), points, dir)
	})
}
