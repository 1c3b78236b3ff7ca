// Command ordinal-proxy stands between a CSI driver and its callers.
package main

import (
	"os"
	"runtime"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar"
)

func main() {
	// A call passes through five goroutines, and waking another thread for each costs more than their work.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	os.Exit(command.Main(sidecar.Name, "wraps a CSI driver: it records each volume, admits one node at a time, and rewrites CreateVolume.", &sidecar.Options{}))
}
