package page

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// A Progress shows what is being waited for. On a terminal each step has one line, which is redrawn
// with the step's time. Anywhere else each change is a new line.
type Progress struct {
	Out           io.Writer
	step, message string
	since         time.Time
	drawn         int // the length of the line that is still open
}

// Terminal returns the descriptor of a stream that is one.
func Terminal(stream any) (fd int, is bool) {
	file, is := stream.(*os.File)
	if !is {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// Show says what step waits for.
func (p *Progress) Show(step, message string) {
	step, message = text.Safe(step), text.Safe(message)
	if step == p.step && message == p.message {
		return
	}
	if step != p.step {
		p.End()
		p.since = time.Now()
	}
	p.step, p.message = step, message
	switch _, live := Terminal(p.Out); {
	case live:
		p.Draw()
	case message == "":
		fmt.Fprintln(p.Out, step)
	default:
		fmt.Fprint(p.Out, Line(step+": ", message))
	}
}

// Draw needs only a carriage return, which every terminal has. That cannot undo a line that has wrapped, so it cuts the line.
func (p *Progress) Draw() {
	fd, live := Terminal(p.Out)
	if !live || p.step == "" {
		return
	}
	line := []rune(fmt.Sprintf("%-8s %6s  %s", p.step, Brief(time.Since(p.since).Truncate(time.Second)), p.message))
	if width, _, err := term.GetSize(fd); err == nil && width > 4 && len(line) >= width {
		line = append(line[:width-4], '.', '.', '.')
	}
	fmt.Fprintf(p.Out, "\r%-*s", p.drawn, string(line))
	p.drawn = len(line)
}

// End closes the step's line. What a step waited for is of no interest once it is over.
func (p *Progress) End() {
	if p.drawn > 0 {
		p.message = ""
		p.Draw()
		fmt.Fprintln(p.Out)
	}
	p.step, p.drawn = "", 0
}

// Pause returns after d, or once ctx has ended.
func (p *Progress) Pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
		p.Draw()
	}
}
