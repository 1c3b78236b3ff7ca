package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newList(p *plugin) *cobra.Command {
	var o inspect.ListOptions
	var selector string
	cmd := &cobra.Command{
		Use:   "list [TARGET] [-A] [--node NODE] [--zone ZONE] [-l SELECTOR] [--kept | --snapshots | --schedules | --holds]",
		Short: "Show which disk is whose",
		Long: `Show each volume's member, claim, backend ID, zone, size, holder and state, the age of its newest snapshot,
and the disks that are kept or were left behind. It needs nothing installed, and says what it could not see.

` + targetHelp,
		Example: `  kubectl ordinal list sts/db
  kubectl ordinal list vol-0a1b2c3d
  kubectl ordinal list --kept -A`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := notEmpty(cmd, "node", "zone"); err != nil {
				return err
			}
			if selector != "" {
				if o.Selector, err = labels.Parse(selector); err != nil {
					return fmt.Errorf("-l %q is no label selector: %s", selector, text.Safe(err.Error()))
				}
			}
			return p.inspect(cmd, args, func(s inspect.Session) error { return s.List(cmd.Context(), args, o) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.AllNamespaces, "all-namespaces", "A", false, "look in every namespace, deleted ones too")
	flags.BoolVar(&o.Kept, "kept", false, "show only the volumes that have lost their claim")
	flags.BoolVar(&o.Snapshots, "snapshots", false, "show snapshots")
	flags.BoolVar(&o.Schedules, "schedules", false, "show schedules")
	flags.BoolVar(&o.Holds, "holds", false, "show holds")
	flags.StringVar(&o.Node, "node", "", "show only what lies on this node, or is in use there")
	flags.StringVar(&o.Zone, "zone", "", "show only what is in this zone")
	flags.StringVarP(&selector, "selector", "l", "", "show only volumes whose claim, pod or PV has these labels, as in app=db")
	cmd.MarkFlagsMutuallyExclusive("kept", "snapshots", "schedules", "holds")
	for _, filter := range []string{"node", "zone", "selector"} {
		cmd.MarkFlagsMutuallyExclusive("schedules", filter)
	}
	addFormats(cmd, "wide", "json", "yaml")
	return cmd
}
