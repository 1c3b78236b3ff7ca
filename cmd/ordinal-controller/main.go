// Command ordinal-controller keeps the ledger in step with the cluster.
package main

import (
	"os"
	"runtime/debug"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
)

func main() {
	// Nearly all of the heap is the cache, which Go by default would let garbage double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	os.Exit(command.Main(controller.Name, "records every volume, and ends the holds of nodes that cannot.", &controller.Options{}))
}
