package cli

import (
	"github.com/spf13/cobra"
)

// completeWith offers a flag's values. Only a slip in this package can make it panic.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	if err := cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)); err != nil {
		panic(err)
	}
}
