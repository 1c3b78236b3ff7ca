package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newResize(p *plugin) *cobra.Command {
	var o operate.MoveOptions
	var whole operate.RolloutOptions
	cmd := &cobra.Command{
		Use:   "resize (sts/NAME | MEMBER... | deploy/NAME | pvc/NAME) --size [TEMPLATE=]SIZE",
		Short: "Grow or shrink volumes, one member at a time",
		Long: `Grow volumes in place, with no stop, where their class and driver can. A pod restarts only if its file system
needs that. Otherwise, and to shrink, each member in turn gets new volumes with its data. Shrinking needs the
tools image. Members that have the size already are skipped.`,
		Example: `  kubectl ordinal resize sts/db --size 200Gi --update-template
  kubectl ordinal resize sts/db --size wal=20Gi --order 1,2,0`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := notEmpty(cmd, "method", "verify", "bandwidth-limit"); err != nil {
				return err
			}
			return p.operate(cmd, args, func(s operate.Session) error { return s.Resize(cmd.Context(), args, o, whole) })
		},
	}
	cmd.Flags().StringArrayVar(&o.Sizes, "size", nil, "the new size, as `[TEMPLATE=]SIZE`")
	addMethodFlags(cmd, &o)
	addRolloutFlags(cmd, &whole)
	addSwapFlags(cmd, &o.SwapOptions)
	return cmd
}

// addRolloutFlags adds what move and resize have for several members.
func addRolloutFlags(cmd *cobra.Command, o *operate.RolloutOptions) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Order, "order", nil,
		"every member once, by name or ordinal, in the order to change them; the default is the highest first")
	flags.BoolVar(&o.UpdateTemplate, "update-template", false,
		"afterwards, create the StatefulSet again with the new class and size; no pod restarts")
}
