package mounts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const devices = "/plugins/kubernetes.io/csi/volumeDevices"

func TestPathNamesItsPV(t *testing.T) {
	for path, want := range map[string]string{
		"/pods/uid/volumes/kubernetes.io~csi/pv-1/mount":     "pv-1",
		devices + "/publish/pv-1/uid":                        "pv-1",
		devices + "/staging/pv-1":                            "pv-1",
		devices + "/publish/staging/uid":                     "staging",
		devices + "/pv-1/dev/uid":                            "",
		"/plugins/kubernetes.io/csi/driver/hash/globalmount": "",
	} {
		if got := mounts.PVName("/var/lib/kubelet" + path); got != want {
			t.Errorf("PVName(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestBlockMountsAreFoundAtThePathsThatKubeletSends(t *testing.T) {
	root := t.TempDir()
	for pv, data := range map[string]string{
		"ours":   `{"driverName":"ours.example","volumeHandle":"vol-1","specVolID":"ours"}`,
		"theirs": `{"driverName":"theirs.example","volumeHandle":"vol-2"}`,
		"torn":   `{"driverName":"ours.example","volumeH`,
	} {
		dir := filepath.Join(root, devices, pv, "data")
		rig.OK(t, os.MkdirAll(dir, 0o700))
		rig.OK(t, os.WriteFile(filepath.Join(dir, "vol_data.json"), []byte(data), 0o600))
	}
	published := func(pod string) mounts.Mount {
		return mounts.Mount{VolumeID: "vol-1", Path: root + devices + "/publish/ours/" + pod}
	}
	staged := mounts.Mount{VolumeID: "vol-1", Path: root + devices + "/staging/ours", Staging: true}
	for name, c := range map[string]struct {
		points []string
		want   []mounts.Mount
	}{
		"a target for each pod":         {[]string{"publish/ours/a", "publish/ours/b"}, []mounts.Mount{published("a"), published("b")}},
		"a target mounted twice":        {[]string{"publish/ours/a", "publish/ours/a"}, []mounts.Mount{published("a")}},
		"staged at the path":            {[]string{"staging/ours"}, []mounts.Mount{staged}},
		"staged at a file below it":     {[]string{"staging/ours/vol-1"}, []mounts.Mount{staged}},
		"kubelet's own map of a device": {[]string{"ours/dev/a"}, nil},
		"another driver's":              {[]string{"publish/theirs/a", "staging/theirs"}, nil},
		"with a torn or no vol_data":    {[]string{"publish/torn/a", "publish/unknown/a"}, nil},
	} {
		var text []byte
		for i, point := range c.points {
			text = fmt.Appendf(text, "%d 1 0:5 /loop0 %s%s/%s rw master:1 - devtmpfs udev rw\n", i+2, root, devices, point)
		}
		file := filepath.Join(t.TempDir(), "mountinfo")
		rig.OK(t, os.WriteFile(file, text, 0o600))
		table := rig.Must(mounts.Read(file))(t)
		if got := mounts.Kubelet(root).Mounts(table, "ours.example"); !slices.Equal(got, c.want) {
			t.Errorf("%s: found %v, want %v", name, got, c.want)
		}
		if got := mounts.Kubelet(root+"-other").Mounts(table, "ours.example"); len(got) > 0 {
			t.Errorf("%s: another kubelet found %v", name, got)
		}
	}
}

func TestMissingStagingFolderProvesSomethingOnlyInKubeletsOwnFolder(t *testing.T) {
	const pods, whole = "8:1 /kubelet/pods ROOT/pods rw master:1", "8:1 /kubelet ROOT rw master:1"
	fresh := []string{"pods/uid", "plugins"}
	for name, c := range map[string]struct {
		folders, mounts []string
		dangling        string
		want            bool
	}{
		"the whole folder is mounted":  {folders: fresh, mounts: []string{whole}, want: true},
		"pods and plugins are mounted": {folders: fresh, mounts: []string{pods, "8:1 /kubelet/plugins ROOT/plugins rw master:1"}, want: true},
		"an in-tree plugin has run":    {folders: []string{"pods/uid", "plugins/kubernetes.io/nfs"}, mounts: []string{whole}, want: true},

		"only pods is mounted":           {folders: fresh, mounts: []string{pods}},
		"plugins is another folder":      {folders: fresh, mounts: []string{pods, "8:1 /other/plugins ROOT/plugins rw master:1"}},
		"plugins is on another disk":     {folders: fresh, mounts: []string{pods, "8:2 /kubelet/plugins ROOT/plugins rw master:1"}},
		"plugins gets no mounts":         {folders: fresh, mounts: []string{pods, "8:1 /kubelet/plugins ROOT/plugins rw"}},
		"another folder hides the place": {folders: fresh, mounts: []string{whole, "8:1 /other ROOT/plugins/kubernetes.io rw master:1"}},
		"no kubelet runs in the folder":  {folders: []string{"pods", "plugins"}, mounts: []string{whole}},
		"there is no plugins":            {folders: []string{"pods/uid"}, mounts: []string{whole}},
		"plugins leads out of sight":     {folders: []string{"pods/uid"}, dangling: "plugins", mounts: []string{whole}},
		"the place leads out of sight":   {folders: fresh, dangling: "plugins/kubernetes.io", mounts: []string{whole}},
	} {
		root := t.TempDir()
		for _, folder := range c.folders {
			rig.OK(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
		}
		if c.dangling != "" {
			rig.OK(t, os.Symlink(filepath.Join(root, "unmounted"), filepath.Join(root, c.dangling)))
		}
		// A container's root gets mounts too, once any of its volumes does.
		text := []byte("1 0 0:9 / / rw master:9 - overlay overlay rw\n")
		for i, mount := range c.mounts {
			text = fmt.Appendf(text, "%d 1 %s - ext4 /dev/sda rw\n", i+2, strings.Replace(mount, "ROOT", root, 1))
		}
		file := filepath.Join(t.TempDir(), "mountinfo")
		rig.OK(t, os.WriteFile(file, text, 0o600))
		table := rig.Must(mounts.Read(file))(t)
		for _, path := range []string{"/plugins/kubernetes.io/csi/driver/hash/globalmount", devices + "/publish/pv/uid"} {
			if got := mounts.Kubelet(root).Sees(table, root+path); got != c.want {
				t.Errorf("%s: Sees(%q) = %v, want %v", name, path, got, c.want)
			}
		}
	}
}
