package manifest

import (
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// keyIndex finds key in a mapping. Of two equal keys the last counts, as it does for kubectl.
func keyIndex(node *yaml.Node, key string) int {
	if node == nil || node.Kind != yaml.MappingNode {
		return -1
	}
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// Get returns the node at path, or nil.
func Get(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		i := keyIndex(node, key)
		if i < 0 {
			return nil
		}
		node = node.Content[i+1]
	}
	return node
}

// Text returns the scalar at path, or "".
func Text(node *yaml.Node, path ...string) string {
	if node = Get(node, path...); node == nil || IsNull(node) {
		return ""
	}
	return node.Value
}

// Items returns the sequence at path, or nil.
func Items(node *yaml.Node, path ...string) []*yaml.Node {
	if node = Get(node, path...); node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// IsNull reports whether node is there and null.
func IsNull(node *yaml.Node) bool {
	return node != nil && node.Kind == yaml.ScalarNode && node.ShortTag() == yaml.NodeTagNull
}

// Set puts value at key in a mapping, keeping the place and the comment of a value it replaces.
func Set(mapping *yaml.Node, key string, value *yaml.Node) {
	i := keyIndex(mapping, key)
	if i < 0 {
		Append(mapping, String(key), value)
		return
	}
	name, old := mapping.Content[i], mapping.Content[i+1]
	comment := name.LineComment + old.LineComment
	if value.Kind == yaml.ScalarNode && value.Value != "" {
		name.LineComment, value.LineComment = "", comment
	} else {
		name.LineComment = comment
	}
	mapping.Content[i+1] = value
}

// Append adds to the end of a sequence or mapping.
func Append(collection *yaml.Node, nodes ...*yaml.Node) {
	if len(collection.Content) == 0 {
		collection.Style = 0 // [] and {} are no sign of a taste for flow style
	}
	collection.Content = append(collection.Content, nodes...)
}

// Delete removes key from a mapping, if both exist.
func Delete(mapping *yaml.Node, key string) {
	for i := keyIndex(mapping, key); i >= 0; i = keyIndex(mapping, key) {
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	}
}

// notText matches what kubectl, which reads YAML 1.1, might take for something other than a string.
var notText = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|<<|=|[-+.0-9][-+.:_0-9a-fxo]*)$`)

// String returns a scalar that every reader takes as text.
func String(text string) *yaml.Node {
	node := yaml.NewStringRNode(text).YNode()
	if notText.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// Null returns an empty value.
func Null() *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagNull} }

// Equal reports whether two trees say the same in the same order, whatever their style.
func Equal(a, b *yaml.Node) bool {
	if IsNull(a) && IsNull(b) {
		return true
	}
	return a.Kind == b.Kind && a.ShortTag() == b.ShortTag() && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, Equal)
}

// Copy returns a deep copy.
func Copy(node *yaml.Node) *yaml.Node {
	out := *node
	out.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		out.Content[i] = Copy(child)
	}
	return &out
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}
