package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

const classUsage = "the StorageClass of the new volumes, as `[TEMPLATE=]NAME`"

func newMove(p *plugin) *cobra.Command {
	var o operate.MoveOptions
	var whole operate.RolloutOptions
	cmd := &cobra.Command{
		Use: "move (MEMBER... | sts/NAME | deploy/NAME | pvc/NAME) [--zone ZONE | --node NODE] " +
			"[--class [TEMPLATE=]NAME] [--size [TEMPLATE=]SIZE] [--empty]",
		Short: "Move a member's volumes to another zone, node, class or size",
		Long: `Give a member new volumes, by default wherever its pod can run. With --class or --size and no place, it stays
where it is. Its data goes through a snapshot where that can work. Otherwise it is copied, which needs the
tools image. Only the member stops, the workload is not edited, and the present volumes are kept.
Several members, or a whole set, move one at a time, and those that need no change are skipped.`,
		Example: `  kubectl ordinal move db-0
  kubectl ordinal move db-0 --class gp3 --size data=200Gi
  kubectl ordinal move sts/db --class gp3 --update-template
  kubectl ordinal move db-0 --zone us-east-1b --empty`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notEmpty(cmd, "zone", "node", "method", "from-node", "verify", "bandwidth-limit"); err != nil {
				return err
			}
			return p.operate(cmd, args, func(s operate.Session) error { return s.MoveAny(cmd.Context(), args, o, whole) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Zone, "zone", "", "the zone for the new volumes")
	flags.StringVar(&o.Node, "node", "", "a node that must be able to reach the new volumes")
	flags.BoolVar(&o.Empty, "empty", false, "start on empty volumes, which needs no snapshot support")
	flags.StringArrayVar(&o.Classes, "class", nil, classUsage)
	flags.StringArrayVar(&o.Sizes, "size", nil, "the size of the new volumes, as `[TEMPLATE=]SIZE`; a smaller one needs a copy")
	flags.StringVar(&o.FromNode, "from-node", "", "the `node` on which a copy reads the present volumes; needed for a hostPath PV with no node affinity")
	cmd.MarkFlagsMutuallyExclusive("zone", "node")
	addMethodFlags(cmd, &o)
	addRolloutFlags(cmd, &whole)
	addSwapFlags(cmd, &o.SwapOptions)
	return cmd
}

// addMethodFlags adds the choices of how data gets onto new volumes.
func addMethodFlags(cmd *cobra.Command, o *operate.MoveOptions) {
	flags := cmd.Flags()
	flags.StringVar(&o.Method, "method", "", "auto, snapshot or copy; auto, the default, uses a snapshot where that can work")
	flags.StringVar(&o.Verify, "verify", "", "which files' contents are compared after a copy: changed, the default, or full")
	flags.StringVar(&o.BandwidthLimit, "bandwidth-limit", "", "the `bytes` per second that a copy may move while the member runs, as in 50Mi")
	completeWith(cmd, "method", "auto", "snapshot", "copy")
	completeWith(cmd, "verify", "changed", "full")
}
