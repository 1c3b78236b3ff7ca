// Command ordinal-controller keeps the ledger in step with the cluster.
package main

import (
	"os"

	"github.com/csi-ordinal/csi-ordinal/internal/command"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
)

func main() {
	os.Exit(command.Main(controller.Name, "records every volume, and ends the holds of nodes that cannot.", &controller.Options{}))
}
