package kubeview

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/base/yamlhint"
	"github.com/csi-ordinal/csi-ordinal/internal/base/yamllimit"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
)

var errNotRegular = errors.New("not a regular file; it is read again for each call, so a folder or a pipe will not do")

var documentEnd = regexp.MustCompile(`(?m)^\.\.\.[ \t]*(#.*)?$`)

// readKind is a kind that the rules read.
type readKind struct {
	name, apiVersion string
	namespaced       bool
}

var readKinds = []readKind{
	{"StatefulSet", "apps/v1", true},
	{"PersistentVolumeClaim", "v1", true},
	{"PersistentVolume", "v1", false},
	{"Namespace", "v1", false},
	{"Node", "v1", false},
	{"StorageClass", "storage.k8s.io/v1", false},
	{"CSIDriver", "storage.k8s.io/v1", false},
	{"CSINode", "storage.k8s.io/v1", false},
	{"VolumeSnapshot", "snapshot.storage.k8s.io/v1", true},
	{"VolumeSnapshotContent", "snapshot.storage.k8s.io/v1", false},
	{"VolumeSnapshotClass", "snapshot.storage.k8s.io/v1", false},
}

// parser is strict about kinds and fields: a misspelt one would quietly turn a restore into an empty disk.
type parser struct {
	decoder runtime.Decoder
	objects []runtime.Object
	seen    map[string]bool
	spent   *yamllimit.Budget
}

// parse reads YAML or JSON, in UTF-8 or with a byte-order mark, as documents or as Lists.
func parse(data []byte, spent *yamllimit.Budget) ([]runtime.Object, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("it is empty, as after a failed export or while it is being saved; if it is to have no objects, leave a comment in it")
	}
	p := parser{decoder: serializer.NewCodecFactory(kube.NewScheme(), serializer.EnableStrict).UniversalDeserializer(), seen: map[string]bool{}, spent: spent}
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	// The reader splits only at the start of a document, and would drop what follows the end of one.
	data = documentEnd.ReplaceAll(data, []byte("---"))
	documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for n := 1; ; n++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return p.objects, nil
		}
		if err == nil {
			err = p.addDocument(document)
		}
		if err != nil {
			// The cause may quote any name in the file, and goes into a log and a gRPC status.
			cause := strings.Join(strings.Fields(fmt.Sprintf("%.1000s", withoutValues(err))), " ")
			return nil, fmt.Errorf("document %d: %.1000s", n, text.Safe(cause))
		}
	}
}

func (p *parser) addDocument(document []byte) error {
	if values, ok := jsonStream(document); ok {
		return p.addAll(values, false)
	}
	if err := p.measure(document); err != nil {
		return err
	}
	value, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return err
	}
	return p.add(value, false)
}

// measure comes before converting, which writes out every alias, and ignores any text after the first value.
func (p *parser) measure(document []byte) error {
	whole := yamlv3.NewDecoder(bytes.NewReader(document))
	for n := 0; ; n++ {
		var node yamlv3.Node
		switch err := whole.Decode(&node); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return yamllimit.ErrTooDeep
		case err != nil:
			return fmt.Errorf("%w%s", err, yamlhint.LikelyCause(string(document)))
		case n > 0:
			return errors.New("it holds a second document; put --- on a line of its own between them")
		}
		if err := p.spent.Measure(node.Content[0]); err != nil {
			return err
		}
	}
}

// jsonStream splits JSON values that follow one another with no separator, as kubectl prints them.
func jsonStream(document []byte) (values []json.RawMessage, ok bool) {
	stream := json.NewDecoder(bytes.NewReader(document))
	for {
		var value json.RawMessage
		if err := stream.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

func (p *parser) addAll(values []json.RawMessage, listed bool) error {
	for _, value := range values {
		if err := p.add(value, listed); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) add(value json.RawMessage, listed bool) error {
	if string(value) == "null" {
		return nil
	}
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage
	}
	if json.Unmarshal(value, &head) != nil || head.Kind == "" || head.APIVersion == "" {
		return errors.New("not a Kubernetes object; it needs apiVersion and kind")
	}
	if slices.ContainsFunc(readKinds, func(k readKind) bool { return head.Kind == k.name+"List" }) || head.Kind == "List" {
		if listed { // each level would hold a copy of all below it
			return errors.New("a List within a List is not read; move its items to the outer one")
		}
		// With "items" misspelt or repeated, a List would pass for an empty one.
		if _, err := runtime.Decode(p.decoder, value); err != nil {
			return fmt.Errorf("%s: %w", head.Kind, err)
		}
		return p.addAll(head.Items, true)
	}
	i := slices.IndexFunc(readKinds, func(k readKind) bool { return k.name == head.Kind })
	if i < 0 {
		var names []string
		for _, k := range readKinds {
			names = append(names, k.name)
		}
		return fmt.Errorf("kind %q is not read; remove it, or make it one of %s", head.Kind, strings.Join(names, ", "))
	}
	if head.APIVersion != readKinds[i].apiVersion {
		return fmt.Errorf("%s has apiVersion %q; it must be %s", head.Kind, head.APIVersion, readKinds[i].apiVersion)
	}
	return p.addObject(readKinds[i], value)
}

func (p *parser) addObject(kind readKind, value []byte) error {
	object, err := runtime.Decode(p.decoder, value)
	if err != nil {
		return fmt.Errorf("%s: %w", kind.name, err)
	}
	meta, ok := object.(metav1.Object)
	if !ok || meta.GetName() == "" {
		return fmt.Errorf("%s has no metadata.name", kind.name)
	}
	if !kind.namespaced {
		meta.SetNamespace("")
	} else if meta.GetNamespace() == "" {
		meta.SetNamespace(metav1.NamespaceDefault)
	}
	if err := checkNames(meta); err != nil {
		return fmt.Errorf("%s: %w", kind.name, err)
	}
	id := fmt.Sprintf("%s %q", kind.name, strings.TrimPrefix(meta.GetNamespace()+"/"+meta.GetName(), "/"))
	if p.seen[id] {
		return fmt.Errorf("%s appears twice; keep one", id)
	}
	p.seen[id] = true
	p.objects = append(p.objects, object)
	return nil
}
