package mounts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/mounts"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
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
