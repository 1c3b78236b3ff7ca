package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newPurge(p *plugin) *cobra.Command {
	var o inspect.PurgeOptions
	cmd := &cobra.Command{
		Use:   "purge (MEMBER | pv/NAME | swap/NAME | volumesnapshot/NAME)...",
		Short: "Delete volumes that are kept or were left behind, and a move's snapshots",
		Long: `Delete, for good, a volume that has lost its claim, or all such volumes of a member. For a swap, delete the
volumes that it replaced and the snapshots that it took. It asks first.
The controller does the work, and refuses while anything wants the volume, shares its data or may depend on it.`,
		Example: `  kubectl ordinal purge db-1 db-2
  kubectl ordinal purge swap/db-1-move-x7k2p`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: p.completeMembers(false),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.Timeout <= 0 {
				return errors.New("--timeout must be more than zero")
			}
			return p.inspect(cmd, args, func(s inspect.Session) error { return s.Purge(cmd.Context(), args, o) })
		},
	}
	cmd.Flags().BoolVarP(&o.Yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().Var(text.NewDurationFlag(&o.Timeout, 5*time.Minute), "timeout", "stop waiting for a volume after this long; the request stands")
	return cmd
}
