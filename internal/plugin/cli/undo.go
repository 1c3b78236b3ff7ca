package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newUndo(p *plugin) *cobra.Command {
	var o operate.SwapOptions
	cmd := &cobra.Command{
		Use:   "undo (MEMBER | deploy/NAME | pvc/NAME | swap/NAME | sts/NAME | rollout/NAME)",
		Short: "Cancel a running restore or move, or reverse a finished one",
		Long: `Cancel a swap that is running, or put back the volumes that a finished one replaced. For a member, it is
that member's latest swap. Reversing is a swap too, so it keeps what it replaces and can be undone in turn.
A rollout is cancelled or reversed in the same way, one member at a time. For a set, it is the latest rollout.`,
		Example: `  kubectl ordinal undo db-1
  kubectl ordinal undo swap/db-restore-x7k2p`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(false),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.operate(cmd, args, func(s operate.Session) error { return s.UndoAny(cmd.Context(), args[0], o) })
		},
	}
	addSwapFlags(cmd, &o)
	return cmd
}
