package manifest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/base/yamlhint"
	"github.com/csi-ordinal/csi-ordinal/internal/base/yamllimit"
)

// Read adds the documents of one file, which errors call name.
func (b *Bundle) Read(name string, r io.Reader) error {
	data, err := b.spent.Read(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	text, err := decodeText(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, part := range split(text) {
		if err := b.readPart(name, part); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bundle) readPart(name string, part part) error {
	values, err := parseJSON(part.text)
	if errors.Is(err, errNotJSON) {
		var read *yaml.Node
		if read, err = parseYAML(part.text, &b.spent); err == nil {
			return b.add(&document{text: part.text, marked: part.marked, read: read}, name, part.offset)
		}
	}
	if err != nil {
		return placeError(name, part, err)
	}
	for _, value := range values {
		if err := b.add(&document{read: value}, name, part.offset); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bundle) add(doc *document, name string, offset int) error {
	if doc.read != nil && IsNull(doc.read) {
		return nil
	}
	b.documents = append(b.documents, doc)
	if doc.read == nil {
		return nil
	}
	doc.root = Copy(doc.read)
	return b.collect(Object{Node: doc.root}, name, offset)
}

// parseYAML reads one document. It returns nil for one that holds only comments.
func parseYAML(text string, spent *yamllimit.Budget) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var doc, more yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&more); err == nil {
		return nil, errors.New("two documents have no line of --- between them")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	root := doc.Content[0]
	root.HeadComment = strings.TrimSpace(doc.HeadComment + "\n" + root.HeadComment)
	root.FootComment = strings.TrimSpace(root.FootComment + "\n" + doc.FootComment)
	if err := spent.Measure(root); err != nil {
		return nil, err
	}
	return expand(root, false)
}

var parserPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// placeError counts the parser's line from the top of the file, not of the document.
func placeError(name string, part part, err error) error {
	line, message := 1, err.Error()
	if match := parserPrefix.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = "not valid YAML: " + message[len(match[0]):] + yamlhint.LikelyCause(part.text)
		if strings.Contains(message, "exceeded max depth") {
			message = yamllimit.ErrTooDeep.Error()
		}
	}
	return fmt.Errorf("%s:%d: %s", name, part.offset+max(line, 1), Printable(message))
}
