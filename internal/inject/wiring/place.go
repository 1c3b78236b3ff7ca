package wiring

import (
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

// A Place is a file in one of a pod's volumes. Containers mount a volume at different paths, so
// paths are only ever compared as places.
type Place struct {
	Volume string
	Path   string // within the volume
	Host   string // on the node, if the volume is a hostPath
}

func (p Place) same(other Place) bool { return p == other || p.Host != "" && p.Host == other.Host }

func (p Place) String() string { return fmt.Sprintf("%q in volume %q", p.Path, p.Volume) }

// within reports whether file is folder or below it. Both are clean.
func within(file, folder string) bool {
	return file == folder || strings.HasPrefix(file, strings.TrimSuffix(folder, "/")+"/")
}

func mountPath(m corev1.VolumeMount) string { return path.Join("/", m.MountPath) }

func (p *Pod) volume(name string) (corev1.Volume, bool) {
	for _, volume := range p.Volumes {
		if volume.Name == name {
			return volume, true
		}
	}
	return corev1.Volume{}, false
}

// resolve finds file through the container's longest matching mount.
func (p *Pod) resolve(c Container, file string) (Place, corev1.VolumeMount, bool) {
	var best corev1.VolumeMount
	found := false
	for _, m := range c.VolumeMounts {
		if within(file, mountPath(m)) && (!found || len(mountPath(m)) > len(mountPath(best))) {
			best, found = m, true
		}
	}
	volume, exists := p.volume(best.Name)
	if !found || !exists {
		return Place{}, best, false
	}
	place := Place{Volume: best.Name, Path: path.Join(".", best.SubPath, best.SubPathExpr, strings.TrimPrefix(file, mountPath(best)))}
	if volume.HostPath != nil {
		place.Host = path.Join(volume.HostPath.Path, place.Path)
	}
	return place, best, true
}

// naming returns a mount for each time that the container's command line names socket.
func (p *Pod) naming(c Container, socket Place) []corev1.VolumeMount {
	var mounts []corev1.VolumeMount
	for _, file := range c.commandLine().paths() {
		if path.Base(file) != path.Base(socket.Path) {
			continue
		}
		if place, mount, ok := p.resolve(c, file); ok && place.same(socket) {
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

// mountsOf returns the container's mounts of a volume.
func (c Container) mountsOf(volume string) []corev1.VolumeMount {
	var mounts []corev1.VolumeMount
	for _, m := range c.VolumeMounts {
		if m.Name == volume {
			mounts = append(mounts, m)
		}
	}
	return mounts
}

// place is resolve for a socket's address.
func (p *Pod) place(c Container, address string) (Place, bool) {
	file, err := endpoint.Parse(address)
	if err != nil {
		return Place{}, false
	}
	place, _, ok := p.resolve(c, file)
	return place, ok
}

// reaches reports whether the container mounts the socket's volume, or names the socket through another.
func (p *Pod) reaches(c Container, socket Place) bool {
	return len(c.mountsOf(socket.Volume)) > 0 || len(p.naming(c, socket)) > 0
}
