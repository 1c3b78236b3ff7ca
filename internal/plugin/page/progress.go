package page

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// patience is how long a wait lasts before a log is told what is being waited for.
const patience = 2 * time.Second

// figuresEvery is the least time between two lines of figures in a log, within one step.
const figuresEvery = 15 * time.Second

// A Progress names each step once, with the time that it took. On a terminal the step's line is redrawn with its time
// and with what it waits for. Anywhere else, a wait that lasts gets a line of its own.
type Progress struct {
	Out io.Writer
	// Now is the clock. It is the real one if nil.
	Now func() time.Time

	step, wait       string
	began, waitBegan time.Time
	// figures change all the time. logged are the last that got a line, and loggedAt says when.
	figures, logged string
	loggedAt        time.Time
	// told are the waits of this step that have a line.
	told []string
	// drawn is the length of the line that is open on a terminal.
	drawn int
}

// Terminal returns the descriptor of a stream that is one.
func Terminal(stream any) (fd int, is bool) {
	file, is := stream.(*os.File)
	if !is {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func (p *Progress) now() time.Time {
	if p.Now != nil {
		return p.Now()
	}
	return time.Now()
}

// Show says what step waits for. wait may be empty.
func (p *Progress) Show(step, wait string) {
	step, wait = text.Safe(step), text.Safe(wait)
	if step != p.step {
		p.End()
		p.step, p.began = step, p.now()
		if _, live := Terminal(p.Out); !live {
			fmt.Fprint(p.Out, step, "...")
		}
	}
	if wait != p.wait {
		p.wait, p.waitBegan = wait, p.now()
	}
	p.Draw()
}

// Figures says how far the step has come. A terminal shows that in place of the wait, and a log gets a line now and then.
func (p *Progress) Figures(figures string) {
	p.figures = text.Safe(figures)
	p.Draw()
}

// Draw brings the output up to date with the time that has passed.
func (p *Progress) Draw() {
	switch fd, live := Terminal(p.Out); {
	case p.step == "":
	case live:
		p.redraw(fd, p.now().Sub(p.began).Truncate(time.Second))
	case p.wait != "" && p.now().Sub(p.waitBegan) >= patience && !slices.Contains(p.told, p.wait):
		p.tell(p.wait)
	case p.now().Sub(p.loggedAt) >= figuresEvery:
		p.logFigures()
	}
}

func (p *Progress) tell(line string) {
	if len(p.told) == 0 {
		fmt.Fprintln(p.Out)
	}
	p.told = append(p.told, line)
	fmt.Fprintln(p.Out, " ", line)
}

func (p *Progress) logFigures() {
	if p.figures != "" && p.figures != p.logged {
		p.logged, p.loggedAt = p.figures, p.now()
		p.tell(p.figures)
	}
}

// redraw needs only a carriage return, which every terminal has. That cannot undo a line that has wrapped, so it cuts the line.
func (p *Progress) redraw(fd int, took time.Duration) {
	line := []rune(strings.TrimSpace(fmt.Sprintf("%s... %s  %s", p.step, text.Duration(took), cmp.Or(p.figures, p.wait))))
	if width, _, err := term.GetSize(fd); err == nil && width > 4 && len(line) >= width {
		line = append(line[:width-4], '.', '.', '.')
	}
	fmt.Fprintf(p.Out, "\r%-*s", p.drawn, string(line))
	p.drawn = len(line)
}

// End closes the step with the time that it took.
func (p *Progress) End() {
	took := p.now().Sub(p.began).Round(100 * time.Millisecond)
	p.wait = ""
	fd, live := Terminal(p.Out)
	if !live {
		p.logFigures()
	}
	switch {
	case p.step == "":
	case live:
		p.redraw(fd, took)
		fmt.Fprintln(p.Out)
	case len(p.told) > 0:
		fmt.Fprintln(p.Out, "  took", text.Duration(took))
	default:
		fmt.Fprintln(p.Out, "", text.Duration(took))
	}
	p.step, p.figures, p.told, p.drawn = "", "", nil, 0
}

// Pause returns after d, or once ctx has ended.
func (p *Progress) Pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
		p.Draw()
	}
}
