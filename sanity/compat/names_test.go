//go:build compat

package compat

import (
	"flag"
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

// releasedNames lets the comparison run in a checkout that has no history.
const releasedNames = "testdata/released.txt"

var update = flag.Bool("update", false, "write "+releasedNames+" from the last release")

// names has one line for each name that a user's program may depend on.
func names(t *testing.T, v tree) (all []string) {
	for kind, list := range map[string]func(*testing.T, tree) []string{
		"flag": flags, "JSON field": jsonFields, "resource field": resourceFields, "reference entry": referenceNames, "Go name": goNames,
	} {
		found := list(t, v)
		if len(found) == 0 {
			t.Fatalf("found no %s in %s", kind, v.source)
		}
		for _, name := range found {
			all = append(all, kind+": "+name+"\n")
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestReleasedNamesAreStillThere(t *testing.T) {
	now := names(t, rig.Must(current())(t))
	for name := range strings.Lines(string(rig.Must(os.ReadFile(releasedNames))(t))) {
		if !slices.Contains(now, name) {
			t.Errorf("gone or changed since the last release: %s", name)
		}
	}
}

func TestListHasTheNamesOfTheLastRelease(t *testing.T) {
	want := strings.Join(names(t, rig.Must(released())(t)), "")
	if *update {
		rig.OK(t, os.WriteFile(releasedNames, []byte(want), 0o600))
	}
	if string(rig.Must(os.ReadFile(releasedNames))(t)) != want {
		t.Errorf("%s is not that of %s; write it with: make compat ARGS='-run ListHas -update'", releasedNames, lastRelease)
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
	page := string(v.read(t, v.reference))
	for _, title := range []string{"Annotation", "Label", "Finalizer", "Metric", "Reason"} {
		table := strings.Join(captures(`(?m)^\| `+title+` \|.*\n((?:\|.*\n)*)`, page), "")
		for _, name := range captures("`([^`]+)`", strings.Join(captures(`(?m)^\|([^|]*)\|`, table), "")) {
			all = append(all, title+" "+name)
		}
	}
	return all
}
