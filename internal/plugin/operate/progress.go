package operate

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A progress shows what is being waited for. On a terminal each step has one line, which is redrawn
// with the step's time. Anywhere else each change is a new line.
type progress struct {
	out           io.Writer
	step, message string
	since         time.Time
	drawn         int // the length of the line that is still open
}

func newProgress(out io.Writer) *progress { return &progress{out: out} }

// terminal returns the descriptor of a stream that is one.
func terminal(stream any) (fd int, is bool) {
	file, is := stream.(*os.File)
	if !is {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func (p *progress) show(step, message string) {
	step, message = text.Safe(step), text.Safe(message)
	if step == p.step && message == p.message {
		return
	}
	if step != p.step {
		p.end()
		p.since = time.Now()
	}
	p.step, p.message = step, message
	switch _, live := terminal(p.out); {
	case live:
		p.draw()
	case message == "":
		fmt.Fprintln(p.out, step)
	default:
		fmt.Fprint(p.out, page.Wrap(step+": ", message))
	}
}

// draw needs only a carriage return, which every terminal has. That cannot undo a line that has wrapped, so it cuts the line.
func (p *progress) draw() {
	fd, live := terminal(p.out)
	if !live || p.step == "" {
		return
	}
	line := []rune(fmt.Sprintf("%-8s %6s  %s", p.step, brief(time.Since(p.since).Truncate(time.Second)), p.message))
	if width, _, err := term.GetSize(fd); err == nil && width > 4 && len(line) >= width {
		line = append(line[:width-4], '.', '.', '.')
	}
	fmt.Fprintf(p.out, "\r%-*s", p.drawn, string(line))
	p.drawn = len(line)
}

// end closes the step's line. What a step waited for is of no interest once it is over.
func (p *progress) end() {
	if p.drawn > 0 {
		p.message = ""
		p.draw()
		fmt.Fprintln(p.out)
	}
	p.step, p.drawn = "", 0
}

// pause returns after d, or once ctx has ended.
func (p *progress) pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
		p.draw()
	}
}
