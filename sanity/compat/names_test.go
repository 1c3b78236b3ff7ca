//go:build compat

package compat

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestReleasedNamesAreStillThere(t *testing.T) {
	for kind, names := range map[string]func(*testing.T, tree) []string{
		"flag": flags, "JSON field": jsonFields, "field of a custom resource": resourceFields, "entry of the reference": referenceNames,
	} {
		t.Run(kind, func(t *testing.T) {
			before, now := names(t, released), names(t, current)
			if len(before) == 0 {
				t.Fatal("found none in the release")
			}
			for _, name := range before {
				if !slices.Contains(now, name) {
					t.Errorf("the %s %s has gone", kind, name)
				}
			}
		})
	}
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// flags has each command's flags, after that command's words.
func flags(t *testing.T, v tree) (all []string) {
	var add func(words ...string)
	add = func(words ...string) {
		help := rig.Must(run(v.bin, "./"+words[0], slices.Concat(words[1:], []string{"--help"})...))(t)
		for _, spellings := range captures(`(?m)^ {2,6}((?:-\w, )?--?[\w-]+)`, help) {
			for flag := range strings.SplitSeq(spellings, ", ") {
				all = append(all, strings.Join(words, " ")+" "+flag)
			}
		}
		for _, listed := range captures(`(?s)\nAvailable Commands:\n(.*?)\n\n`, help) {
			for _, verb := range captures(`(?m)^  (\S+)`, listed) {
				add(slices.Concat(words, []string{verb})...)
			}
		}
	}
	for _, program := range rig.Must(os.ReadDir(v.bin))(t) {
		add(program.Name())
	}
	return all
}

// jsonFields has the names in the product's struct tags. A name counts wherever it stands, so that types may move.
func jsonFields(t *testing.T, v tree) (all []string) {
	rig.OK(t, fs.WalkDir(os.DirFS(v.source), "internal", func(file string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
			all = append(all, captures("`json:\"(\\w+)", string(v.read(t, file)))...)
		}
		return err
	}))
	return all
}

type schema struct {
	Type       string
	Properties map[string]schema
	Items      *schema
}

func (s schema) paths(prefix string) []string {
	all := []string{prefix + " (" + s.Type + ")"}
	for name, field := range s.Properties {
		all = append(all, field.paths(prefix+"."+name)...)
	}
	if s.Items != nil {
		all = append(all, s.Items.paths(prefix+"[]")...)
	}
	return all
}

func resourceFields(t *testing.T, v tree) (all []string) {
	for _, file := range rig.Must(fs.Glob(os.DirFS(v.source), "deploy/crds/csi-ordinal.io_*.yaml"))(t) {
		var crd struct {
			Spec struct {
				Versions []struct {
					Name   string
					Schema struct{ OpenAPIV3Schema schema }
				}
			}
		}
		rig.OK(t, yaml.Unmarshal(v.read(t, file), &crd))
		for _, version := range crd.Spec.Versions {
			all = append(all, version.Schema.OpenAPIV3Schema.paths(filepath.Base(file)+" "+version.Name)...)
		}
	}
	return all
}

// referenceNames has the annotations, labels, metrics and Event reasons. In each version, make test holds the reference to the code.
func referenceNames(t *testing.T, v tree) (all []string) {
	page := string(v.read(t, "docs/reference.md"))
	for _, title := range []string{"Annotation", "Label", "Finalizer", "Metric", "Reason"} {
		table := strings.Join(captures(`(?m)^\| `+title+` \|.*\n((?:\|.*\n)*)`, page), "")
		for _, name := range captures("`([^`]+)`", strings.Join(captures(`(?m)^\|([^|]*)\|`, table), "")) {
			all = append(all, title+" "+name)
		}
	}
	return all
}
