package kubeview_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const (
	one     = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: one\n"
	two     = "apiVersion: apps/v1\nkind: StatefulSet\nmetadata:\n  name: two\n  namespace: ns\n"
	oneJSON = `{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "one"}}`
	twoJSON = `{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "two", "namespace": "ns"}}`
	both    = one + "---\n" + two
)

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "objects.yaml")
	rig.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func sets(t *testing.T, objects *kubeview.Objects) string {
	var names []string
	for _, set := range rig.Must(objects.Sets.List(t.Context(), kube.Filter{}))(t) {
		names = append(names, set.Namespace+"/"+set.Name)
	}
	return strings.Join(names, " ")
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	for name, text := range map[string]string{
		"documents":       both,
		"empty documents": "# sets\n---\n\n---\n" + both + "---\n",
		"CRLF":            strings.ReplaceAll(both, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + both,
		"UTF-16":          rig.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(both))(t),
		"List":            "apiVersion: v1\nkind: List\nitems: [" + oneJSON + "," + twoJSON + "]",
		"typed List":      "apiVersion: apps/v1\nkind: StatefulSetList\nmetadata: {resourceVersion: \"\"}\nitems: [" + oneJSON + "," + twoJSON + "]",
		"JSON stream":     oneJSON + "\n" + twoJSON,
		"JSON, commented": oneJSON + " # first\n---\n" + twoJSON,
		"end markers":     one + "...\n" + two + "...\n",
	} {
		objects, err := kubeview.FromFile(save(t, text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := sets(t, objects); got != "default/one ns/two" {
			t.Errorf("%s: read %q", name, got)
		}
	}
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		`kind "Statefulset" is not read`:           strings.Replace(one, "StatefulSet", "Statefulset", 1),
		"it must be apps/v1":                       strings.Replace(one, "apps/v1", "v1", 1),
		`unknown field "metadata.annotation"`:      one + "  annotation: {}\n",
		`key "kind" already set`:                   one + two,
		`StatefulSet "default/one" appears twice`:  one + "---\n" + one,
		`unknown field "item"`:                     "apiVersion: v1\nkind: List\nitem: [" + oneJSON + "]",
		`duplicate field "items"`:                  `{"apiVersion": "v1", "kind": "List", "items": [` + oneJSON + `], "items": []}`,
		`kind "AllowList" is not read`:             "apiVersion: example.com/v1\nkind: AllowList\n",
		`"One" is not a name`:                      strings.Replace(one, "one", "One", 1),
		`"ns " is not a name`:                      one + "  namespace: 'ns '\n",
		`"" is not a name`:                         one + "spec: {volumeClaimTemplates: [{}]}\n",
		"indent with spaces, not tabs":             one + "spec:\n\treplicas: 1\n",
		"it holds a second document":               one + "\u0085---\u0085" + two,
		"it is empty":                              "",
		"leave a comment in it":                    "\ufeff\r\n",
		"has no metadata.name":                     "apiVersion: v1\nkind: Node\n",
		"document 2: not a Kubernetes object":      one + "---\n- a list\n",
		"document 1: ":                             oneJSON + "\n" + twoJSON[:20],
		"limit of 32 MiB":                          strings.Repeat("#", 32<<20+1),
		"document 1: not a Kubernetes object; it ": "name: no kind\n",
	} {
		if _, err := kubeview.FromFile(save(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestChangedFileIsFollowedButNeverServedStale(t *testing.T) {
	path := save(t, one)
	objects := rig.Must(kubeview.FromFile(path))(t)
	rig.OK(t, os.WriteFile(path, []byte(two), 0o600))
	rig.OK(t, rig.Is("sets", sets(t, objects), "ns/two"))
	for _, text := range []string{"kind: [", ""} { // the second is how a file looks while it is being saved
		rig.OK(t, os.WriteFile(path, []byte(text), 0o600))
		if _, err := objects.Sets.Get(t.Context(), "ns", "two"); err == nil || !strings.Contains(err.Error(), "objects file") {
			t.Errorf("reading after the file became %q = %v, want an error that names it", text, err)
		}
	}
}
