package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newUsePopulator(p *plugin) *cobra.Command {
	var o operate.PopulatorOptions
	cmd := &cobra.Command{
		Use:   "use-populator sts/NAME",
		Short: "Make initial-snapshot, zones and reuse work for a StatefulSet whose driver is not wrapped",
		Long: `Add the populator's dataSourceRef to a StatefulSet's claim templates, so that the controller provides the volumes
of its new PVCs. A claim template cannot be edited, so the StatefulSet is deleted and created again, with your own rights.
No pod restarts, and the PVCs that exist stay as they are.`,
		Example: `  kubectl ordinal use-populator sts/db
  kubectl ordinal use-populator sts/db --remove`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeSets,
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.operate(cmd, args, func(s operate.Session) error { return s.UsePopulator(cmd.Context(), args[0], o) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.Remove, "remove", false, "take the populator out of the claim templates")
	flags.BoolVarP(&o.Yes, "yes", "y", false, "go ahead without asking")
	flags.BoolVar(&o.DryRun, "dry-run", false, "check and show what would happen, and change nothing")
	return cmd
}

func (p *plugin) completeSets(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	targets, directive := p.completeMembers(true)(cmd, args, typed)
	return sift.Only(targets, func(target string) bool { return cluster.ParseTarget(target).Kind == cluster.SetTarget }), directive
}
