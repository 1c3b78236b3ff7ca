package manifest

import (
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// The limits hold for a whole bundle. A large rendered chart is a few MiB and some 40 levels deep.
const (
	maxBytes   = 32 << 20
	maxDepth   = 200
	maxAliased = 200_000
)

var (
	errTooLarge   = fmt.Errorf("the input is larger than the limit of %d MiB; give only the driver's manifests", maxBytes>>20)
	errTooDeep    = fmt.Errorf("the input is nested deeper than the limit of %d levels", maxDepth)
	errTooAliased = fmt.Errorf("YAML aliases expand past the limit of %d values or %d MiB", maxAliased, maxBytes>>20)
)

// A budget is what has been used of the limits.
type budget struct{ bytes, aliased, aliasedBytes int }

// expand returns node with its aliases and merge keys written out. A node that differs from its
// text in this way has Alias set.
func (b *budget) expand(node *yaml.Node, depth int, aliased bool) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if node.Kind == yaml.AliasNode {
		out, err := b.expand(node.Alias, depth+1, true)
		if err != nil {
			return nil, err
		}
		out.Line, out.Column, out.Alias = node.Line, node.Column, node.Alias
		out.HeadComment, out.LineComment, out.FootComment = node.HeadComment, node.LineComment, node.FootComment
		return out, nil
	}
	out := *node
	out.Anchor, out.Content = "", make([]*yaml.Node, len(node.Content))
	if aliased {
		out.HeadComment, out.LineComment, out.FootComment = "", "", ""
		b.aliased++
		if b.aliasedBytes += len(node.Value); b.aliased > maxAliased || b.aliasedBytes > maxBytes {
			return nil, errTooAliased
		}
	}
	for i, child := range node.Content {
		var err error
		if out.Content[i], err = b.expand(child, depth+1, aliased); err != nil {
			return nil, err
		}
	}
	for i := 0; out.Kind == yaml.MappingNode && i < len(out.Content); i += 2 {
		if out.Content[i].ShortTag() == yaml.MergeTag {
			out.Alias = node
			return &out, merge(&out)
		}
	}
	return &out, nil
}

// merge writes out a mapping's merge keys. Whatever comes later wins, which is what kubectl does.
func merge(mapping *yaml.Node) error {
	var content []*yaml.Node
	places := map[string]int{}
	put := func(pairs []*yaml.Node) {
		for i := 0; i < len(pairs); i += 2 {
			if at, ok := places[pairs[i].Value]; ok {
				copy(content[at:], pairs[i:i+2])
				continue
			}
			places[pairs[i].Value] = len(content)
			content = append(content, pairs[i:i+2]...)
		}
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].ShortTag() != yaml.MergeTag {
			put(mapping.Content[i : i+2])
			continue
		}
		sources := mapping.Content[i+1 : i+2]
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		// Within one list of merges, the first wins.
		for _, source := range slices.Backward(sources) {
			if source.Kind != yaml.MappingNode {
				return errors.New("a merge key (<<) has a value that is not a mapping")
			}
			put(source.Content)
		}
	}
	mapping.Content = content
	return nil
}
