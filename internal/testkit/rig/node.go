package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Node is a kubelet folder with a mount table, neither of which needs root.
type Node struct {
	KubeletDir string
	MountTable string
	driver     string

	mu          sync.Mutex
	mounts      map[string]bool
	propagation string
}

func newNode(t testing.TB, dir, driver string) *Node {
	n := &Node{
		KubeletDir: filepath.Join(dir, "kubelet"), MountTable: filepath.Join(dir, "mountinfo"),
		driver: driver, mounts: map[string]bool{}, propagation: "master:1 ",
	}
	OK(t, n.Reimage())
	return n
}

// Reimage leaves the node as a new one is when its driver starts: nothing is mounted, and kubelet has staged nothing yet.
func (n *Node) Reimage() error {
	return errors.Join(
		n.change(func() { clear(n.mounts) }),
		os.RemoveAll(n.KubeletDir),
		os.MkdirAll(filepath.Join(n.KubeletDir, "pods", "of-the-driver"), 0o750),
		os.MkdirAll(filepath.Join(n.KubeletDir, "plugins"), 0o750),
	)
}

// Target is where kubelet publishes a PV for a pod.
func (n *Node) Target(pod, pv string) string {
	return filepath.Join(n.KubeletDir, "pods", pod, "volumes/kubernetes.io~csi", pv, "mount")
}

// Staging is where kubelet stages a volume.
func (n *Node) Staging(volumeID string) string {
	return filepath.Join(n.KubeletDir, "plugins/kubernetes.io/csi", n.driver, fmt.Sprintf("%x", volumeID), "globalmount")
}

// Mount adds a mount, with the file that kubelet keeps beside it.
func (n *Node) Mount(volumeID, path string) error {
	if strings.HasPrefix(path, n.KubeletDir) {
		data, _ := json.Marshal(map[string]string{"driverName": n.driver, "volumeHandle": volumeID})
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), "vol_data.json"), data, 0o600); err != nil {
			return err
		}
	}
	return n.change(func() { n.mounts[path] = true })
}

// Unmount removes a mount.
func (n *Node) Unmount(path string) error { return n.change(func() { delete(n.mounts, path) }) }

// StopPropagation makes the kubelet folder a private mount, as when mountPropagation is left out.
func (n *Node) StopPropagation() error { return n.change(func() { n.propagation = "" }) }

func (n *Node) change(edit func()) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	edit()
	escape := strings.NewReplacer(" ", `\040`).Replace
	table := fmt.Appendf(nil, "1 0 8:1 / / rw - overlay overlay rw\n2 1 8:1 / %s rw %s- ext4 /dev/sda rw\n", escape(n.KubeletDir), n.propagation)
	for path := range n.mounts {
		if path != "" && n.propagation != "" {
			table = fmt.Appendf(table, "3 2 8:2 / %s rw - ext4 /dev/sdb rw\n", escape(path))
		}
	}
	return Replace(n.MountTable, table)
}
