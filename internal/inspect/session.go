// Package inspect is what the plugin's verbs list, history and explain do, and release-hold and purge,
// which act on what those show. It never writes a pod, a claim or a PV.
package inspect

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/operate"
	"github.com/csi-ordinal/csi-ordinal/internal/page"
	"github.com/csi-ordinal/csi-ordinal/internal/text"
)

// Format is the value of -o. The zero value is for a terminal.
type Format string

// The formats. Wide is for list alone.
const (
	Wide Format = "wide"
	JSON Format = "json"
	YAML Format = "yaml"
)

// Session is one run of a verb.
type Session struct {
	*operate.Session
	Format Format
}

// A document is what a reading verb prints as JSON or YAML.
type document[T any] struct {
	Format int      `json:"format"`
	Items  []T      `json:"items"`
	Unseen []unseen `json:"unseen"`
}

// show prints items in the session's format, and says what c could not see.
func show[T any](s Session, c *cluster, items []T, layOut func(*page.Page)) error {
	if s.Format == JSON || s.Format == YAML {
		return encode(s.Out, s.Format, document[T]{Format: 1, Items: append([]T{}, items...), Unseen: append([]unseen{}, c.unseen...)})
	}
	var out, notes page.Page
	layOut(&out)
	if _, err := io.WriteString(s.Out, out.String()); err != nil {
		return err
	}
	c.layOutUnseen(&notes)
	_, err := io.WriteString(s.ErrOut, notes.String())
	return err
}

func encode[T any](w io.Writer, format Format, doc document[T]) error {
	var plain, escaped strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(doc); err != nil {
		return fmt.Errorf("encode the output: %w", err)
	}
	// JSON itself lets through DEL, C1 controls and invisible characters.
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	for _, r := range plain.String() {
		if !unprintable(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	out := escaped.String()
	if format == YAML {
		// JSON is YAML too, and stands in where YAML's own style would leave such a character bare.
		if styled, err := yaml.JSONToYAML([]byte(out)); err == nil && !strings.ContainsFunc(string(styled), unprintable) {
			out = string(styled)
		}
	}
	_, err := io.WriteString(w, out)
	return err
}

// A command is a shell's words, quoted.
type command []string

// MarshalText is the command on one line.
func (c command) MarshalText() ([]byte, error) { return []byte(strings.Join(c, " ")), nil }

func (c command) pipe(next command) command { return slices.Concat(c, command{"|"}, next) }

// kubectl is a command that reaches the cluster as this one did.
func (s Session) kubectl(args ...string) command {
	words := command{"kubectl"}
	for _, arg := range slices.Concat(args, s.ClusterFlags) {
		words = append(words, text.Quote(arg))
	}
	return words
}

func tell(w io.Writer, format string, args ...any) {
	var p page.Page
	p.Prose("", fmt.Sprintf(format, args...))
	fmt.Fprint(w, p.String())
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// only returns a new slice of the items that pass.
func only[T any](items []T, pass func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !pass(item) })
}

// first is nil if no item passes.
func first[T any](items []*T, pass func(*T) bool) *T {
	if i := slices.IndexFunc(items, pass); i >= 0 {
		return items[i]
	}
	return nil
}
