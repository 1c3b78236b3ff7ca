package reference

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// subDirKey is the parameter that names a shared folder, and the key that shows it in the volume's context.
const subDirKey = "subDir"

// subDirTemplates has each template that a subDir may use, by the parameter that the provisioner's
// --extra-create-metadata adds for it.
var subDirTemplates = map[string]string{
	"csi.storage.k8s.io/pvc/name":      "${pvc.metadata.name}",
	"csi.storage.k8s.io/pvc/namespace": "${pvc.metadata.namespace}",
	"csi.storage.k8s.io/pv/name":       "${pv.metadata.name}",
}

// subDirOf returns the shared folder that the request names, if any. As in csi-driver-nfs, a template whose
// parameter is missing stays as it is, and so is one more fixed name.
func (c Config) subDirOf(req *csi.CreateVolumeRequest, block bool) (string, error) {
	subDir := req.GetParameters()[subDirKey]
	if subDir == "" || !c.has(sharedFolders) {
		return "", nil
	}
	for parameter, template := range subDirTemplates {
		if value, given := req.GetParameters()[parameter]; given {
			subDir = strings.ReplaceAll(subDir, template, value)
		}
	}
	switch {
	case block:
		return "", status.Errorf(codes.InvalidArgument, "a block volume cannot have a %s", subDirKey)
	case !filepath.IsLocal(subDir) || filepath.Clean(subDir) == ".":
		return "", status.Errorf(codes.InvalidArgument, "%s is %q; make it a relative path, such as myapp", subDirKey, subDir)
	}
	return subDir, nil
}

// dataOf returns where the disk's data is.
func (s *store) dataOf(from shelf, d disk) string {
	if d.SubDir != "" {
		return filepath.Join(s.shared, d.SubDir)
	}
	return from.data(d.ID)
}

// addVolume stores the volume with the data that fill makes. A shared folder keeps the files that it has, and
// those that fill makes overwrite them.
func (s *store) addVolume(volume disk, fill func(data string) error) error {
	if volume.SubDir == "" {
		return s.volumes.add(volume, fill)
	}
	return s.volumes.add(volume, func(data string) error {
		if err := fill(data); err != nil {
			return err
		}
		folder := s.dataOf(s.volumes, volume)
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		if err := os.Chmod(folder, 0o777); err != nil {
			return err
		}
		return moveOver(data, folder) // data stays as a folder with no files, by which the shelf knows the volume
	})
}

// moveOver moves from to to. Where both are folders, it merges them, so that the mounts of to see the result.
func moveOver(from, to string) error {
	if !isFolder(from) || !isFolder(to) {
		if err := os.RemoveAll(to); err != nil {
			return err
		}
		return os.Rename(from, to)
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := moveOver(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// removeVolume also removes the volume's shared folder, whichever other volumes use it.
func (s *store) removeVolume(ctx context.Context, id string) error {
	volume, err := s.volumes.get(id)
	if err == nil && volume.SubDir != "" {
		if err := os.RemoveAll(s.dataOf(s.volumes, volume)); err != nil {
			return err
		}
	}
	return s.volumes.remove(ctx, id)
}
