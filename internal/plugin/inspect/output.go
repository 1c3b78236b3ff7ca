package inspect

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// Format is the value of -o. The zero value is for a terminal.
type Format string

const (
	wideFormat Format = "wide"
	jsonFormat Format = "json"
	yamlFormat Format = "yaml"
)

func (f Format) isData() bool { return f == jsonFormat || f == yamlFormat }

// A document is what a reading verb prints as JSON or YAML.
type document[T any] struct {
	Format int              `json:"format"`
	Items  []T              `json:"items"`
	Totals totals           `json:"totals,omitzero"`
	Unseen []cluster.Unseen `json:"unseen"`
}

func newDocument[T any](items []T, sums totals, unseen []cluster.Unseen) document[T] {
	return document[T]{Format: 1, Items: append([]T{}, items...), Totals: sums, Unseen: append([]cluster.Unseen{}, unseen...)}
}

// show prints items in the session's format, and says what c could not see.
func show[T any](s Session, c *view, items []T, layOut func(*page.Page)) error {
	if s.Format.isData() {
		return encode(s.Out, s.Format, newDocument(items, c.totals, c.Unseen))
	}
	var out, notes page.Page
	layOut(&out)
	if _, err := io.WriteString(s.Out, out.String()); err != nil {
		return err
	}
	c.totals.layOut(&notes)
	c.layOutUnseen(&notes)
	_, err := io.WriteString(s.ErrOut, notes.String())
	return err
}

// PrintData writes items as a JSON or YAML document.
func PrintData[T any](w io.Writer, format Format, items []T, unseen []cluster.Unseen) error {
	return encode(w, format, newDocument(items, totals{}, unseen))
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
	if format == yamlFormat {
		// JSON is YAML too, and stands in where YAML's own style would leave such a character bare.
		if styled, err := yaml.JSONToYAML([]byte(out)); err == nil && !strings.ContainsFunc(string(styled), unprintable) {
			out = string(styled)
		}
	}
	_, err := io.WriteString(w, out)
	return err
}
