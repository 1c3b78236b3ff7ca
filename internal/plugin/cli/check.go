package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/check"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

func newCheck(p *plugin) *cobra.Command {
	var uninstall bool
	cmd := &cobra.Command{
		Use:   "check [--uninstall]",
		Short: "Show what works with each CSI driver, and what would add the rest",
		Long: `Show for each CSI driver what works with it, and what would add the rest: the populator, the tools image,
snapshots or wrapping. For a wrapped driver, also show its mode and version, and what enforce mode would refuse.
It reads the whole cluster and changes nothing.

It fails if it finds a problem or cannot read something. With --uninstall, it shows the next step of
removing csi-ordinal, and fails until none is left.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := p.restConfig()
			if err != nil {
				return err
			}
			s, err := session.Connect(config, session.Invocation{IOStreams: p.IOStreams})
			if err != nil {
				return err
			}
			cluster, err := check.Read(cmd.Context(), s.API, config)
			if err != nil {
				return err
			}
			examine := cluster.Check
			if uninstall {
				examine = cluster.Uninstall
			}
			report := examine()
			if format := inspect.Format(cmd.Flags().Lookup("output").Value.String()); format == "" {
				err = report.Print(p.Out, clusterFlags(cmd))
			} else {
				err = inspect.PrintData(p.Out, format, report.Items(clusterFlags(cmd)), cluster.Unseen)
			}
			if err != nil {
				return err
			}
			return report.Err()
		},
	}
	cmd.Flags().BoolVar(&uninstall, "uninstall", false, "walk the steps of removing csi-ordinal")
	addFormats(cmd, "json", "yaml")
	return cmd
}
