//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// keepPodLogs links each container's log into the lab's pod-logs folder for as long as the tests
// run. Kubelet deletes a log with its pod, which may be the one that explains a failure.
func keepPodLogs() error {
	if err := os.MkdirAll(labFile("pod-logs"), 0o755); err != nil {
		return err
	}
	go func() {
		for range time.Tick(2 * time.Second) {
			for _, node := range nodes {
				folder := labFile(node, "log", "pods")
				logs, _ := filepath.Glob(filepath.Join(folder, "csi-*", "*", "*.log"))
				for _, log := range logs {
					name := node + strings.ReplaceAll(strings.TrimPrefix(log, folder), "/", "_")
					_ = os.Link(log, labFile("pod-logs", name)) // it is linked already, or has just gone
				}
			}
		}
	}()
	return nil
}
