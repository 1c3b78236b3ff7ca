package volumes

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// CSI has no field for where a volume lies. These are the keys, without case or dashes, under which
// file drivers say it in a class's parameters and in a PV's volumeAttributes.
var (
	// rootKeys name a share that has many volumes in it.
	rootKeys = []string{"share", "source", "basepath"}
	// folderKeys name one volume's folder.
	folderKeys = []string{
		"subdir", "subdirectory", "subpath", "path", "pathpattern", "subpathpattern",
		"folder", "dir", "directory", "sharename", "containername",
	}
)

var separators = strings.NewReplacer("-", "", "_", "")

// keysAmong returns the keys of settings that are among wanted and have a value, sorted.
func keysAmong(settings map[string]string, wanted []string) []string {
	var keys []string
	for key, value := range settings {
		if value != "" && slices.Contains(wanted, separators.Replace(strings.ToLower(key))) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// PlaceAttributes returns those of a PV's volumeAttributes that say where the volume lies. It is nil if none does.
func PlaceAttributes(attributes map[string]string) map[string]string {
	keys := append(keysAmong(attributes, rootKeys), keysAmong(attributes, folderKeys)...)
	if len(keys) == 0 {
		return nil
	}
	place := maps.Clone(attributes)
	maps.DeleteFunc(place, func(key, _ string) bool { return !slices.Contains(keys, key) })
	return place
}

// IsPath tells whether pv is an in-tree volume that is only a path on a server or a node.
func IsPath(pv *corev1.PersistentVolume) bool {
	return pv.Spec.NFS != nil || pv.Spec.HostPath != nil || pv.Spec.Local != nil
}

// HasFolder tells whether pv says that its volume is a folder, which the provisioner deletes with all that is in it.
func HasFolder(pv *corev1.PersistentVolume) bool {
	if pv.Spec.CSI == nil {
		return IsPath(pv)
	}
	// Without a provisioner Secret, the SMB driver makes no folder, and every volume is the whole share.
	attributes := pv.Spec.CSI.VolumeAttributes
	return len(keysAmong(attributes, folderKeys)) > 0 || strings.HasPrefix(attributes["source"], "//")
}

// FolderIsNamedAfter tells whether the path of pv's folder has one of names in it.
func FolderIsNamedAfter(pv *corev1.PersistentVolume, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(pathOnServer(pv), name) })
}

// TopFolder is like pv, but for the first part of its folder's path within the share. It is nil if that path has only one part.
func TopFolder(pv *corev1.PersistentVolume) *corev1.PersistentVolume {
	if pv.Spec.CSI == nil {
		return nil
	}
	for _, key := range keysAmong(pv.Spec.CSI.VolumeAttributes, folderKeys) {
		if top, _, nested := strings.Cut(strings.Trim(pv.Spec.CSI.VolumeAttributes[key], "/"), "/"); nested {
			wider := pv.DeepCopy()
			wider.Spec.CSI.VolumeAttributes[key] = top
			return wider
		}
	}
	return nil
}

// Within tells whether inner's volume may be outer's folder, or lie in it.
// For a CSI volume the server is left out, since one server can go by several names.
func Within(inner, outer *corev1.PersistentVolume) bool {
	place := pathOnServer
	if IsPath(inner) && IsPath(outer) {
		place = func(pv *corev1.PersistentVolume) string { return Identity(pv).ID }
	}
	if !HasFolder(outer) || place(inner) == "" {
		return false
	}
	clean := func(pv *corev1.PersistentVolume) string {
		return strings.TrimSuffix(path.Clean("/"+place(pv)), "/") + "/"
	}
	return strings.HasPrefix(clean(inner), clean(outer))
}

func pathOnServer(pv *corev1.PersistentVolume) string {
	if pv.Spec.NFS != nil {
		return pv.Spec.NFS.Path
	}
	if pv.Spec.CSI == nil {
		return ""
	}
	attributes := pv.Spec.CSI.VolumeAttributes
	var parts []string
	for _, key := range append(keysAmong(attributes, rootKeys), keysAmong(attributes, folderKeys)...) {
		parts = append(parts, attributes[key])
	}
	return path.Join(parts...)
}

// FolderParameters returns the keys of the parameters with which class chooses a volume's folder.
func FolderParameters(class *storagev1.StorageClass) []string {
	return slices.DeleteFunc(keysAmong(class.Parameters, folderKeys), func(key string) bool {
		// EFS adds a UUID to this pattern, unless it is told not to.
		return key == "subPathPattern" && !strings.EqualFold(class.Parameters["ensureUniqueDirectory"], "false")
	})
}

// ownName matches ${pvc.metadata.name}, ${pv.name}, ${.PVC.name} and {{ .PVName }}.
var ownName = regexp.MustCompile(`(?i)\bpvc?(\.metadata)?\.(name|uid)\b|\.PVName\b`)

// FixedFolder returns the key of the parameter that gives many claims of class one folder. It is empty if none does.
func FixedFolder(class *storagev1.StorageClass) string {
	keys := FolderParameters(class)
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return ownName.MatchString(class.Parameters[key]) }) {
		return ""
	}
	return keys[0]
}

// uniqueName matches a PV's name and a claim's UID, which no later claim has again.
var uniqueName = regexp.MustCompile(`(?i)\bpv(\.metadata)?\.name\b|\bpvc?(\.metadata)?\.uid\b|\.PVName\b`)

// FolderIsNeverRepeated tells whether class gives a recreated claim another folder than the earlier claim had.
func FolderIsNeverRepeated(class *storagev1.StorageClass) bool {
	return slices.ContainsFunc(FolderParameters(class), func(key string) bool { return uniqueName.MatchString(class.Parameters[key]) })
}

// NamesWholeVolume tells whether key always names the volume itself, and never the parent of each volume's own folder.
// Azure Files and Azure Blob use shareName and containerName as they are given, in place of the PV's name.
func NamesWholeVolume(key string) bool {
	return slices.Contains([]string{"subdir", "sharename", "containername"}, separators.Replace(strings.ToLower(key)))
}
