package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newPurge(p *plugin) *cobra.Command {
	var o inspect.PurgeOptions
	cmd := &cobra.Command{
		Use:   "purge (pv/NAME | MEMBER)",
		Short: "Delete a volume that is kept or was left behind",
		Long: `Delete, for good, a volume that has lost its claim, or all such volumes of a member. It asks first.
The controller does the work, and refuses while anything wants the volume, shares its data or may depend on it.`,
		Example:           `  kubectl ordinal purge db-1`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(false),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.Timeout <= 0 {
				return errors.New("--timeout must be more than zero")
			}
			return p.inspect(cmd, args, func(s inspect.Session) error { return s.Purge(cmd.Context(), args[0], o) })
		},
	}
	cmd.Flags().BoolVarP(&o.Yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().DurationVar(&o.Timeout, "timeout", 5*time.Minute, "stop waiting for a volume after this long; the request stands")
	return cmd
}
