package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newRestore(p *plugin) *cobra.Command {
	var o operate.RestoreOptions
	cmd := &cobra.Command{
		Use: "restore (MEMBER... | sts/NAME | deploy/NAME | pvc/NAME) " +
			"(--from NAME | --from-snapshot [TEMPLATE=]NAME | --from-volume [TEMPLATE=]NAME | --from-handle [TEMPLATE=]ID)",
		Short: "Put a snapshot or another volume behind members",
		Long: `Put a snapshot or another volume behind members of one set, a Deployment or a PVC. Only they stop, the
workload is not edited, and their present volumes are kept, so that undo can bring them back.
A member that has no volume gets one: a replica before the scale-up, a Lost claim, or a set with a new name.`,
		Example: `  kubectl ordinal restore db-1 --from before-upgrade
  kubectl ordinal restore sts/db --from latest --yes
  kubectl ordinal restore db-3 --from nightly --of db-0
  kubectl ordinal restore deploy/grafana --from nightly
  kubectl ordinal restore db-1 --from-snapshot data=imported-data --from-snapshot wal=imported-wal`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notEmpty(cmd, "from", "of", "zone"); err != nil {
				return err
			}
			if o.Of != "" && o.From == "" {
				return errors.New("--of goes only with --from")
			}
			return p.operate(cmd, args, func(s operate.Session) error { return s.Restore(cmd.Context(), args, o) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.From, "from", "", "the name of a snapshot of the target, or latest")
	flags.StringVar(&o.Of, "of", "", "with --from, take the snapshot of this `MEMBER` or sts/NAME, which need not exist any more")
	flags.StringArrayVar(&o.FromSnapshots, "from-snapshot", nil, "a VolumeSnapshot, as `[TEMPLATE=]NAME`; one for each claim template")
	flags.StringArrayVar(&o.FromVolumes, "from-volume", nil, "a PV that is kept or made by hand, as `[TEMPLATE=]NAME`; one for each claim template")
	flags.StringArrayVar(&o.FromHandles, "from-handle", nil,
		"the driver's ID of a snapshot that was taken outside Kubernetes, as `[TEMPLATE=]ID`; one for each claim template")
	flags.StringVar(&o.Zone, "zone", "", "the zone for the new volumes (default: where the member is, or else wherever it can run)")
	flags.StringArrayVar(&o.Classes, "class", nil, classUsage)
	cmd.MarkFlagsMutuallyExclusive("class", "from-volume")
	cmd.MarkFlagsOneRequired("from", "from-snapshot", "from-volume", "from-handle")
	cmd.MarkFlagsMutuallyExclusive("from", "from-snapshot", "from-volume", "from-handle")
	addSwapFlags(cmd, &o.SwapOptions)
	return cmd
}
