// Command ordinal-mover copies volumes for the controller, where a snapshot cannot.
package main

import (
	"os"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
	"github.com/csi-ordinal/csi-ordinal/internal/mover"
)

func main() {
	os.Exit(command.Main("ordinal-mover", "copies volumes for the controller, where a snapshot cannot.", &mover.Program{}))
}
