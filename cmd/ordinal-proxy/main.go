// Command ordinal-proxy stands between a CSI driver and its callers.
package main

import (
	"os"

	"github.com/csi-ordinal/csi-ordinal/internal/command"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar"
)

func main() {
	os.Exit(command.Main(sidecar.Name, "wraps a CSI driver: it records each volume, admits one node at a time, and rewrites CreateVolume.", &sidecar.Options{}))
}
