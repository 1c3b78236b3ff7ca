package wiring

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Method is a way to take the driver off the socket that its clients dial. Neither changes a client.
type Method string

const (
	// Auto is Mount wherever that hides nothing but the socket, and else Rename.
	Auto Method = "auto"
	// Mount gives the driver a private volume at the path where it had the shared one.
	Mount Method = "mount"
	// Rename changes the socket's file name in the driver's command line.
	Rename Method = "rename"
)

// A Move is how one driver leaves its socket. Either Mount or Renamed is set.
type Move struct {
	Mount   *corev1.VolumeMount // the mount that gets the private volume
	Renamed *Container          // the driver with its new command line
	Reason  string              // why Auto chose Rename
}

// Move decides how the driver leaves the socket.
func (w *Wiring) Move(method Method) (Move, error) {
	mount, obstacle := w.socketMount()
	reason := obstacle
	if reason == "" {
		reason = w.sharedUse(mount)
	}
	switch {
	case method == Mount && obstacle != "":
		return Move{}, fmt.Errorf("the driver cannot have a private volume, since %s; use --method=rename", obstacle)
	case method == Mount, method == Auto && reason == "" && w.neighbour() == "":
		return Move{Mount: &mount}, nil
	}
	renamed, err := w.rename()
	switch {
	case err == nil && method == Rename:
		return Move{Renamed: renamed}, nil
	case err == nil && reason == "":
		return Move{Renamed: renamed, Reason: fmt.Sprintf("container %q may share files with it in the socket's volume", w.neighbour())}, nil
	case err == nil:
		return Move{Renamed: renamed, Reason: reason}, nil
	case obstacle != "":
		return Move{}, fmt.Errorf("%w, and a private volume will not do, since %s; write the socket's path into the driver's args or env, or leave this pod out with --skip", err, obstacle)
	case method == Rename:
		return Move{}, fmt.Errorf("%w; use --method=mount", err)
	case reason == "":
		return Move{Mount: &mount}, nil
	}
	return Move{}, fmt.Errorf("%w, and a private volume may hide other files, since %s; use --method=mount if nothing else needs them", err, reason)
}

// socketMount returns the mount in which the driver makes its socket, or why none can be replaced.
func (w *Wiring) socketMount() (mount corev1.VolumeMount, obstacle string) {
	mounts := w.Driver.mountsOf(w.Socket.Volume)
	switch {
	case len(mounts) > 1:
		return mount, "it mounts the socket's volume twice"
	case len(mounts) == 0, slices.ContainsFunc(w.pod.naming(*w.Driver, w.Socket), func(m corev1.VolumeMount) bool { return m.Name != w.Socket.Volume }):
		return mount, "it reaches the socket through another volume"
	case propagates(mounts[0]):
		return mount, "its mount of the socket's volume has propagation"
	}
	return mounts[0], ""
}

// sharedUse says what suggests that the socket's folder holds more than the socket.
func (w *Wiring) sharedUse(mount corev1.VolumeMount) string {
	volume, _ := w.pod.volume(mount.Name)
	switch {
	case mount.SubPath != "" || mount.SubPathExpr != "" || path.Dir(w.Socket.Path) != ".":
		return "the socket is in a subfolder of its volume"
	case volume.HostPath != nil:
		if _, tail := splitPlugins(path.Clean(volume.HostPath.Path)); tail == "" || within(tail, "kubernetes.io") {
			return "the socket's volume is a general folder of the node"
		}
	case volume.EmptyDir == nil && volume.VolumeSource != corev1.VolumeSource{}:
		return "the socket's volume is neither an emptyDir nor a hostPath"
	}
	for _, file := range w.Driver.commandLine().paths() {
		if place, _, ok := w.pod.resolve(*w.Driver, file); ok && place.Volume == mount.Name && !place.same(w.Socket) {
			return fmt.Sprintf("it also uses %q", file)
		}
	}
	return ""
}

// neighbour names a container, neither driver nor client, that mounts the socket's volume.
func (w *Wiring) neighbour() string {
	for _, c := range slices.Concat(w.pod.InitContainers, w.pod.Containers) {
		if !w.isClient(c) && c.Name != w.Driver.Name && len(c.mountsOf(w.Socket.Volume)) > 0 {
			return c.Name
		}
	}
	return ""
}
