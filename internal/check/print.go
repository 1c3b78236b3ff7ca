package check

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/csi-ordinal/csi-ordinal/internal/text"
)

const columns = 100

// Print writes the report for a terminal. Suggested commands that reach the cluster get flags too.
func (r *Report) Print(w io.Writer, flags []string) error {
	var out strings.Builder
	for i, s := range r.sections {
		if i > 0 && len(r.sections[i-1].facts)+len(r.sections[i-1].findings) > 0 {
			out.WriteString("\n")
		}
		printProse(&out, "", s.title)
		for _, f := range s.facts {
			printProse(&out, fmt.Sprintf("  %-12s", f.label+":"), f.value)
		}
		for _, f := range s.findings {
			printProse(&out, fmt.Sprintf("  %-12s", f.level+":"), f.message)
			for _, c := range f.commands {
				printCommand(&out, c.words(flags))
			}
		}
	}
	if r.Err() == nil {
		fmt.Fprintf(&out, "\n%s\n", r.success)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// printProse wraps message, with its later lines indented as far as label is long.
func printProse(out *strings.Builder, label, message string) {
	room, indent := columns-len(label), strings.Repeat(" ", len(label))
	var words []string
	for word := range strings.FieldsSeq(text.Safe(message)) {
		words = append(words, cut(word, room)...)
	}
	out.WriteString(label + strings.Join(fill(words, room), "\n"+indent) + "\n")
}

func (c command) words(flags []string) []string {
	var words []string
	for i, args := range c {
		if i > 0 {
			words = append(words, "|")
		}
		if args[0] != "ordinal" || args[1] == "purge" { // the other verbs that check suggests reach no cluster
			args = slices.Concat(args, flags)
		}
		words = append(words, "kubectl")
		for _, arg := range args {
			words = append(words, text.Quote(arg))
		}
	}
	return words
}

// printCommand breaks lines with backslashes, so that the command can still be pasted.
func printCommand(out *strings.Builder, words []string) {
	const indent, more = "    ", "      "
	room := columns - len(more) - len(` \`)
	lines := fill(words, room)
	for i, line := range lines {
		// Only outside quotes does the shell join the halves of a word.
		if !strings.Contains(line, "'") {
			lines[i] = strings.Join(cut(line, room), "\\\n")
		}
	}
	out.WriteString(indent + strings.Join(lines, " \\\n"+more) + "\n")
}

// fill puts as many words on each line as fit.
func fill(words []string, room int) []string {
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len(cut(lines[last]+" "+word, room)) == 1 {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// cut splits s into pieces that each fit room columns.
func cut(s string, room int) []string {
	var pieces []string
	start, used := 0, 0
	for i, r := range s {
		cells := 1
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells = 2
		}
		if used += cells; used > room {
			pieces, start, used = append(pieces, s[start:i]), i, cells
		}
	}
	return append(pieces, s[start:])
}
