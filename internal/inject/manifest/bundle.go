// Package manifest reads Kubernetes manifests as people save them, and writes them back with no
// more changed than was edited.
package manifest

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/base/yamllimit"
)

// A Bundle is a sequence of documents. The zero value is empty and ready to use.
type Bundle struct {
	documents []*document
	objects   []*Object
	spent     yamllimit.Budget
}

type document struct {
	text   string     // as read; empty if it was JSON or has been added
	marked bool       // it began with ---
	read   *yaml.Node // what text says; nil if it is only comments
	root   *yaml.Node // a copy of read, for editing
}

// An Object is one Kubernetes object. Edits to Node show in the bundle's output. Node holds no
// alias or merge key, so an edit changes one place only.
type Object struct {
	Node       *yaml.Node
	APIVersion string
	Kind       string
	Source     string // file and line, fit for a terminal

	items *yaml.Node // the list that holds it, if any
}

// Name is the object's metadata.name.
func (o *Object) Name() string { return Text(o.Node, "metadata", "name") }

// Namespace is the object's metadata.namespace.
func (o *Object) Namespace() string { return Text(o.Node, "metadata", "namespace") }

// Objects returns the objects in order, with lists opened.
func (b *Bundle) Objects() []*Object { return slices.Clone(b.objects) }

// Append adds an object as the last document.
func (b *Bundle) Append(node *yaml.Node) {
	doc := &document{root: node}
	b.documents = append(b.documents, doc)
	b.objects = append(b.objects, &Object{Node: node, APIVersion: Text(node, "apiVersion"), Kind: Text(node, "kind")})
}

// RemoveFunc takes out the objects for which unwanted is true, and returns how many they were.
func (b *Bundle) RemoveFunc(unwanted func(*Object) bool) int {
	count := len(b.objects)
	gone := map[*yaml.Node]bool{}
	lists := map[*yaml.Node]bool{}
	b.objects = slices.DeleteFunc(b.objects, func(o *Object) bool {
		if !unwanted(o) {
			return false
		}
		gone[o.Node] = true
		if o.items != nil {
			lists[o.items] = true
		}
		return true
	})
	for list := range lists {
		list.Content = slices.DeleteFunc(list.Content, func(n *yaml.Node) bool { return gone[n] })
	}
	b.documents = slices.DeleteFunc(b.documents, func(d *document) bool { return gone[d.root] })
	return count - len(b.objects)
}

// collect registers o, or its items if it is a list. The items of a typed list name no kind.
func (b *Bundle) collect(o Object, file string, offset int) error {
	o.Source = fmt.Sprintf("%s:%d", file, offset+max(o.Node.Line, 1))
	if kind := Text(o.Node, "kind"); kind != "" {
		o.Kind, o.APIVersion = kind, Text(o.Node, "apiVersion")
	}
	if o.Node.Kind != yaml.MappingNode || o.Kind == "" {
		return fmt.Errorf("%s: this is not a Kubernetes object, since it has no kind; give manifests, such as the output of helm template", o.Source)
	}
	kind, isList := strings.CutSuffix(o.Kind, "List")
	items := Get(o.Node, "items")
	if !isList || items == nil || items.Kind != yaml.SequenceNode {
		b.objects = append(b.objects, &o)
		return nil
	}
	for _, item := range items.Content {
		if err := b.collect(Object{Node: item, APIVersion: o.APIVersion, Kind: kind, items: items}, file, offset); err != nil {
			return err
		}
	}
	return nil
}
