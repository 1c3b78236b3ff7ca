// Command reference-driver serves a small CSI driver that keeps its volumes in folders.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/base/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "reference-driver:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var config reference.Config
	flags := flag.NewFlagSet("reference-driver", flag.ContinueOnError)
	flags.StringVar(&config.Endpoint, "endpoint", "", "`address` of the socket to listen on")
	flags.StringVar(&config.Root, "root", "", "`folder` with all state, shared by every process of the driver")
	flags.StringVar(&config.Name, "name", reference.DefaultName, "the driver's `name`")
	flags.StringVar(&config.NodeID, "node-id", "", "this node's `ID`")
	flags.StringVar(&config.Zone, "zone", "", "this node's `zone`")
	zoneFile := flags.String("zone-file", "", "`file` that has this node's zone")
	flags.StringVar(&config.ZoneKey, "zone-key", reference.ZoneKey, "the topology `key` of a zone")
	flags.StringVar(&config.Region, "region", "", "report this `region` beside each zone")
	flags.BoolVar(&config.Attach, "attach", false, "offer ControllerPublishVolume")
	flags.BoolVar(&config.Stage, "stage", false, "offer NodeStageVolume")
	flags.BoolVar(&config.Block, "block", false, "offer block volumes")
	flags.StringVar(&config.MountTable, "mount-table", "", "link instead of mounting, and list the links in this `file` as /proc/self/mountinfo would")
	flags.StringVar(&config.CallLog, "call-log", "", "append a line of JSON for each call to this `file`")
	addQuirkFlags(flags, &config)
	showVersion := flags.Bool("version", false, "print the version and exit")

	flags.SetOutput(io.Discard) // a wrong flag gets one line
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(out)
		flags.Usage()
		return nil
	case err != nil:
		return err
	case flags.NArg() > 0:
		return fmt.Errorf("argument %q is not a flag", flags.Arg(0))
	case *showVersion:
		_, err := fmt.Fprintln(out, "reference-driver", version.String())
		return err
	case *zoneFile != "" && config.Zone != "":
		return errors.New("set --zone or --zone-file, not both")
	case *zoneFile != "":
		zone, err := os.ReadFile(*zoneFile)
		if err != nil {
			return fmt.Errorf("read --zone-file: %w", err)
		}
		if config.Zone = strings.TrimSpace(string(zone)); config.Zone == "" {
			return fmt.Errorf("--zone-file %q is empty", *zoneFile)
		}
	}
	return reference.Serve(ctx, config)
}

// addQuirkFlags adds the flags that make the driver behave as some real one does.
func addQuirkFlags(flags *flag.FlagSet, config *reference.Config) {
	flags.Func("quirk", "imitate a real driver, by `name`: ignore-topology, no-topology, no-snapshots, zonal-snapshots, "+
		"bare-retry, shared-folders, hidden-folders or dependent-snapshots; may be repeated",
		func(name string) error {
			config.Quirks = append(config.Quirks, name)
			return nil
		})
	flags.BoolVar(&config.Fence, "fence", false,
		"attach a volume to one node at a time, and cut that node off on detach; without this, a detach does nothing")
	flags.IntVar(&config.MaxSnapshots, "max-snapshots", 0, "the `number` of snapshots that one volume can have; 0 is no limit")
	flags.DurationVar(&config.SnapshotInterval, "snapshot-interval", 0, "the least `time` between two snapshots of one volume")
	flags.DurationVar(&config.SnapshotDelay, "snapshot-delay", 0, "the `time` for which a new snapshot is not ready")
	flags.DurationVar(&config.RestoreDelay, "restore-delay", 0,
		"the `time` for which a restored volume cannot be used, and still needs its snapshot")
	flags.Func("fail", "fail the first calls of a method, by `METHOD=CODE:CALLS` as in CreateSnapshot=Unavailable:3; may be repeated",
		func(text string) error {
			failure, err := reference.ParseFailure(text)
			config.Failures = append(config.Failures, failure)
			return err
		})
}
