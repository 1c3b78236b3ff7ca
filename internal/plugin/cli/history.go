package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newHistory(p *plugin) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history TARGET",
		Short: "Show every disk that a member has had, and what happened to each",
		Long: `Say whether a member's disk ever changed, and show one timeline across all of its volumes.
It has one line for each thing that happened, and with -o wide one for each step.

` + targetHelp,
		Example:           `  kubectl ordinal history db-1`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.inspect(cmd, args, func(s inspect.Session) error { return s.History(cmd.Context(), args[0]) })
		},
	}
	addFormats(cmd, "wide", "json", "yaml")
	return cmd
}
