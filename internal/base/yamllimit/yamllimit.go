// Package yamllimit bounds the memory that reading YAML or JSON can take. A limit on bytes alone would
// not: two bytes can become a value of hundreds, and an alias can stand for all that came before it.
package yamllimit

import (
	"bytes"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// A large rendered chart is a few MiB, with 100,000 lines and as many entries, and some 40 levels deep.
const (
	maxBytes   = 32 << 20
	maxLines   = 1_000_000
	maxEntries = 1_000_000
	maxAliased = 200_000
	// MaxDepth is how deep values may be nested.
	MaxDepth = 200
)

var (
	// ErrTooDeep is for input past [MaxDepth].
	ErrTooDeep    = fmt.Errorf("the input is nested deeper than the limit of %d levels", MaxDepth)
	errTooAliased = fmt.Errorf("YAML aliases expand past the limit of %d values or %d MiB", maxAliased, maxBytes>>20)
)

// A Budget is what one input, of any number of files, has used of the limits. The zero value is unused.
type Budget struct{ bytes, lines, entries, aliased, aliasedBytes int }

// Read returns all of r, if that is safe to parse. It stops one byte past the limit.
func (b *Budget) Read(r io.Reader) ([]byte, error) {
	const advice = "; leave out what belongs to other drivers"
	data, err := io.ReadAll(io.LimitReader(r, int64(maxBytes-b.bytes)+1))
	if err != nil {
		return nil, err
	}
	if b.bytes += len(data); b.bytes > maxBytes {
		return nil, fmt.Errorf("the input is larger than the limit of %d MiB"+advice, maxBytes>>20)
	}
	if b.lines += max(bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r"))); b.lines > maxLines {
		return nil, fmt.Errorf("the input has more than the limit of %d lines"+advice, maxLines)
	}
	if b.entries += entries(data); b.entries > maxEntries {
		return nil, fmt.Errorf("the input has more than the limit of %d entries in its lists and mappings"+advice, maxEntries)
	}
	return data, nil
}

// entries counts the marks that can begin an entry, since a parser builds a whole document before
// it tells its size. Those in comments and strings count too, so it never counts too few.
func entries(data []byte) (n int) {
	for i, char := range data {
		switch char {
		case ',', '[', '{':
			n++
		case '-', ':', '?':
			if i+1 == len(data) || data[i+1] <= ' ' || data[i+1] > '~' {
				n++
			}
		}
	}
	return n
}

// Measure says whether a parsed document is safe to walk, and to write out with its aliases.
func (b *Budget) Measure(node *yaml.Node) error { return b.measure(node, 1, false) }

func (b *Budget) measure(node *yaml.Node, depth int, aliased bool) error {
	switch {
	case depth > MaxDepth:
		return ErrTooDeep
	case node.Kind == yaml.AliasNode:
		return b.measure(node.Alias, depth+1, true)
	case aliased:
		b.aliased++
		if b.aliasedBytes += len(node.Value) + len(node.Tag); b.aliased > maxAliased || b.aliasedBytes > maxBytes {
			return errTooAliased
		}
	}
	for _, child := range node.Content {
		if err := b.measure(child, depth+1, aliased); err != nil {
			return err
		}
	}
	return nil
}
