package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/base/version"
)

func newVersion(p *plugin) *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the plugin's version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(p.Out, "kubectl-ordinal", version.String())
			return err
		},
	}
}
