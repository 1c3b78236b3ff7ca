package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/base/yamllimit"
)

var errNotJSON = errors.New("not JSON")

// parseJSON reads objects, one after another or in an array. The YAML parser cannot stand in: it
// refuses such a stream, and some of JSON's escapes.
func parseJSON(text string) ([]*yaml.Node, error) {
	if start := strings.TrimSpace(text); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, "[") {
		return nil, errNotJSON
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var values []*yaml.Node
	for decoder.More() {
		value, err := jsonValue(decoder, 1)
		switch {
		case errors.Is(err, yamllimit.ErrTooDeep):
			return nil, err
		case err != nil:
			return nil, errNotJSON
		case value.Kind == yaml.SequenceNode:
			values = append(values, value.Content...)
		default:
			values = append(values, value)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errNotJSON
	}
	return values, nil
}

// jsonValue reads one value, keeping the order of its keys.
func jsonValue(decoder *json.Decoder, depth int) (*yaml.Node, error) {
	if depth > yamllimit.MaxDepth {
		return nil, yamllimit.ErrTooDeep
	}
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Delim:
		node := &yaml.Node{Kind: yaml.MappingNode}
		if token == '[' {
			node.Kind = yaml.SequenceNode
		}
		for decoder.More() {
			child, err := jsonValue(decoder, depth+1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err := decoder.Token()
		return node, err
	case string:
		return String(token), nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagNull, Value: "null"}, nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
}

// From returns the tree of a value that has JSON tags, with its fields in their order.
func From[T any](value T) (*yaml.Node, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode %T: %w", value, err)
	}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	return jsonValue(decoder, 1)
}

// As reads a tree the way that kubectl and the API server would. Unknown fields are passed over.
func As[T any](node *yaml.Node) (T, error) {
	var value T
	text, err := Encode(node)
	if err != nil {
		return value, err
	}
	data, err := kubeyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return value, err
	}
	err = kjson.Unmarshal(data, &value)
	return value, err
}
