package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newExplain(p *plugin) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain TARGET",
		Short: "Say why a member is stuck, and what to run",
		Long: `Name why a member is stuck, show the evidence, and print the command that mends it.
It changes nothing, needs nothing installed, and says what it could not see.

` + targetHelp,
		Example:           `  kubectl ordinal explain sts/db`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.inspect(cmd, args, func(s inspect.Session) error { return s.Explain(cmd.Context(), args[0]) })
		},
	}
	addFormats(cmd, "json", "yaml")
	return cmd
}
