package check

import (
	"fmt"
	"io"
	"slices"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// Print writes the report for a terminal. Suggested commands that reach the cluster get flags too.
func (r *Report) Print(w io.Writer, flags []string) error {
	var out page.Page
	for i, s := range r.sections {
		if i > 0 && len(r.sections[i-1].facts)+len(r.sections[i-1].findings) > 0 {
			out.Gap()
		}
		out.Prose("", s.title)
		for _, f := range s.facts {
			out.Prose(fmt.Sprintf("  %-12s", f.label+":"), f.value)
		}
		for _, f := range s.findings {
			out.Prose(fmt.Sprintf("  %-12s", f.level+":"), f.message)
			for _, c := range f.commands {
				out.Command(c.words(flags))
			}
		}
	}
	if r.Err() == nil {
		out.Gap()
		out.Prose("", r.success+r.reminder())
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (c command) words(flags []string) []string {
	var words []string
	for i, run := range c {
		if i > 0 {
			words = append(words, run.operator)
		}
		args := run.args
		if args[0] != "ordinal" || args[1] == "use-populator" { // the other verbs that check suggests reach no cluster
			args = slices.Concat(args, flags)
		}
		words = append(words, advice.Kubectl(args...)...)
	}
	return words
}
