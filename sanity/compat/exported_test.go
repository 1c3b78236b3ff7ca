//go:build compat

package compat

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const module = "github.com/csi-ordinal/csi-ordinal"

var (
	changedType = regexp.MustCompile(`: changed from (.*) to (.*)$`)
	// internalPackage is the part of a type's name that no program outside this module can have written.
	internalPackage = regexp.MustCompile(regexp.QuoteMeta(module) + `/internal/[\w/]+\.`)
)

func TestExportedGoNamesStillCompile(t *testing.T) {
	released, current := rig.Must(released())(t), rig.Must(current())(t)
	apidiff := filepath.Join(t.TempDir(), "apidiff")
	rig.Must(run(current.source, "go", "build", "-modfile=.ci/tools/go.mod", "-o", apidiff, "golang.org/x/exp/cmd/apidiff"))(t)
	packages := rig.Must(run(released.source, "go", "list", "./proxy/...", "./driver/...", "./deploy/..."))(t)
	for path := range strings.FieldsSeq(packages) {
		before := filepath.Join(t.TempDir(), "export")
		rig.Must(run(released.source, apidiff, "-w", before, path))(t)
		for change := range strings.Lines(rig.Must(run(current.source, apidiff, "-incompatible", before, path))(t)) {
			types := changedType.FindStringSubmatch(internalPackage.ReplaceAllString(strings.TrimSpace(change), ""))
			if types == nil || types[1] != types[2] {
				t.Errorf("%s %s", path, change)
			}
		}
	}
}

// goNames has each exported name of the public packages, with its type. It leaves out what no caller depends on:
// the names of parameters, and the paths of internal packages.
func goNames(t *testing.T, v tree) (all []string) {
	exports := map[string]string{}
	listed := rig.Must(run(v.source, "go", "list", "-buildvcs=false", "-export", "-f", "{{.ImportPath}} {{.Export}}", "./proxy/...", "./driver/...", "./deploy/..."))(t)
	for line := range strings.Lines(listed) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for path := range exports {
		scope := rig.Must(reader.Import(path))(t).Scope()
		add := func(owner string, object types.Object) {
			if object.Exported() {
				all = append(all, strings.TrimPrefix(path, module+"/")+"."+owner+object.Name()+" "+describe(object.Type()))
			}
		}
		for _, name := range scope.Names() {
			object := scope.Lookup(name)
			add("", object)
			if _, isType := object.(*types.TypeName); !isType || !object.Exported() {
				continue
			}
			receiver := object.Type()
			if !types.IsInterface(receiver) {
				receiver = types.NewPointer(receiver)
			}
			for method := range types.NewMethodSet(receiver).Methods() {
				add(name+".", method.Obj())
			}
			if fields, is := object.Type().Underlying().(*types.Struct); is {
				for field := range fields.Fields() {
					add(name+".", field)
				}
			}
		}
	}
	return all
}

var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

func describe(of types.Type) string {
	return parameterName.ReplaceAllString(types.TypeString(of, func(p *types.Package) string {
		if strings.HasPrefix(p.Path(), module+"/internal/") {
			return "internal"
		}
		return p.Name()
	}), "$1")
}
