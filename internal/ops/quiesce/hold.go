package quiesce

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/tools/remotecommand"

	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
)

//go:embed wrapper.sh
var wrapper string

// lastWordsWait is how long output is waited for after a hook's end. A daemon that the hook has started may keep the stream open.
const lastWordsWait = time.Second

// A hold is a hook in one container.
type hold struct {
	hook.Writer
	input *io.PipeWriter
	// quiet is closed once the hook has printed its line.
	quiet chan struct{}
	// done is closed once nothing more will be heard. Only then may the record be read.
	done chan struct{}
	record
}

// A lostError ends the cut. The hold's verdict has the words for it.
type lostError struct{ hold *hold }

func (e *lostError) Error() string { return "the hook in pod " + e.hold.Pod.Name + " is not held" }

// start calls lose as soon as the hook is known not to be held. ctx bounds the stream, and not the hook.
func start(ctx context.Context, exec Exec, h hook.Hook, w hook.Writer, lose context.CancelCauseFunc) *hold {
	ctx, hangUp := context.WithCancel(ctx)
	requests, input := io.Pipe()
	reports, output := io.Pipe()
	held := &hold{Writer: w, input: input, quiet: make(chan struct{}), done: make(chan struct{})}

	// The hook travels on standard input, since the command line goes into the API server's audit log.
	script := h.Command + "\n"
	seconds := func(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) }
	command := []string{
		"sh", "-c", fmt.Sprintf("self=csi-ordinal-hook-%s\n%s", w.Pod.UID, wrapper), "sh",
		seconds(h.Timeout), seconds(h.Timeout + grace), strconv.Itoa(strings.Count(script, "\n")), seconds(h.Timeout + resumeGrace),
	}
	streams := remotecommand.StreamOptions{Stdin: io.MultiReader(strings.NewReader(script), requests), Stdout: output, Stderr: output}
	go func() { output.CloseWithError(exec(ctx, w.Pod, w.Container, command, streams)) }()
	go func() {
		lines := bufio.NewScanner(reports)
		for lines.Scan() {
			before := held.record
			held.note(lines.Text())
			if held.wasQuiet && !before.wasQuiet {
				close(held.quiet)
			}
			if held.ended && !before.ended {
				time.AfterFunc(lastWordsWait, hangUp)
			}
			if held.closedEarly || held.endedEarly {
				lose(&lostError{held})
			}
		}
		held.streamErr = lines.Err()
		hangUp()
		reports.Close()
		input.Close()
		lose(&lostError{held})
		close(held.done)
	}()
	return held
}

// release does not wait, since a stream that has stalled takes no input.
func (h *hold) release() {
	go func() {
		fmt.Fprintln(h.input, reportAsked)
		h.input.Close()
	}()
}
