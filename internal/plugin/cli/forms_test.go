package cli_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func encoded(t *testing.T, as encoding.Encoding, text string) string {
	t.Helper()
	out, err := as.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func jsonObjects(t *testing.T, text string) []string {
	t.Helper()
	var all []string
	for _, object := range objects(t, text) {
		data, err := json.MarshalIndent(object.Object, "", "\t")
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, string(data))
	}
	return all
}

func TestEncodingsGiveTheSameBytes(t *testing.T) {
	plain := "# größe 💾\n" + shapeText(t, "usual")
	crlf := edit(t, plain, "\n", "\r\n")
	for name, text := range map[string]string{
		"CRLF":                      crlf,
		"CR":                        edit(t, plain, "\n", "\r"),
		"byte-order mark":           "\uFEFF" + plain,
		"joined files with marks":   edit(t, plain, "---\n", "\uFEFF---\n"),
		"UTF-16 from PowerShell":    encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
		"UTF-16, big-endian":        encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), plain),
		"UTF-16 without a mark":     encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), plain),
		"UTF-32":                    encoded(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), plain),
		"no line feed at the end":   strings.TrimSuffix(plain, "\n"),
		"empty documents":           edit(t, plain, "---\n", "---\n\n---\nnull\n--- \n") + "---\n",
		"markers that end each one": edit(t, plain, "---\n", "...\n---\n") + "...\n",
	} {
		t.Run(name, func(t *testing.T) {
			same(t, "output", inject(t, text).stdout, inject(t, plain).stdout)
		})
	}
}

func TestFormsGiveTheSameObjects(t *testing.T) {
	plain := shapeText(t, "usual")
	asJSON := jsonObjects(t, plain)
	items := strings.Join(asJSON, ",\n")
	for name, text := range map[string]string{
		"JSON stream":         strings.Join(asJSON, "\n"),
		"JSON documents":      strings.Join(asJSON, "\n---\n"),
		"JSON array":          "[" + items + "]",
		"JSON List":           `{"apiVersion": "v1", "kind": "List", "items": [` + items + "]}",
		"JSON with escapes":   edit(t, strings.Join(asJSON, "\n"), "/", `\/`),
		"leading comments":    "# Licence\n\n---\n# Source: empty.yaml\n--- # the driver\n" + plain,
		"directive":           "%YAML 1.2\n---\n" + plain,
		"flow style":          edit(t, strings.Join(asJSON, "\n---\n"), "\n\t", " ", "\t", "", `"kind"`, "kind", `"name"`, "name"),
		"anchors":             read(t, "testdata/anchors.yaml"),
		"a key that is twice": edit(t, plain, "      labels:\n", "      labels: {old: label}\n      labels:\n"),
	} {
		t.Run(name, func(t *testing.T) {
			once := inject(t, text).stdout
			same(t, "wrapped", objects(t, once), objects(t, inject(t, plain).stdout))
			same(t, "wrapped twice", inject(t, once).stdout, once)
			same(t, "unwrapped", objects(t, uninject(t, once).stdout), objects(t, plain))
		})
	}
}

func TestCommentsSurviveWhenAnchorsAreWrittenOut(t *testing.T) {
	contains(t, inject(t, read(t, "testdata/anchors.yaml")).stdout, "# The usual shape", "# shared with the selector", "# Sidecars follow.")
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	values := "      future:\n        quoted: \"yes\"\n        plain: on\n        mode: 0644\n        time: \"12:30\"\n        flow: {empty: }\n" +
		"        folded: >\n          one\n            indented\n          two\n\n        kept: |+\n          text\n\n      containers:\n"
	text := edit(t, read(t, "testdata/anchors.yaml"), "      containers:\n", values)
	for name, form := range map[string]string{"YAML": text, "JSON": strings.Join(jsonObjects(t, text), "\n")} {
		same(t, name, objects(t, uninject(t, inject(t, form).stdout).stdout), objects(t, text))
	}
}

func TestFolderIsReadLikeOneFile(t *testing.T) {
	plain := shapeText(t, "usual")
	parts := strings.Split(plain, "---\n")
	folder := t.TempDir()
	write(t, filepath.Join(folder, "a.yaml"), parts[0])
	write(t, filepath.Join(folder, "b.YML"), parts[1])
	node := write(t, filepath.Join(folder, "more", "c.json"), jsonObjects(t, parts[2])[0])
	for _, other := range []string{"README.md", "._a.yaml", "kustomization.yaml"} {
		write(t, filepath.Join(folder, other), "not: [a manifest")
	}
	want := objects(t, inject(t, plain).stdout)
	same(t, "with -R", objects(t, mustRun(t, "", "inject", "--image", image, "-f", folder, "-R").stdout), want)
	same(t, "with two -f", objects(t, mustRun(t, "", "inject", "--image", image, "-f", folder, "-f", node).stdout), want)
}
