package browsing

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// spareFolder has the volumes that have no path of the member's.
const spareFolder = "/volumes"

// Mount is one place at which the pod has a volume.
type Mount struct {
	// Volume is the place in [Request.Volumes].
	Volume        int
	Path, SubPath string
}

// Mounts has each volume at the paths at which member's containers have its claim. templates names each volume's claim template.
// Only a volume that no container has gets the paths of the init containers. One that lacks any of its paths is whole under /volumes.
func Mounts(member *corev1.Pod, volumes []Volume, templates []string) []Mount {
	var all []Mount
	for i, volume := range volumes {
		isIt := func(name string) bool {
			if templates[i] != volume.Claim {
				return name == templates[i] // a set's template replaces the pod's volume of that name
			}
			return slices.ContainsFunc(member.Spec.Volumes, func(v corev1.Volume) bool {
				return v.Name == name && v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == volume.Claim
			})
		}
		own, whole := mountsIn(member, member.Spec.Containers, volume.Block, isIt)
		if len(own) == 0 && whole {
			own, whole = mountsIn(member, member.Spec.InitContainers, volume.Block, isIt)
		}
		for _, mount := range own {
			mount.Volume = i
			if taken := slices.IndexFunc(all, func(m Mount) bool { return m.Path == mount.Path }); taken < 0 {
				all = append(all, mount)
			} else if all[taken] != mount {
				whole = false
			}
		}
		if len(own) == 0 || !whole {
			all = append(all, Mount{Volume: i, Path: path.Join(spareFolder, templates[i])})
		}
	}
	return all
}

// mountsIn also tells whether it could work out every subPathExpr.
func mountsIn(member *corev1.Pod, containers []corev1.Container, block bool, isIt func(string) bool) (mounts []Mount, whole bool) {
	whole = true
	for _, container := range containers {
		for _, device := range container.VolumeDevices {
			if block && isIt(device.Name) && len(mounts) == 0 { // a container can have a device only once
				mounts = append(mounts, Mount{Path: path.Join("/", device.DevicePath)})
			}
		}
		for _, mount := range container.VolumeMounts {
			if block || !isIt(mount.Name) {
				continue
			}
			if expanded, known := expand(mount.SubPathExpr, member, container.Env); known {
				mounts = append(mounts, Mount{Path: path.Join("/", mount.MountPath), SubPath: mount.SubPath + expanded})
			} else {
				whole = false
			}
		}
	}
	return mounts, whole
}

var variable = regexp.MustCompile(`\$\(([^)]*)\)`)

// expand fills in a subPathExpr as kubelet does for the member. In the browse's own pod it would get another pod's name.
func expand(expression string, member *corev1.Pod, env []corev1.EnvVar) (expanded string, known bool) {
	fields := map[string]string{"metadata.namespace": member.Namespace}
	if !strings.Contains(member.Name, "/") { // deploy/NAME is no pod's name
		fields["metadata.name"] = member.Name
	}
	for key, value := range member.Labels {
		fields["metadata.labels['"+key+"']"] = value
	}
	values := map[string]string{}
	for _, v := range env {
		values[v.Name] = v.Value
		if v.ValueFrom != nil && v.ValueFrom.FieldRef != nil {
			values[v.Name] = fields[v.ValueFrom.FieldRef.FieldPath]
		}
	}
	expanded = variable.ReplaceAllStringFunc(expression, func(reference string) string {
		if value := values[variable.FindStringSubmatch(reference)[1]]; value != "" {
			return value
		}
		return reference
	})
	return expanded, !variable.MatchString(expanded)
}
