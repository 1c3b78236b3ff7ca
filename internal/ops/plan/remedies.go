package plan

import (
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
)

// UndoCommand cancels or reverses a swap.
func UndoCommand(namespace, swap string) advice.Command {
	return advice.Kubectl("ordinal", "undo", "-n", namespace, "swap/"+swap)
}

// ExplainCommand says what is wrong with a member.
func ExplainCommand(namespace, member string) advice.Command {
	return advice.Kubectl("ordinal", "explain", "-n", namespace, member)
}

// GoBackClause ends the message of a swap whose pod has not become Ready on its new volumes.
// Plugins of every version take it off again, so it must not change.
func GoBackClause(swap *v1alpha1.VolumeSwap) string {
	if len(swap.Spec.Seeds) > 0 {
		return ""
	}
	return ", or go back with: " + UndoCommand(swap.Namespace, swap.Name).String()
}
