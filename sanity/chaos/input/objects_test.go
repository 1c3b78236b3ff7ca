package input

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// A sighting is what the rules would act on in a set or a claim.
func sighting(kind string, o metav1.Object) string {
	namespace := o.GetNamespace()
	if namespace == "" {
		namespace = metav1.NamespaceDefault
	}
	return fmt.Sprintf("%s %q %q %q", kind, namespace, o.GetName(), o.GetAnnotations())
}

func readObjects(t *testing.T, file, text string) (sightings []string, err error) {
	rig.OK(t, os.WriteFile(file, []byte(text), 0o600))
	objects, err := kubeview.FromFile(file)
	if err != nil {
		return nil, err
	}
	for _, set := range rig.Must(objects.Sets.List(t.Context(), kube.Filter{}))(t) {
		sightings = append(sightings, sighting("StatefulSet", set))
	}
	for _, claim := range rig.Must(objects.Claims.List(t.Context(), kube.Filter{}))(t) {
		sightings = append(sightings, sighting("PersistentVolumeClaim", claim))
	}
	return sightings, nil
}

// nothingIsLostOrRefused says that a file which is taken has each set and claim that kubectl finds in
// it, with the same annotations. One that went missing would turn a restore into an empty disk.
func nothingIsLostOrRefused(t *testing.T, file, text string) bool {
	got, err := readObjects(t, file, text)
	if err != nil {
		clearRefusal(t, text, err.Error(), "objects file", file)
		return false
	}
	// To kubectl a line that ends in a lone CR cannot end a document.
	theirs, _ := rig.Manifests(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	for _, o := range theirs {
		if want := sighting(o.GetKind(), &o); (o.GetKind() == "StatefulSet" || o.GetKind() == "PersistentVolumeClaim") && !slices.Contains(got, want) {
			t.Fatalf("kubectl finds %s, but the proxy %s, in %q", want, got, text)
		}
	}
	return true
}

const objectsSample = `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  annotations:
    csi-ordinal.io/initial-snapshot: nightly
    csi-ordinal.io/zones: zone-a,zone-b
spec:
  volumeClaimTemplates:
    - metadata: {name: data}
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: data-db-0
      namespace: db
      annotations:
        csi-ordinal.io/mode: observe
---
{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data-db-1"}}
`

func TestObjectsFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "objects.yaml")
	forAll(t, 500, 10_000, func(r *rand.Rand) bool { return nothingIsLostOrRefused(t, file, misedit(r, objectsSample)) })
}

func FuzzObjectsFile(f *testing.F) {
	f.Add(objectsSample)
	f.Add("{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: &n db, annotations: {<<: {a: *n}, b: 'no'}}}\n...\n")
	f.Fuzz(func(t *testing.T, text string) {
		nothingIsLostOrRefused(t, filepath.Join(t.TempDir(), "objects.yaml"), text)
	})
}

// saved is documents, given as JSON, in one of the forms that the file may have.
func saved(t *testing.T, r *rand.Rand, documents []string) string {
	text := pick(r,
		strings.Join(documents, pick(r, "", "\n", "\n---\n", "\n...\n")),
		`{"apiVersion": "v1", "kind": "List", "items": [`+strings.Join(documents, ",")+"]}")
	// The converter reads JSON as YAML, which it is not if it has certain characters unescaped.
	if r.IntN(2) == 0 && !strings.ContainsAny(text, "\x7f\u0085\ufeff") {
		text = "# exported\n"
		for _, document := range documents {
			text += pick(r, "---\n", "--- # next\n", "---\n\n---\n", "---\n...\n") + string(rig.Must(yaml.JSONToYAML([]byte(document)))(t))
		}
	}
	text = strings.ReplaceAll(text, "\n", pick(r, "\n", "\r\n", "\r"))
	wide := unicode.UTF16(pick(r, unicode.LittleEndian, unicode.BigEndian), unicode.UseBOM)
	return pick(r, text, "\ufeff"+text, rig.Must(wide.NewEncoder().String(text))(t))
}

func TestObjectsReadAlikeInEveryForm(t *testing.T) {
	file := filepath.Join(t.TempDir(), "objects.yaml")
	forAll(t, 200, 3000, func(r *rand.Rand) bool {
		var documents, want []string
		for i := range 1 + r.IntN(3) {
			set := rig.Set(pick(r, "", "db"), fmt.Sprint("set-", i), policy.Annotations{"note": strings.ToValidUTF8("a"+joined(r, 4, hostile...), "")}, "data")
			set.APIVersion, set.Kind, set.UID = "apps/v1", "StatefulSet", ""
			maps.Copy(set.Annotations, annotationsOf(pick(r, setSamples...)))
			documents, want = append(documents, string(rig.Must(json.Marshal(set))(t))), append(want, sighting(set.Kind, set))
		}
		text := saved(t, r, documents)
		got, err := readObjects(t, file, text)
		same(t, fmt.Sprintf("the sets (%v)", err), text, got, want)
		return true
	})
}
