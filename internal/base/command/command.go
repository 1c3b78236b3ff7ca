// Package command is what the long-running programs share: logging, and how they start and stop.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/version"
)

// Program is a set of flags and what to do with them.
type Program interface {
	Register(flags *flag.FlagSet)
	// Run returns nil once ctx has ended.
	Run(ctx context.Context) error
}

// Main runs program with this process's arguments until SIGTERM, and returns the exit code.
// Whatever stops the start is one line on stderr.
func Main(name, summary string, program Program) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	defer klog.Flush()

	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	showVersion := flags.Bool("version", false, "Print the version and exit.")
	logging := flag.NewFlagSet("", flag.ContinueOnError)
	klog.InitFlags(logging)
	// Past level 7, client-go prints the bodies of replies, and a PV holds its volume's context.
	flags.Func("v", "The log `level`, from 0 to 7.", func(level string) error { return setVerbosity(logging, level) })
	program.Register(flags)

	code, err := 2, Parse(flags, os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Printf("%s %s\n\nFlags:\n", name, summary)
		flags.SetOutput(os.Stdout)
		flags.PrintDefaults()
		return 0
	case err == nil && *showVersion:
		fmt.Println(name, version.String())
		return 0
	case err == nil:
		code, err = 1, program.Run(ctx)
	}
	if err == nil {
		return 0
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, strings.Join(strings.Fields(err.Error()), " "))
	return code
}

func setVerbosity(logging *flag.FlagSet, text string) error {
	level, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("must be a number, 0 or more")
	}
	return logging.Set("v", strconv.FormatUint(min(level, 7), 10))
}

// Parse reads args, and refuses arguments that are no flags and durations below zero.
func Parse(flags *flag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w; see --help", err)
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0))
	}
	var err error
	flags.Visit(func(f *flag.Flag) {
		if getter, ok := f.Value.(flag.Getter); ok {
			if d, ok := getter.Get().(time.Duration); ok && d < 0 {
				err = fmt.Errorf("--%s is %s; it cannot be negative", f.Name, d)
			}
		}
	})
	return err
}
