package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newClone(p *plugin) *cobra.Command {
	var o operate.CloneOptions
	cmd := &cobra.Command{
		Use:   "clone (MEMBER | sts/NAME | deploy/NAME | pvc/NAME) --from NAME [--to-namespace NS] [--as NAME]",
		Short: "Make the claims for a copy of a workload, from a snapshot",
		Long: `Make bound claims from a snapshot, which a copy of the workload picks up when you apply it. Nothing stops,
no claim is replaced, and the clone shares nothing with the original. It needs rights in both namespaces.`,
		Example: `  kubectl ordinal clone sts/db --from nightly --to-namespace staging
  kubectl ordinal clone deploy/grafana --from latest --as grafana-test`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notEmpty(cmd, "from", "to-namespace", "as", "zone"); err != nil {
				return err
			}
			return p.operate(cmd, args, func(s operate.Session) error { return s.Clone(cmd.Context(), args[0], o) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.From, "from", "", "the name of a snapshot of the target, or latest")
	flags.StringVar(&o.ToNamespace, "to-namespace", "", "the namespace of the copy (default: the target's)")
	// This hides kubectl's own --as, with which a user acts as another.
	flags.StringVar(&o.As, "as", "", "the name of the copy (default: the target's)")
	flags.StringVar(&o.Zone, "zone", "", "the zone for the new volumes (default: wherever the copy's pods can run)")
	flags.StringArrayVar(&o.Classes, "class", nil, classUsage)
	cmd.MarkFlagsOneRequired("from")
	addSwapFlags(cmd, &o.SwapOptions)
	flags.Lookup("disable-eviction").Hidden = true // no pod stops
	flags.Lookup("keep-for").Usage = "how long a new volume is kept, should it lose its claim soon after the clone"
	return cmd
}
