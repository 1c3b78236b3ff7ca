package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newEvacuate(p *plugin) *cobra.Command {
	var o operate.EvacuateOptions
	cmd := &cobra.Command{
		Use:   "evacuate (--node NODE | --zone ZONE) [-A]",
		Short: "Move everything whose volumes tie it to a node or a zone",
		Long: `Show one plan for everything whose volumes tie it to a node or a zone, with what cannot be moved and why.
Then run a rollout for each workload. Pods that can run elsewhere on their present volumes are left to
kubectl drain. The exit status is 1 if anything is left behind.`,
		Example: `  kubectl ordinal evacuate --zone us-east-1a -A --dry-run
  kubectl ordinal evacuate --node worker-3 -A --parallel 3`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notEmpty(cmd, "zone", "node", "method", "verify", "bandwidth-limit"); err != nil {
				return err
			}
			return p.operate(cmd, args, func(s operate.Session) error { return s.Evacuate(cmd.Context(), o) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Zone, "zone", "", "the zone to leave")
	flags.StringVar(&o.Node, "node", "", "the node to leave")
	flags.BoolVarP(&o.AllNamespaces, "all-namespaces", "A", false, "move the workloads of all namespaces")
	flags.Int32Var(&o.Parallel, "parallel", 2, "how many workloads move at once")
	cmd.MarkFlagsMutuallyExclusive("zone", "node")
	cmd.MarkFlagsOneRequired("zone", "node")
	addMethodFlags(cmd, &o.MoveOptions)
	addSwapFlags(cmd, &o.SwapOptions)
	return cmd
}
