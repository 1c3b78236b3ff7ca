package inject

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// A jsonPatch is a list of RFC 6902 operations.
type jsonPatch []*yaml.Node

// mapping builds one from keys and values in turn.
func mapping(pairs ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: pairs}
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func text(value string) *yaml.Node { return manifest.String(value) }

// op appends an operation. A nil value is null, which a test also finds in an absent field.
func (p *jsonPatch) op(name, path string, value *yaml.Node) {
	operation := mapping(text("op"), text(name), text("path"), text(path))
	if value == nil || manifest.IsNull(value) {
		value = manifest.Null()
		value.Value = "null"
	}
	if name != "remove" {
		manifest.Append(operation, text("value"), value)
	}
	*p = append(*p, operation)
}

func (p *jsonPatch) testFields(path string, node *yaml.Node, keys ...string) {
	for _, key := range keys {
		p.op("test", path+"/"+key, manifest.Get(node, key))
	}
}

// testWiring fails the patch if anything that inject went by has changed. Images, resources, probes
// and scheduling are free to.
func (p *jsonPatch) testWiring(path string, spec *yaml.Node) {
	p.testFields(path, spec, "volumes", "securityContext", string(accountField), string(legacyAccountField))
	p.testContainers(path, spec, "name", "command", "args", "env", "volumeMounts", "securityContext")
}

// testContainers fails the patch if a container has come or gone, or if one of these fields has changed in any.
func (p *jsonPatch) testContainers(path string, spec *yaml.Node, fields ...string) {
	for _, key := range []string{"containers", "initContainers"} {
		list, containers := path+"/"+key, manifest.Items(spec, key)
		if len(containers) == 0 {
			p.testFields(path, spec, key)
			continue
		}
		// JSON Patch cannot count, but it can see where an item lands.
		end := fmt.Sprintf("%s/%d", list, len(containers))
		p.op("add", list+"/-", text("end"))
		p.op("test", end, text("end"))
		p.op("remove", end, nil)
		for i, c := range containers {
			p.testFields(fmt.Sprintf("%s/%d", list, i), c, fields...)
		}
	}
}

// diff appends what turns before into after, given that wrap only sets and appends, and only at
// keys that need no escaping.
func (p *jsonPatch) diff(path string, before, after *yaml.Node) {
	switch {
	case before == nil:
		p.op("add", path, after)
	case manifest.Equal(before, after):
	case before.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(after.Content, 2) {
			key := pair[0].Value
			p.diff(path+"/"+key, manifest.Get(before, key), manifest.Get(after, key))
		}
	case before.Kind == yaml.SequenceNode:
		for i, item := range after.Content {
			if i < len(before.Content) {
				p.diff(fmt.Sprintf("%s/%d", path, i), before.Content[i], item)
			} else {
				p.op("add", path+"/-", item)
			}
		}
	default:
		p.op("replace", path, after)
	}
}
