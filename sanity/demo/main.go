// Command demo shows the proxy's three jobs with real proxy and driver processes. It plays the
// parts of Kubernetes itself, so it needs no cluster and no root: only ordinal-proxy and
// reference-driver in its own folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // a reader that leaves early must not cut the cleanup short
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:], os.Stdout)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	if len(args) > 0 {
		return fmt.Errorf("argument %q is not known; the demo takes none", args[0])
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return fmt.Errorf("find own folder: %w", err)
	}
	c := &cluster{programs: filepath.Dir(self)}
	defer func() { err = errors.Join(err, c.stop()) }()
	if err := c.start(ctx); err != nil {
		return err
	}
	s := &story{cluster: c, out: out}
	for _, chapter := range []func(context.Context) error{s.record, s.guard, s.rewrite} {
		if err := chapter(ctx); err != nil {
			return err
		}
	}
	return nil
}
