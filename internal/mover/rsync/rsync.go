//go:build linux

// Package rsync runs the two ends of rsync, and carries their stream over a connection that the caller provides.
package rsync

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Stream leads to the other end of rsync.
type Stream interface {
	// Pour sends all that from has, and then its end.
	Pour(from io.Reader) error
	// Drain writes what the other end pours to to. It reads up to the end even if to fails.
	Drain(to io.Writer) error
	// Close makes Pour and Drain return.
	Close() error
}

// shared are the options of both ends. The receiver takes none from the sender.
var shared = []string{
	"-lptgoD", "--dirs", "--relative", // -a, but for the listed paths only
	"-HAXX", // the second X includes attributes that are named like rsync's own
	"--numeric-ids", "--modify-window=-1",
	"--ignore-times", // the list has only what must be copied
	"--inplace",      // a target need not have room for a second copy of a file
	"--force", "--open-noatime",
	"--filter=-x security.selinux", "--filter=-x system.*",
}

// remoteShell stands in for ssh. It joins rsync to descriptor 3 for sending, and to descriptor 4 for receiving.
const remoteShell = `sh -c 'exec 5<&0; cat <&5 >&3 4<&- & exec cat <&4 3>&- 5<&-'`

// CheckInstalled fails unless the PATH has the programs that a copy runs.
func CheckInstalled() error {
	for _, program := range []string{"rsync", "sh", "cat"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("the mover's image has no %s on its PATH", program)
		}
	}
	return nil
}

// Send copies the entries at paths below root, and nothing inside them. It calls copied with each count of entries done.
func Send(ctx context.Context, stream Stream, root string, paths []string, copied func(int64)) (Exit, error) {
	args := slices.Concat(shared, []string{
		"--files-from=-", "--from0", "--ignore-missing-args", "--out-format=.",
		"--blocking-io", "--rsh=" + remoteShell, ".", "receiver:.",
	})
	return run(ctx, stream, root, args, func(p *process, out, in channel) {
		// Without the slash, a name that starts with # or ; would be a comment.
		p.Stdin = strings.NewReader("/" + strings.Join(paths, "\x00/") + "\x00")
		p.Stdout = lineCounter(copied)
		p.ExtraFiles = append(p.ExtraFiles, out.theirs, in.theirs)
	})
}

// Receive writes what Send copies into root. With makeHoles, runs of zeros become holes,
// for which rsync 3.5 needs almost twice the CPU time.
func Receive(ctx context.Context, stream Stream, root string, makeHoles bool) (Exit, error) {
	// After -e come the protocol features that rsync 3.2 and later offer to a server.
	args := slices.Concat([]string{"--server", "-e.LsfxCIvu"}, shared)
	if makeHoles {
		args = append(args, "--sparse")
	}
	return run(ctx, stream, root, append(args, ".", "."), func(p *process, out, in channel) {
		p.Stdin, p.Stdout = in.theirs, out.theirs
	})
}

// run returns an error only if rsync did not start, or the stream is of no more use.
func run(ctx context.Context, stream Stream, root string, args []string, connect func(p *process, out, in channel)) (Exit, error) {
	out, err := newChannel()
	if err != nil {
		return Exit{}, err
	}
	defer out.close()
	in, err := newChannel()
	if err != nil {
		return Exit{}, err
	}
	defer in.close()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := newProcess(ctx, root, args)
	connect(p, out, in)
	if err := p.Start(); err != nil {
		return Exit{}, fmt.Errorf("start rsync: %w", err)
	}
	_, _ = out.theirs.Close(), in.theirs.Close()

	var pumps errgroup.Group
	pump := func(carry func() error) {
		pumps.Go(func() error {
			err := carry()
			if err != nil {
				cancel()
				_ = stream.Close()
			}
			return err
		})
	}
	pump(func() error { return stream.Pour(out.ours) })
	pump(func() error {
		defer in.ours.Close()
		return stream.Drain(in.ours)
	})
	exit := p.wait(ctx)
	return exit, pumps.Wait()
}

type lineCounter func(int64)

func (count lineCounter) Write(data []byte) (int, error) {
	count(int64(bytes.Count(data, []byte("\n"))))
	return len(data), nil
}
