package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newList(p *plugin) *cobra.Command {
	var o inspect.ListOptions
	cmd := &cobra.Command{
		Use:   "list [TARGET] [-A] [--kept | --snapshots | --holds]",
		Short: "Show which disk is whose",
		Long: `Show each volume's member, claim, backend ID, zone, size, holder and state, and the disks that are
kept or were left behind. It needs nothing installed, and says what it could not see.

` + targetHelp,
		Example: `  kubectl ordinal list sts/db
  kubectl ordinal list vol-0a1b2c3d
  kubectl ordinal list --kept -A`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.inspect(cmd, args, func(s inspect.Session) error { return s.List(cmd.Context(), args, o) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.AllNamespaces, "all-namespaces", "A", false, "look in every namespace, deleted ones too")
	flags.BoolVar(&o.Kept, "kept", false, "show only the volumes that have lost their claim")
	flags.BoolVar(&o.Snapshots, "snapshots", false, "show snapshots")
	flags.BoolVar(&o.Holds, "holds", false, "show holds")
	cmd.MarkFlagsMutuallyExclusive("kept", "snapshots", "holds")
	addFormats(cmd, "wide", "json", "yaml")
	return cmd
}
