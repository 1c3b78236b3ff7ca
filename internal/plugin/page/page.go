// Package page writes text for a terminal. It never breaks a line, so that grep and paste work.
// Nothing that it is given can act on the terminal.
package page

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// Page is text that is being written. The zero value is empty.
type Page struct{ out strings.Builder }

func (p *Page) String() string { return p.out.String() }

// Gap adds an empty line, unless the page is empty.
func (p *Page) Gap() {
	if p.out.Len() > 0 {
		p.out.WriteString("\n")
	}
}

// Prose adds one line. label is the caller's own text.
func (p *Page) Prose(label, message string) { p.out.WriteString(Line(label, message)) }

// Section adds one line for each entry, and gives the first the label.
func (p *Page) Section(label string, entries []string) {
	for _, entry := range entries {
		p.Prose(label, entry)
		label = strings.Repeat(" ", len(label))
	}
}

// Command adds a line that can be pasted into a shell.
func (p *Page) Command(command advice.Command) { p.Prose("    ", command.String()) }

// Table adds a table as kubectl prints one.
func (p *Page) Table(header []string, rows [][]string) {
	table := &metav1.Table{}
	for _, name := range header {
		table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: name})
	}
	for _, row := range rows {
		cells := sift.Map(row, func(value string) any { return cmp.Or(text.Safe(value), "<none>") })
		table.Rows = append(table.Rows, metav1.TableRow{Cells: cells})
	}
	_ = printers.NewTablePrinter(printers.PrintOptions{}).PrintObj(table, &p.out) // a strings.Builder takes every write
}

// Line is a page that holds only one piece of [Page.Prose].
func Line(label, message string) string { return label + text.Safe(message) + "\n" }

// Printf writes one line to w.
func Printf(w io.Writer, format string, args ...any) {
	fmt.Fprint(w, Line("", fmt.Sprintf(format, args...)))
}

// Error makes err safe to print. Each remedy gets a line of its own.
func Error(err error) error {
	message, commands := err.Error(), ""
	if advised, is := errors.AsType[*advice.Error](err); is {
		message = strings.Replace(message, advised.Error(), advised.Message, 1)
		for _, remedy := range advised.Remedies {
			commands += "\n  " + remedy.String()
		}
	}
	return errors.New(text.Safe(message) + commands)
}
