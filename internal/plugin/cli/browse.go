package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/browse"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

func newBrowse(p *plugin) *cobra.Command {
	o := browse.Defaults()
	cmd := &cobra.Command{
		Use:   "browse (MEMBER | deploy/NAME | pvc/NAME) (--from NAME | --from-volume [TEMPLATE=]PV) [-- COMMAND...]",
		Short: "Look inside a snapshot or a kept volume",
		Long: `Run a shell or one command in a pod that has a snapshot or a kept volume, read-only, at the member's own paths.
The member is not touched. Standard output has only the command's output, and the exit status is the command's.
The pod and its temporary volumes are removed afterwards, also if this program is killed.`,
		Example: `  kubectl ordinal browse db-1 --from before-upgrade
  kubectl ordinal browse db-1 --from latest -- tar -C /data -c . > data.tar
  kubectl ordinal browse db-1 --from-volume pvc-4f1c --image postgres:17 -- pg_controldata /data/pgdata`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return p.completeMembers(false)(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, o.Command = args[:dash], args[dash:]
				if len(o.Command) == 0 {
					return errors.New("there is no command after --; name one, or leave -- out to get a shell")
				}
			}
			if args = cluster.JoinKind(args); len(args) != 1 {
				return errors.New("name one member, and put the command after --")
			}
			if err := notEmpty(cmd, "from", "image"); err != nil {
				return err
			}
			if o.Timeout < time.Second {
				return errors.New("--timeout must be at least 1s")
			}
			var status int
			err := p.operate(cmd, args, func(s operate.Session) (err error) {
				status, err = browse.Run(cmd.Context(), s.Session, args[0], o)
				return err
			})
			if err == nil && status != 0 {
				return exitError(status)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.From, "from", "", "the name of a snapshot of the member, or latest")
	flags.StringArrayVar(&o.FromVolumes, "from-volume", nil, "a kept PV, as `[TEMPLATE=]PV`; may be repeated for other claim templates")
	flags.StringVar(&o.Image, "image", "", "an image that has sh and sleep (default: the installed tools image)")
	flags.Var(text.NewDurationFlag(&o.Timeout, o.Timeout), "timeout", "give up if the pod has not started after this long; the command has no limit")
	cmd.MarkFlagsOneRequired("from", "from-volume")
	cmd.MarkFlagsMutuallyExclusive("from", "from-volume")
	return cmd
}
