// Package page lays text out for a terminal of 100 columns. Nothing that it is given can act on the terminal.
package page

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/width"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

const columns = 100

// Page is text that is being laid out. The zero value is empty.
type Page struct{ out strings.Builder }

func (p *Page) String() string { return p.out.String() }

// Gap adds an empty line, unless the page is empty.
func (p *Page) Gap() {
	if p.out.Len() > 0 {
		p.out.WriteString("\n")
	}
}

// Prose wraps message, with its later lines indented as far as label is long. label is the caller's own text.
func (p *Page) Prose(label, message string) {
	room := columns - len(label)
	var words []string
	for word := range strings.FieldsSeq(text.Safe(message)) {
		words = append(words, cut(word, room)...)
	}
	p.out.WriteString(label + strings.Join(fill(words, room), "\n"+strings.Repeat(" ", len(label))) + "\n")
}

// Command breaks a shell command's lines with backslashes, so that it can still be pasted.
// Each word is an operator, or comes from [text.Quote].
func (p *Page) Command(words []string) {
	const indent, more = "    ", "      "
	room := columns - len(more) - len(` \`)
	lines := fill(words, room)
	for i, line := range lines {
		if cells(line) > room { // it is one word
			lines[i] = strings.Join(cutWord(line, room), "\\\n")
		}
	}
	p.out.WriteString(indent + strings.Join(lines, " \\\n"+more) + "\n")
}

// cutWord splits a quoted word where a shell joins the pieces again, which is only outside quotes.
func cutWord(word string, room int) []string {
	open, inside := "", word
	if before, after, quoted := strings.Cut(word, "'"); quoted {
		open, inside = before+"'", strings.TrimSuffix(after, "'")
	}
	if open == "" {
		return cut(word, room)
	}
	var pieces []string
	piece := ""
	for inside != "" {
		size := len(string([]rune(inside)[0]))
		switch {
		case open == "'" && strings.HasPrefix(inside, `'\''`):
			size = len(`'\''`)
		case open != "'" && strings.HasPrefix(inside, `\\`):
			size = len(`\\`)
		case open != "'" && inside[0] == '\\':
			size = len(`\000`)
		}
		if cells(open+piece+inside[:size]) >= room {
			pieces, piece = append(pieces, open+piece+"'"), ""
		}
		piece, inside = piece+inside[:size], inside[size:]
	}
	return append(pieces, open+piece+"'")
}

// fill puts as many words on each line as fit.
func fill(words []string, room int) []string {
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && cells(lines[last])+1+cells(word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// cut splits s into pieces that each fit room.
func cut(s string, room int) []string {
	var pieces []string
	start, used := 0, 0
	for i, r := range s {
		if used += cells(string(r)); used > room {
			pieces, start, used = append(pieces, s[start:i]), i, cells(string(r))
		}
	}
	return append(pieces, s[start:])
}

// cells is how many columns s takes.
func cells(s string) int {
	n := 0
	for _, r := range s {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// Wrap is a page that holds only one piece of [Page.Prose].
func Wrap(label, message string) string {
	var p Page
	p.Prose(label, message)
	return p.String()
}

// Printf writes one wrapped sentence to w.
func Printf(w io.Writer, format string, args ...any) {
	fmt.Fprint(w, Wrap("", fmt.Sprintf(format, args...)))
}

// Error lays err out to follow "error: ". Each remedy gets a line of its own, and is never wrapped.
func Error(err error) error {
	const label = "error: "
	message, commands := err.Error(), ""
	if advised, is := errors.AsType[*advice.Error](err); is {
		message = strings.Replace(message, advised.Error(), advised.Message, 1)
		for _, remedy := range advised.Remedies {
			commands += "\n  " + remedy.String()
		}
	}
	return errors.New(strings.TrimSpace(strings.TrimPrefix(Wrap(label, message), label)) + commands)
}
