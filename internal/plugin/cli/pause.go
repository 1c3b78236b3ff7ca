package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newPause(p *plugin) *cobra.Command {
	return newSteering(p, operate.Pause, "Let a rollout finish its present member, and start no other")
}

func newResume(p *plugin) *cobra.Command {
	return newSteering(p, operate.Resume, "Let a paused rollout go on")
}

func newCancel(p *plugin) *cobra.Command {
	return newSteering(p, operate.Cancel, "End a rollout, and put back the member that it is changing")
}

func newSteering(p *plugin, verb operate.Steering, short string) *cobra.Command {
	return &cobra.Command{
		Use:     string(verb) + " (rollout/NAME | sts/NAME | deploy/NAME | pvc/NAME | batch/NAME)",
		Short:   short,
		Long:    short + ". A batch is all the rollouts of one run of evacuate.",
		Example: "  kubectl ordinal " + string(verb) + " sts/db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.operate(cmd, args, func(s operate.Session) error { return s.Steer(cmd.Context(), verb, args[0]) })
		},
	}
}
