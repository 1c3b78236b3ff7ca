package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/selftest"
)

func newSelftest(p *plugin) *cobra.Command {
	var o selftest.Options
	var size, cleanup string
	cmd := &cobra.Command{
		Use:   "selftest (--class NAME | --cleanup RUN)",
		Short: "Try on a StorageClass what csi-ordinal depends on",
		Long: `Try on your own storage whether two volumes are separate, where a snapshot restores, whether it outlives its
volume, whether a volume grows, and whether a second node can mount it. Then run a restore, a move and an undo.
It works in a namespace of its own, says what it will create, and asks. It prints the results and the
annotations that follow from them, and removes everything, after Ctrl-C too.`,
		Example: `  kubectl ordinal selftest --class gp3
  kubectl ordinal selftest --cleanup ordinal-selftest-x7k2pq9d`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := notEmpty(cmd, "class", "cleanup", "image"); err != nil {
				return err
			}
			o.Format = cmd.Flag("output").Value.String()
			switch o.Size, err = resource.ParseQuantity(size); {
			case err != nil || o.Size.CmpInt64(1<<20) < 0 || o.Size.CmpInt64(1<<50) > 0:
				return fmt.Errorf("--size is %q; make it a size from 1Mi to 1Pi, such as 10Gi", size)
			case o.Timeout < time.Second:
				return errors.New("--timeout must be at least 1s")
			case o.DriverErrorWait < time.Second:
				return errors.New("--driver-error-wait must be at least 1s")
			}
			return p.operate(cmd, args, func(s operate.Session) error {
				if cleanup != "" {
					return selftest.Cleanup(cmd.Context(), s.Session, cleanup, o)
				}
				return selftest.Run(cmd.Context(), s.Session, o)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Class, "class", "", "the StorageClass to try")
	flags.StringVar(&cleanup, "cleanup", "", "only remove what the killed `run` of this name has left")
	flags.StringVar(&o.Image, "image", "", "an image with a shell for the test's pods (default: the installed tools image)")
	flags.StringVar(&size, "size", "1Gi", "the `size` of the volumes")
	flags.BoolVarP(&o.Yes, "yes", "y", false, "go ahead without asking")
	flags.Var(text.NewDurationFlag(&o.Timeout, 10*time.Minute), "timeout",
		"give up one wait, such as that for a volume or a snapshot, after this long")
	flags.Var(text.NewDurationFlag(&o.DriverErrorWait, time.Minute), "driver-error-wait",
		"how long the driver must go on refusing before that counts as a no")
	addFormats(cmd, "json", "yaml")
	cmd.MarkFlagsOneRequired("class", "cleanup")
	for _, other := range []string{"class", "image", "size", "output"} {
		cmd.MarkFlagsMutuallyExclusive("cleanup", other)
	}
	return cmd
}
