package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// operate runs a verb in a session, and lays its error out for a terminal.
func (p *plugin) operate(cmd *cobra.Command, args []string, verb func(operate.Session) error) (err error) {
	defer func() {
		if err != nil {
			err = page.Error(err)
		}
	}()
	config, err := p.restConfig()
	if err != nil {
		return err
	}
	invocation := session.Invocation{IOStreams: p.IOStreams, Words: append([]string{cmd.Name()}, args...)}
	if invocation.Namespace, _, err = p.config.ToRawKubeConfigLoader().Namespace(); err != nil {
		return fmt.Errorf("read the kubeconfig: %w", err)
	}
	invocation.ClusterFlags = clusterFlags(cmd)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if cmd.InheritedFlags().Lookup(flag.Name) == nil {
			invocation.Words = append(invocation.Words, asTyped(flag)...)
		}
	})
	connected, err := session.Connect(config, invocation)
	if err != nil {
		return err
	}
	return verb(operate.Session{Session: connected})
}

// addSwapFlags adds what restore, move and undo share, and checks it before the verb runs.
func addSwapFlags(cmd *cobra.Command, o *operate.SwapOptions) {
	var output string
	flags := cmd.Flags()
	flags.BoolVarP(&o.Yes, "yes", "y", false, "go ahead without asking")
	flags.BoolVar(&o.DryRun, "dry-run", false, "check and show what would happen, and change nothing")
	flags.StringVarP(&output, "output", "o", "", "print the VolumeSwap or VolumeRollout as yaml or json, and all else to standard error")
	flags.BoolVar(&o.Wait, "wait", true, "follow the swap until the members are Ready")
	flags.Var(text.NewDurationFlag(&o.Timeout, 0), "timeout", "stop waiting after this long, and let the swap go on; 0 is no limit")
	flags.Var(text.NewDurationFlag(&o.Deadline, 30*time.Minute), "deadline", "put everything back if the time from stop to start takes longer")
	flags.Var(text.NewDurationFlag(&o.PrepareDeadline, 24*time.Hour), "prepare-deadline",
		"put everything back if preparing, while the members still run, takes longer; --deadline, if given alone, bounds preparing too")
	flags.BoolVar(&o.Force, "force", false, "go on where the checks cannot tell whether a pod can run beside its new volumes")
	flags.Var(text.NewDurationFlag(&o.KeepFor, 7*24*time.Hour), "keep-for", "how long the old volumes are kept at least; a longer keep-for annotation counts instead")
	flags.BoolVar(&o.DisableEviction, "disable-eviction", false, "delete the pods in place of evicting them, which ignores disruption budgets")
	completeWith(cmd, "output", "yaml", "json")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		o.Printer = map[string]printers.ResourcePrinter{"yaml": &printers.YAMLPrinter{}, "json": &printers.JSONPrinter{}}[output]
		switch {
		case output != "" && o.Printer == nil:
			return fmt.Errorf("-o is %q; make it yaml or json", output)
		case o.Timeout < 0:
			return errors.New("--timeout must not be negative")
		case o.Deadline < time.Second:
			return errors.New("--deadline must be at least 1s")
		case o.PrepareDeadline < time.Second:
			return errors.New("--prepare-deadline must be at least 1s")
		case o.KeepFor < time.Second:
			return errors.New("--keep-for must be at least 1s")
		}
		o.PrepareDeadlineGiven = flags.Changed("prepare-deadline")
		if flags.Changed("deadline") && !o.PrepareDeadlineGiven {
			o.PrepareDeadline = 0
		}
		return nil
	}
}
