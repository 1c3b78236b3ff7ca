package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

func newPostRender(p *plugin) *cobra.Command {
	var flags injectFlags
	var reportFile string
	cmd := &cobra.Command{
		Use:   "post-render --image IMAGE",
		Short: "Run inject as Helm's post-renderer",
		Long: `Run inject on what Helm has rendered. Helm does not tell a post-renderer the release's namespace, so
where the chart names none, give it again with --post-renderer-args --namespace=NAME.`,
		Example: `  # Helm 3
  helm upgrade --install RELEASE CHART --post-renderer kubectl-ordinal \
    --post-renderer-args post-render --post-renderer-args --image=IMAGE

  # Helm 4, with the plugin installed
  helm upgrade --install RELEASE CHART --post-renderer ordinal --post-renderer-args --image=IMAGE`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options := flags.options(cmd, p)
			if reportFile != "" {
				file, createErr := os.Create(reportFile)
				if createErr != nil {
					return fmt.Errorf("write the report: %w", createErr)
				}
				p.ErrOut = io.MultiWriter(file, p.ErrOut)
				defer func() {
					if err != nil {
						fmt.Fprintln(file, "error:", err)
					}
					err = errors.Join(err, file.Close())
				}()
			}
			bundle, result, err := p.inject(inputFlags{paths: []string{"-"}}, options)
			if err != nil {
				return err
			}
			return p.emit(bundle, &result.Report)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&reportFile, "report", "", "also write the report, or the error, to this `file`, since Helm hides them")
	return cmd
}
