//go:build compat

package compat

import (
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
