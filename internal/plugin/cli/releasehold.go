package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/inspect"
)

func newReleaseHold(p *plugin) *cobra.Command {
	var node, reason string
	cmd := &cobra.Command{
		Use:   "release-hold TARGET --node HOLDER --reason TEXT",
		Short: "End a dead node's hold on a volume",
		Long: `End a node's hold, so that another may mount the volume, and note who did so and why.
Make sure first that the node is off: if it still writes, there will be two writers.

` + targetHelp,
		Example:           `  kubectl ordinal release-hold db-1 --node worker-3 --reason "powered off, ticket 4711"`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if node == "" || strings.TrimSpace(reason) == "" {
				return errors.New("give both --node, the holder, and --reason, why it is safe")
			}
			config, err := p.restConfig()
			if err != nil {
				return err
			}
			api, err := kube.NewClient(config)
			if err != nil {
				return err
			}
			return p.inspect(cmd, args, func(s inspect.Session) error {
				return s.ReleaseHold(cmd.Context(), ledger.InCluster(api), args[0], node, reason)
			})
		},
	}
	cmd.Flags().StringVar(&node, "node", "", "the holder; any other node is refused")
	cmd.Flags().StringVar(&reason, "reason", "", "why this is safe, for the volume's history")
	return cmd
}
