package manifest

import (
	"bytes"
	"errors"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/base/yamllimit"
)

// Bytes returns the bundle as YAML in UTF-8. Lines that no edit touched come out as they went in.
func (b *Bundle) Bytes() ([]byte, error) {
	var out bytes.Buffer
	for i, doc := range b.documents {
		text, err := doc.write()
		if err != nil {
			return nil, err
		}
		// kubectl takes a stream that starts with a brace for JSON.
		if i > 0 || doc.marked || strings.HasPrefix(strings.TrimSpace(text), "{") {
			out.WriteString("---\n")
		}
		out.WriteString(text)
	}
	return out.Bytes(), nil
}

func (d *document) write() (string, error) {
	if d.text == "" {
		return Encode(d.root)
	}
	if d.read == nil || Equal(d.read, d.root) {
		return d.text, nil
	}
	style := yaml.SequenceIndentStyle(yaml.DeriveSeqIndentStyle(d.text))
	if text, ok := splice(d.text, d.read, d.root, style); ok && says(text, d.root) {
		return text, nil
	}
	root := Copy(d.root)
	if root.Style&yaml.FlowStyle != 0 {
		walk(root, func(n *yaml.Node) { n.Style &^= yaml.FlowStyle })
	}
	return encode(root, style)
}

// Encode returns one tree as YAML.
func Encode(node *yaml.Node) (string, error) { return encode(node, yaml.CompactSequenceStyle) }

// encode reads back what it wrote, because the encoder alters some folded strings, nulls in flow
// style, and values next to comments. It gives up style first, then comments, and never a value.
func encode(node *yaml.Node, style yaml.SequenceIndentStyle) (string, error) {
	node = Copy(node)
	for _, simplify := range []func(*yaml.Node){func(*yaml.Node) {}, dropStyle, dropComments} {
		walk(node, simplify)
		text, err := yaml.MarshalWithOptions(node, &yaml.EncoderOptions{SeqIndent: style})
		if err == nil && says(string(text), node) {
			return string(text), nil
		}
	}
	return "", errors.New("an object holds a value that would change if it were written as YAML")
}

func dropStyle(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle
	if IsNull(node) {
		node.Value = "null"
	} else if strings.Contains(node.Value, "\n") || node.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 {
		node.Style = node.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
}

func dropComments(node *yaml.Node) { node.HeadComment, node.LineComment, node.FootComment = "", "", "" }

func says(text string, want *yaml.Node) bool {
	got, err := parseYAML(text, &yamllimit.Budget{})
	return err == nil && got != nil && Equal(got, want)
}
