package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newExplain(p *plugin) *cobra.Command {
	var allNamespaces bool
	cmd := &cobra.Command{
		Use:   "explain [TARGET | -A]",
		Short: "Say why a member is stuck, and what to run",
		Long: `Name why a member is stuck, show the evidence, and print the command that mends it. With no target, list what
is wrong in the namespace. It changes nothing, needs nothing installed, and says what it could not see.

` + targetHelp,
		Example: `  kubectl ordinal explain sts/db
  kubectl ordinal explain -A`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if allNamespaces && len(args) > 0 {
				return errors.New("-A takes no target; name the target's namespace with -n")
			}
			return p.inspect(cmd, args, func(s inspect.Session) error {
				if len(args) == 0 {
					return s.ExplainAll(cmd.Context(), allNamespaces)
				}
				return s.Explain(cmd.Context(), args[0])
			})
		},
	}
	cmd.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "list what is wrong in every namespace")
	addFormats(cmd, "json", "yaml")
	return cmd
}
