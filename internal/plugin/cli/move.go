package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newMove(p *plugin) *cobra.Command {
	var o operate.MoveOptions
	cmd := &cobra.Command{
		Use:   "move MEMBER [--zone ZONE | --node NODE] [--empty]",
		Short: "Move a member's volumes to another zone or node",
		Long: `Give a member new volumes, by default wherever its pod can run. Its data is copied through a snapshot
once it has stopped. Only it stops, the StatefulSet is not edited, and its present volumes are kept.`,
		Example: `  kubectl ordinal move db-0
  kubectl ordinal move db-0 --zone us-east-1b --empty`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(false),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notEmpty(cmd, "zone", "node"); err != nil {
				return err
			}
			return p.operate(cmd, args, func(s operate.Session) error { return s.Move(cmd.Context(), args[0], o) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Zone, "zone", "", "the zone for the new volumes")
	flags.StringVar(&o.Node, "node", "", "a node that must be able to reach the new volumes")
	flags.BoolVar(&o.Empty, "empty", false, "start on empty volumes, which needs no snapshot support")
	cmd.MarkFlagsMutuallyExclusive("zone", "node")
	addSwapFlags(cmd, &o.SwapOptions)
	return cmd
}
