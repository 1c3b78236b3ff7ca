package quiesce

import (
	"errors"
	"fmt"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
)

// The first words of the lines that wrapper.sh prints.
const (
	reportNoSleep = "nosleep"
	reportBusy    = "busy"
	reportStarted = "started"
	reportQuiet   = "quiet"
	reportSaid    = "said"
	// reportAsked is our own request to let go, as the wrapper repeats it.
	reportAsked = "asked"
	reportLate  = "late"
	// reportClosing comes before the hook's input is closed, whatever the cause.
	reportClosing = "closing"
	reportOverdue = "overdue"
	reportEnded   = "ended"
)

// mostSaid bounds the lines that an error repeats.
const mostSaid = 5

// A record is what the wrapper has reported of one hook.
type record struct {
	// obstacle is why the wrapper did not start the hook.
	obstacle                                 string
	started, wasQuiet, asked, closing, ended bool
	// closedEarly is set if the hook's input was closed before we had asked, and endedEarly if the hook ended before that.
	closedEarly, endedEarly bool
	// late is set if the time limit has passed, and overdue if the grace after it has too.
	late, overdue bool
	status        string
	// said has the last lines of the hook's standard error, or of the container runtime's.
	said      []string
	streamErr error
}

func (r *record) note(line string) {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "":
	case reportNoSleep:
		r.obstacle = "needs the program sleep, which the container lacks; name another with --hook-container"
	case reportBusy:
		r.obstacle = "did not start, since process " + rest + " there holds another hook; try again once that has ended"
	case reportStarted:
		r.started = true
	case reportQuiet:
		r.wasQuiet = r.wasQuiet || !r.closing
	case reportAsked:
		r.asked = true
	case reportLate:
		r.late = true
	case reportClosing:
		r.closing, r.closedEarly = true, !r.asked
	case reportOverdue:
		r.overdue = true
	case reportEnded:
		r.ended, r.endedEarly, r.status = true, !r.closing, rest
	case reportSaid:
		r.remember(rest)
	default:
		r.remember(line)
	}
}

func (r *record) remember(line string) {
	r.said = append(r.said, line)
	r.said = r.said[max(0, len(r.said)-mostSaid):]
}

func (r *record) mayStillRun() bool { return r.started && !r.ended }

// fault is empty only if the hook was held until we asked it to let go, and has then ended well.
func (r *record) fault(h hook.Hook) string {
	limit := text.Duration(h.Timeout)
	switch {
	case r.obstacle != "":
		return r.obstacle
	case !r.started && strings.Contains(fmt.Sprint(r.streamErr, r.said), "executable file"):
		return "needs a shell, and the container has no sh; name a container that has one with --hook-container"
	case !r.started:
		return "did not start: " + r.streamEnd()
	case r.endedEarly && r.status != "0":
		return "failed with status " + r.status + " before it was released"
	case r.endedEarly:
		return "ended with status 0 before it was released; a hook must print a line, and then wait for its standard input to close"
	case r.closedEarly && !r.late:
		return "was released too early, since its standard input broke"
	case r.closedEarly && !r.wasQuiet:
		return "printed no line within " + limit + "; a hook must print one once the application is quiet"
	case r.closedEarly:
		return "reached its time limit of " + limit + " before the driver had reported every snapshot as cut; raise --hook-timeout"
	case r.overdue, r.closing && !r.ended:
		return "did not end when its standard input closed"
	case !r.ended:
		return "was lost: " + r.streamEnd()
	case r.status != "0":
		return "ended with status " + r.status + " when it was released; check that the application goes on"
	}
	return ""
}

func (r *record) streamEnd() string {
	if r.streamErr == nil {
		return "its stream ended"
	}
	return r.streamErr.Error()
}

// verdict is the hold's fault as an error.
func (h *hold) verdict(of hook.Hook) error {
	fault := h.fault(of)
	if fault == "" {
		return nil
	}
	message := fmt.Sprintf("the hook in container %s of pod %s %s", h.Container, h.Pod.Name, fault)
	if len(h.said) > 0 {
		message += fmt.Sprintf(" (it said: %s)", text.Safe(strings.Join(h.said, " | ")))
	}
	return errors.New(message)
}
