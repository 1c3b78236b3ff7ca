package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/schedules"
)

func newSchedule(p *plugin) *cobra.Command {
	var o schedules.Options
	var output string
	var driverErrorWait time.Duration
	cmd := &cobra.Command{
		Use:   "schedule (MEMBER | sts/NAME | deploy/NAME | pvc/NAME) --cron SPEC --retain N|TIERS",
		Short: "Take snapshots on a schedule, and delete old ones",
		Long: `Create a CronJob that runs snapshot, with a ServiceAccount, a Role and a RoleBinding of its own. Nothing is asked.
Running the command again updates the schedule. list --schedules shows schedules, and unschedule removes one.`,
		Example: `  kubectl ordinal schedule sts/db --cron '15 3 * * *' --time-zone Europe/Berlin --retain 7
  kubectl ordinal schedule sts/db --cron @hourly --retain hourly=24,daily=7 --dry-run -o yaml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("driver-error-wait") {
				o.DriverErrorWait = &driverErrorWait
			}
			o.Printer = map[string]printers.ResourcePrinter{"yaml": &printers.YAMLPrinter{}, "json": &printers.JSONPrinter{}}[output]
			if output != "" && o.Printer == nil {
				return fmt.Errorf("-o is %q; make it yaml or json", output)
			}
			if err := checkSchedule(cmd, &o); err != nil {
				return err
			}
			return p.operate(cmd, args, func(s operate.Session) error {
				return schedules.Session{Session: s.Session}.Schedule(cmd.Context(), args[0], o)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Cron, "cron", "", "when to take a snapshot, as in '15 3 * * *' or @hourly")
	addTierFlags(cmd, &o.Retain, "the time zone of --cron, and where the days of --retain end")
	flags.Var(nameFlag(&o.Name), "name", "the name of the schedule and its objects (default: from the target, as in snapshot-sts-db)")
	flags.StringVar(&o.Image, "image", "", "an image that has kubectl-ordinal (default: the tools image)")
	flags.StringArrayVar(&o.PullSecrets, "pull-secret", nil, "the `name` of a Secret that pulls the image; may be repeated (default: the workload's)")
	flags.StringVar(&o.Class, "class", "", "the VolumeSnapshotClass (default: the driver's default, or its only one)")
	flags.BoolVar(&o.AllowSkew, "allow-skew", false, "accept that a running member's several claims are not captured at one instant")
	flags.Var(text.NewDurationFlag(&o.Timeout, schedule.DefaultTimeout), "timeout", "how long one run may take, with its retries")
	flags.Var(text.NewDurationFlag(&driverErrorWait, time.Minute), "driver-error-wait",
		"how long the driver must go on refusing a snapshot before that counts as final")
	flags.BoolVar(&o.DryRun, "dry-run", false, "check and show the schedule, and change nothing")
	flags.StringVarP(&output, "output", "o", "", "print the objects as yaml or json, and all else to standard error")
	completeWith(cmd, "output", "yaml", "json")
	addHookFlags(cmd, &o.Hook, &o.CutsBeforeReady)
	return cmd
}

// checkSchedule makes the checks that need no cluster, and reads the cron line.
func checkSchedule(cmd *cobra.Command, o *schedules.Options) (err error) {
	badSecret := slices.IndexFunc(o.PullSecrets, func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
	switch {
	case !cmd.Flags().Changed("cron"):
		return errors.New("say when to take snapshots, as in --cron '15 3 * * *'")
	case o.Retain.IsZero():
		return errors.New("say which snapshots to keep, as in --retain 7 or --retain hourly=24,daily=7")
	case o.Timeout < time.Second:
		return errors.New("--timeout must be at least 1s")
	case o.DriverErrorWait != nil && *o.DriverErrorWait < 0:
		return errors.New("--driver-error-wait must not be negative")
	case strings.ContainsFunc(o.Image, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("--image %q is no image's name", o.Image)
	case badSecret >= 0:
		return fmt.Errorf("--pull-secret %q is no Secret's name", o.PullSecrets[badSecret])
	}
	o.Cron = strings.Join(strings.Fields(o.Cron), " ")
	if o.Timetable, err = schedule.ParseTimetable(o.Cron, cmp.Or(o.Retain.Zone, time.UTC)); err != nil {
		return fmt.Errorf("--cron %q: %s", o.Cron, text.Safe(err.Error()))
	}
	return notEmpty(cmd, "image", "class")
}

func newUnschedule(p *plugin) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:               "unschedule (MEMBER | sts/NAME | deploy/NAME | pvc/NAME) [--name NAME]",
		Short:             "Remove a schedule, and keep its snapshots",
		Long:              `Delete a schedule's CronJob, ServiceAccount, Role and RoleBinding. No snapshot is deleted, and nothing is asked.`,
		Example:           `  kubectl ordinal unschedule sts/db`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeMembers(true),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.operate(cmd, args, func(s operate.Session) error {
				return schedules.Session{Session: s.Session}.Unschedule(cmd.Context(), args[0], name)
			})
		},
	}
	cmd.Flags().Var(nameFlag(&name), "name", "the schedule's name, if the target has several")
	return cmd
}
