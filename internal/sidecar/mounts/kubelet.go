package mounts

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
)

// Kubelet is kubelet's root folder. Its layout is no promised API, so an unknown path is never
// adopted and never swept.
type Kubelet string

const pluginDir = "plugins/kubernetes.io/csi"

var (
	mountTarget  = regexp.MustCompile(`/pods/([^/]+)/volumes/kubernetes\.io~csi/([^/]+)/mount$`)
	mountStaging = regexp.MustCompile(`^(.*/` + pluginDir + `/[^/]+/[^/]+/globalmount)(?:/|$)`)
	blockPath    = regexp.MustCompile(`^(.*/` + pluginDir + `/volumeDevices)/(publish|staging)/([^/]+)(/[^/]+)?$`)
)

// PVName is the PV that a target or staging path is for, or empty if the path does not say.
func PVName(file string) string {
	if m := mountTarget.FindStringSubmatch(file); m != nil {
		return m[2]
	}
	if m := blockPath.FindStringSubmatch(file); m != nil {
		return m[3]
	}
	return ""
}

// Inline tells whether volumeID is the one that kubelet makes up for an inline volume at target.
// Unlike the volume context, which the pod's author writes, that cannot be claimed for a PV.
func Inline(volumeID, target string) bool {
	m := mountTarget.FindStringSubmatch(target)
	return m != nil && volumeID == fmt.Sprintf("csi-%x", sha256.Sum256([]byte(m[1]+m[2])))
}

// Sees tells whether a mount at file would show in table. Only then does its absence prove anything.
func (k Kubelet) Sees(table Table, file string) bool {
	if !table.receives(path.Dir(file)) {
		return false
	}
	switch {
	case within(file, k.join("pods")):
		return exists(k.join("pods"))
	case within(file, k.join(pluginDir)):
		return exists(k.join(pluginDir)) || k.neverStaged(table)
	}
	return false
}

// neverStaged tells whether pluginDir is missing because kubelet has not made it yet, as on a re-imaged node.
// It is also missing where the wrong folder is mounted. So its place must be beside the folders of running pods,
// on the node as well as in this container.
func (k Kubelet) neverStaged(table Table) bool {
	pods, err := os.ReadDir(k.join("pods"))
	if err != nil || len(pods) == 0 || !isFolder(k.join("plugins")) {
		return false
	}
	parent := k.join(path.Dir(pluginDir))
	missing := isMissing(parent) || (isFolder(parent) && isMissing(k.join(pluginDir)))

	beside := table.origin(k.join("pods"))
	beside.path = path.Join(path.Dir(beside.path), pluginDir)
	return missing && table.origin(k.join(pluginDir)) == beside
}

func (k Kubelet) join(below string) string { return path.Join(string(k), below) }

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// isFolder and isMissing follow no link, since its target may be out of this container's sight.
func isFolder(file string) bool {
	info, err := os.Lstat(file)
	return err == nil && info.IsDir()
}

func isMissing(file string) bool {
	_, err := os.Lstat(file)
	return errors.Is(err, fs.ErrNotExist)
}

// SeesPods tells whether pods' mounts would show in table, and the files beside them could be read.
func (k Kubelet) SeesPods(table Table) bool {
	_, err := os.ReadDir(path.Join(string(k), "pods"))
	return err == nil && k.Sees(table, path.Join(string(k), "pods", "any"))
}

// Mount is one path at which kubelet has a volume.
type Mount struct {
	VolumeID string
	Path     string
	Staging  bool
}

// Mounts lists one driver's mounted volumes, inline ones aside, from the file that kubelet keeps beside each.
func (k Kubelet) Mounts(table Table, driver string) []Mount {
	var found []Mount
	seen := map[string]bool{}
	for _, m := range table.mounts {
		mount, dataDir := classify(m.Mountpoint)
		if dataDir == "" || !within(mount.Path, string(k)) || seen[mount.Path] {
			continue
		}
		seen[mount.Path] = true
		var data struct{ DriverName, VolumeHandle string }
		text, err := os.ReadFile(path.Join(dataDir, "vol_data.json")) //nolint:gosec // below kubelet's root
		if err != nil || json.Unmarshal(text, &data) != nil || data.DriverName != driver || data.VolumeHandle == "" {
			continue
		}
		if mount.VolumeID = data.VolumeHandle; !Inline(mount.VolumeID, mount.Path) {
			found = append(found, mount)
		}
	}
	return found
}

// classify finds the target or staging path that a mount point belongs to, and the folder that describes it.
func classify(point string) (mount Mount, dataDir string) {
	if mountTarget.MatchString(point) {
		return Mount{Path: point}, path.Dir(point)
	}
	if m := blockPath.FindStringSubmatch(point); m != nil {
		if m[2] == "staging" {
			point = strings.TrimSuffix(point, m[4])
		}
		return Mount{Path: point, Staging: m[2] == "staging"}, path.Join(m[1], m[3], "data")
	}
	if m := mountStaging.FindStringSubmatch(point); m != nil {
		return Mount{Path: m[1], Staging: true}, path.Dir(m[1])
	}
	return Mount{}, ""
}
