package wiring

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// splitPlugins cuts a path at kubelet's plugins folder. Both parts are empty if it has none.
func splitPlugins(file string) (root, tail string) {
	i := strings.LastIndex(file, "/plugins/")
	if i < 0 {
		return "", ""
	}
	return file[:i], file[i+len("/plugins/"):]
}

// kubeletRoots returns the folders that the pod's wiring suggests for kubelet's root, best first.
func (w *Wiring) kubeletRoots() []string {
	var roots []string
	for _, c := range w.clients {
		root, _ := splitPlugins(path.Clean(c.registration))
		roots = append(roots, root)
	}
	for _, volume := range w.pod.Volumes {
		if volume.HostPath != nil && path.Base(volume.HostPath.Path) == "plugins_registry" {
			roots = append(roots, path.Dir(path.Clean(volume.HostPath.Path)))
		}
	}
	root, _ := splitPlugins(w.Socket.Host)
	return slices.DeleteFunc(append(roots, root), func(root string) bool { return !path.IsAbs(root) })
}

// Sweep returns kubelet's root, and the mounts through which the proxy sees what the driver has
// mounted for kubelet. An empty root is taken from the pod. The error says why there can be no sweep.
func (w *Wiring) Sweep(root string) (string, []corev1.VolumeMount, error) {
	if root == "" {
		roots := w.kubeletRoots()
		if len(roots) == 0 {
			return "", nil, errors.New("the pod does not show kubelet's root (give it with --kubelet-dir)")
		}
		root = roots[0]
	}
	pods, staging := path.Join(root, "pods"), path.Join(root, "plugins/kubernetes.io/csi")
	mounters := sift.Only(w.chain(), func(c Container) bool {
		place, _, _ := w.pod.resolve(c, pods)
		return place.Host != ""
	})
	if len(mounters) == 0 {
		return "", nil, fmt.Errorf("the driver does not mount the node's %q (if kubelet's root is elsewhere, give it with --kubelet-dir)", pods)
	}
	var mounts []corev1.VolumeMount
	for _, m := range mounters[0].VolumeMounts {
		at := mountPath(m)
		if volume, _ := w.pod.volume(m.Name); volume.HostPath == nil || !within(pods, at) && !within(staging, at) && !within(at, staging) {
			continue
		}
		if m.SubPathExpr != "" {
			return "", nil, fmt.Errorf("the driver mounts %q with subPathExpr", at)
		}
		mounts = append(mounts, corev1.VolumeMount{
			Name: m.Name, MountPath: m.MountPath, SubPath: m.SubPath,
			ReadOnly: true, MountPropagation: new(corev1.MountPropagationHostToContainer),
		})
	}
	return path.Clean(root), mounts, nil
}

// SocketPropagates reports whether volumes may be mounted below the socket's volume. A plain mount of
// it would then keep them busy.
func (w *Wiring) SocketPropagates() bool {
	return slices.ContainsFunc(w.Driver.mountsOf(w.Socket.Volume), propagates)
}

// ServesKubelet reports whether a container can register with kubelet, or mount volumes for it.
func (p *Pod) ServesKubelet() bool {
	for _, c := range p.running() {
		for _, m := range c.VolumeMounts {
			volume, _ := p.volume(m.Name)
			if volume.HostPath == nil {
				continue
			}
			folder := path.Join(volume.HostPath.Path, m.SubPath)
			if path.Base(folder) == "plugins_registry" || c.mountsVolumes() && path.Base(strings.TrimSuffix(folder, "/pods")) == "kubelet" {
				return true
			}
		}
	}
	return false
}
