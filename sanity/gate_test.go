package sanity

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// mayDelete has, by file, the one thing that a file outside package destroy may pass to an API client's Delete.
var mayDelete = map[string]string{
	"internal/ledger/holds.go":                 "hold",
	"internal/ledger/records.go":               "record",
	"internal/plugin/operate/cancel.go":        "now", // a VolumeSwap
	"internal/controller/rollouts/swap.go":     "swap",
	"internal/controller/finished/finished.go": "finished",     // a VolumeSwap or a VolumeRollout
	"internal/plugin/operate/template.go":      "set",          // with its pods and claims orphaned
	"internal/plugin/selftest/cleanup.go":      "dataless",     // its type admits no claim, PV, snapshot or namespace
	"internal/plugin/schedules/parts.go":       "schedulePart", // a schedule's CronJob, account, role or binding
	"internal/ops/workload/pods.go":            "pod",
	"internal/ops/tools/pods.go":               "pod",
	"internal/ops/tools/keys.go":               "secret",
	"internal/controller/swap/reads.go":        "object", // it only passes on its callers' deletions
}

// destructive says what node does that only package destroy may do. It is empty if nothing.
func destructive(file string, node ast.Node) string {
	const field, retain = "PersistentVolumeReclaimPolicy", "PersistentVolumeReclaimRetain"
	switch n := node.(type) {
	case *ast.AssignStmt:
		for i, left := range n.Lhs {
			if isName(left, field) && (len(n.Rhs) != len(n.Lhs) || !isName(n.Rhs[i], retain)) {
				return "sets a reclaim policy other than Retain"
			}
		}
	case *ast.KeyValueExpr:
		if isName(n.Key, field) && !isName(n.Value, retain) {
			return "sets a reclaim policy other than Retain"
		}
	case *ast.CallExpr:
		if isName(n.Fun, "DeleteAllOf") || isName(n.Fun, "DeleteCollection") {
			return "deletes a whole kind"
		}
		method, is := n.Fun.(*ast.SelectorExpr)
		if !is || method.Sel.Name != "Delete" || len(n.Args) < 2 || isName(method.X, "slices") {
			return ""
		}
		if !slices.ContainsFunc(n.Args[1:], func(argument ast.Expr) bool {
			if address, is := argument.(*ast.UnaryExpr); is {
				argument = address.X
			}
			return isName(argument, mayDelete[file])
		}) {
			return "deletes an object"
		}
	}
	return ""
}

func TestOnlyPackageDestroyCanDestroyData(t *testing.T) {
	// Test support is not shipped, and inject edits YAML with no API client.
	skipped := []string{"internal/testkit", "internal/inject"}
	inDestroy := 0
	for _, folder := range []string{"../cmd", "../internal", "../proxy"} {
		rig.OK(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			file := strings.TrimPrefix(filepath.ToSlash(path), "../")
			if slices.Contains(skipped, file) {
				return fs.SkipDir
			}
			if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
				return err
			}
			positions := token.NewFileSet()
			for node := range ast.Preorder(rig.Must(parser.ParseFile(positions, path, nil, parser.SkipObjectResolution))(t)) {
				switch what := destructive(file, node); {
				case what == "":
				case strings.HasPrefix(file, "internal/ops/destroy/"):
					inDestroy++
				default:
					t.Errorf("%s %s; go through package destroy, which asks the gate", positions.Position(node.Pos()), what)
				}
			}
			return nil
		}))
	}
	rig.OK(t, rig.Is("the places that this test finds in package destroy, one for policies and one for deletions", inDestroy, 2))
}
