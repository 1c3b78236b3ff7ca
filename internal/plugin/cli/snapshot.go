package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newSnapshot(p *plugin) *cobra.Command {
	var o operate.SnapshotOptions
	cmd := &cobra.Command{
		Use:   "snapshot (MEMBER | sts/NAME | deploy/NAME | pvc/NAME) [--name NAME]",
		Short: "Snapshot every claim of a member, a set or a Deployment, or one PVC",
		Long: `Take one VolumeSnapshot of each claim, under one name, and return when all are ready.
No pod stops, nothing is asked, and only an in-tree PV needs the controller.

A hook keeps the application quiet while the snapshot is cut. It is a shell command in the member's container,
which prints a line once the application is quiet, and resumes it when its standard input closes.
The workload's annotations under snapshot.csi-ordinal.io/ stand in for the hook's flags.`,
		Example: `  kubectl ordinal snapshot sts/db --name before-upgrade
  kubectl ordinal snapshot sts/db --retain 7
  kubectl ordinal snapshot sts/db --hook "$(cat pause.sh)" --together`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.DriverErrorWait < 0 || o.Timeout < 0 {
				return errors.New("--timeout and --driver-error-wait must not be negative")
			}
			if err := notEmpty(cmd, "name", "class"); err != nil {
				return err
			}
			return p.operate(cmd, args, func(s operate.Session) error { return s.Snapshot(cmd.Context(), args[0], o) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Name, "name", "", "the snapshot's name (default: the time in UTC)")
	flags.StringVar(&o.Class, "class", "", "the VolumeSnapshotClass (default: the driver's default, or its only one)")
	addRetainFlags(cmd, &o.Retain)
	flags.Var(text.NewDurationFlag(&o.DriverErrorWait, time.Minute), "driver-error-wait", "how long the driver must go on refusing a snapshot before that counts as final")
	flags.Var(text.NewDurationFlag(&o.Timeout, 0), "timeout", "stop waiting after this long, and let the snapshot go on; 0 is no limit")
	flags.BoolVar(&o.AllowSkew, "allow-skew", false, "accept that a running member's several claims are not captured at one instant")
	addHookFlags(cmd, &o.Hook, &o.CutsBeforeReady)
	return cmd
}

// addHookFlags fills in o before the verb runs. It sets the command's PreRunE.
func addHookFlags(cmd *cobra.Command, o *hook.Flags, cutsBeforeReady *[]string) {
	var timeout time.Duration
	var together bool
	flags := cmd.Flags()
	flags.StringVar(&o.Command, "hook", "", "a shell command that keeps the application quiet while the snapshot is cut")
	flags.StringVar(&o.Container, "hook-container", "", "the container of the hook (default: the one that can write to a claim)")
	flags.Var(text.NewDurationFlag(&timeout, hook.DefaultTimeout), "hook-timeout", "the longest time for which a hook is held")
	flags.BoolVar(&together, "together", false, "hold the hooks of all members at once, so that the set is captured at one point")
	flags.BoolVar(&o.Skip, "no-hook", false, "ignore the hook that the workload's annotations ask for")
	flags.StringSliceVar(cutsBeforeReady, profile.CutsBeforeReady, nil,
		"a VolumeSnapshotClass whose data is fixed at a snapshot's creationTime, so that a hook need not wait until that is ready")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("hook-timeout") {
			o.Timeout = &timeout
		}
		if flags.Changed("together") {
			o.Together = &together
		}
		return notEmpty(cmd, "hook", "hook-container")
	}
}
