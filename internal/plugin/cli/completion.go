package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

// completeWith offers a flag's values. Only a slip in this package can make it panic.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	if err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err)
	}
}

// completeMembers offers the namespace's members, and its sets too if asked.
func (p *plugin) completeMembers(withSets bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (targets []string, _ cobra.ShellCompDirective) {
		if cmd.ValidateArgs(append(args, "")) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if p.operate(cmd, args, func(s operate.Session) (err error) {
			targets, err = s.Targets(cmd.Context(), withSets)
			return err
		}) != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return targets, cobra.ShellCompDirectiveNoFileComp
	}
}
