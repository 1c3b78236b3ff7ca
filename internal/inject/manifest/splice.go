package manifest

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// splice carries the difference between two trees into the text of the first, so that blank lines,
// indentation and quoting survive. It goes by layout alone: the caller must check the result.
func splice(text string, before, after *yaml.Node, style yaml.SequenceIndentStyle) (string, bool) {
	s := splicer{lines: slices.Collect(strings.Lines(text)), style: style}
	return s.block(before, after, 0, len(s.lines))
}

type splicer struct {
	lines []string
	style yaml.SequenceIndentStyle
}

// An entry is a key with its value, or an item.
type entry []*yaml.Node

type position struct{ line, column int }

func (e entry) position() position { return position{e[0].Line, e[0].Column} }
func (e entry) value() *yaml.Node  { return e[len(e)-1] }

func entries(node *yaml.Node) []entry {
	size := 1
	if node.Kind == yaml.MappingNode {
		size = 2
	}
	return slices.Collect(slices.Chunk(entry(node.Content), size))
}

func (s splicer) text(from, to int) string { return strings.Join(s.lines[from:to], "") }

// block returns the lines from..to, which hold the collection before, edited to hold after.
func (s splicer) block(before, after *yaml.Node, from, to int) (string, bool) {
	if before.Kind != after.Kind || before.Alias != nil || before.Style != 0 || len(before.Content) == 0 || len(after.Content) == 0 {
		return "", false
	}
	old, wanted := entries(before), entries(after)
	indent := old[0][0].Column - 1
	if before.Kind == yaml.SequenceNode {
		indent = before.Column - 1
	}
	var out strings.Builder
	for i, e := range old {
		start, end := e[0].Line-1, to
		if i+1 < len(old) {
			end = old[i+1][0].Line - 1
		}
		if start < from || end <= start || end > to || indent >= len(s.lines[start]) {
			return "", false
		}
		for end > start+1 && isFiller(s.lines[end-1]) {
			end--
		}
		out.WriteString(s.text(from, start))
		from = end
		if len(wanted) == 0 || wanted[0].position() != e.position() {
			continue
		}
		text, ok := s.entry(e, wanted[0], indent, start, end)
		if !ok {
			return "", false
		}
		out.WriteString(text)
		wanted = wanted[1:]
	}
	for _, e := range wanted {
		text, ok := s.render(e, strings.Repeat(" ", indent))
		if !ok {
			return "", false
		}
		out.WriteString(text)
	}
	return out.String() + s.text(from, to), true
}

func isFiller(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// entry makes the smallest edit that it can: none, within a line, within a block, or the whole entry.
func (s splicer) entry(before, after entry, indent, from, to int) (string, bool) {
	was, is := before.value(), after.value()
	if Equal(was, is) {
		return s.text(from, to), true
	}
	if line := s.lines[from]; was.Kind == yaml.ScalarNode && was.Alias == nil && was.Line == from+1 && was.Column <= len(line) && Text(was) != "" && Text(is) != "" {
		if rest := line[was.Column-1:]; strings.Contains(rest, was.Value) {
			return line[:was.Column-1] + strings.Replace(rest, was.Value, is.Value, 1) + s.text(from+1, to), true
		}
	}
	if text, ok := s.block(was, is, from, to); ok {
		return text, true
	}
	return s.render(after, s.lines[from][:indent])
}

// render writes an entry afresh. Its first line starts with prefix, which may hold an item's dash.
func (s splicer) render(e entry, prefix string) (string, bool) {
	node := Copy(&yaml.Node{Kind: yaml.SequenceNode, Content: e})
	if len(e) == 2 {
		node.Kind = yaml.MappingNode
	}
	// The comments above and below the entry are still in the text.
	node.Content[0].HeadComment = ""
	for last := node; len(last.Content) > 0; last = last.Content[len(last.Content)-1] {
		all := entries(last)
		for _, n := range all[len(all)-1] {
			n.FootComment = ""
		}
	}
	text, err := encode(node, s.style)
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(prefix)
		}
		out.WriteString(line)
		prefix = strings.Repeat(" ", len(prefix))
	}
	return out.String(), err == nil
}
