package formats

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const separator = "---\n"

// eachFormat runs test on each folder of fixtures.
func eachFormat(t *testing.T, test func(t *testing.T, folder string)) {
	folders := rig.Must(filepath.Glob("testdata/v*"))(t)
	if len(folders) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, folder) })
	}
}

// documents reads a file of YAML documents, and returns each as JSON.
func documents(t *testing.T, path string) (all [][]byte) {
	for document := range strings.SplitSeq(string(rig.Must(os.ReadFile(path))(t)), "\n"+separator) {
		all = append(all, rig.Must(yaml.YAMLToJSONStrict([]byte(document+"\n")))(t))
	}
	return all
}

var strict = serializer.NewCodecFactory(kube.NewScheme(), serializer.EnableStrict).UniversalDeserializer()

func decode(t *testing.T, document []byte) runtime.Object {
	return rig.Must(runtime.Decode(strict, document))(t)
}

// unpack returns a copy of a folder's ledger file.
func unpack(t *testing.T, folder string) string {
	packed := rig.Must(gzip.NewReader(bytes.NewReader(rig.Must(os.ReadFile(filepath.Join(folder, "ledger.gz")))(t))))(t)
	path := filepath.Join(rig.Dir(t), "ledger")
	rig.OK(t, os.WriteFile(path, rig.Must(io.ReadAll(packed))(t), 0o600))
	return path
}

// leaves is each value in a JSON document, by its path.
type leaves map[string]string

func leavesOf(t *testing.T, document []byte) leaves {
	var root any
	rig.OK(t, json.Unmarshal(document, &root))
	all := leaves{}
	all.add("", root)
	return all
}

func (l leaves) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			l.add(path+"."+key, child)
		}
		if len(value) == 0 {
			l[path] = "{}"
		}
	case []any:
		for i, child := range value {
			l.add(fmt.Sprintf("%s[%d]", path, i), child)
		}
	case nil:
	default:
		l[path] = fmt.Sprint(value)
	}
}

// wantKept wants all that was stored below these paths, or with none below any. A later version may add to it.
func wantKept(t *testing.T, stored, now []byte, below ...string) {
	t.Helper()
	was, is := leavesOf(t, stored), leavesOf(t, now)
	for path, value := range was {
		matters := len(below) == 0
		for _, prefix := range below {
			matters = matters || strings.HasPrefix(path, prefix)
		}
		if matters && is[path] != value {
			t.Errorf("%s %s: %s is %q, and was stored as %q", was[".kind"], was[".metadata.name"], path, is[path], value)
		}
	}
}
