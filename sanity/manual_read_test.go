package sanity

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func readPage(t *testing.T, file string) string {
	t.Helper()
	return string(rig.Must(os.ReadFile(file))(t))
}

// section is what stands under a heading of the second level.
func section(page, heading string) string {
	_, text, _ := strings.Cut(page, "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

// rowsOf returns the cells of every table in text whose first column has this title.
func rowsOf(text, title string) (rows [][]string) {
	for _, table := range captures(`(?m)^\| `+title+` \|.*\n\|-.*\n((?:\|.*\n?)*)`, text) {
		for line := range strings.Lines(table) {
			var cells []string
			for _, cell := range captures(`((?:\\\||[^|])+)\|`, line) {
				cells = append(cells, strings.TrimSpace(cell))
			}
			rows = append(rows, cells)
		}
	}
	return rows
}

// quoted returns what stands between backticks.
func quoted(text string) []string { return captures("`([^`]+)`", text) }

// namesOf returns what the first column quotes.
func namesOf(rows [][]string) (names []string) {
	for _, row := range rows {
		names = append(names, quoted(row[0])...)
	}
	return names
}

func wantSame(t *testing.T, what string, inCode, inReference []string) {
	t.Helper()
	if len(inCode)+len(inReference) == 0 {
		t.Errorf("%s: found none to compare", what)
	}
	for _, name := range inCode {
		if !slices.Contains(inReference, name) {
			t.Errorf("%s: docs/reference/names.md lacks %s", what, name)
		}
	}
	for _, name := range inReference {
		if !slices.Contains(inCode, name) {
			t.Errorf("%s: docs/reference/names.md has %s, and the code has not", what, name)
		}
	}
}

func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// inspectProduct visits the syntax of the shipped programs.
func inspectProduct(t *testing.T, visit func(ast.Node)) {
	t.Helper()
	for _, folder := range []string{"../driver", "../internal", "../proxy"} {
		inspect(t, folder, visit, "../driver/reference", "../internal/testkit")
	}
}

// inspect visits the syntax of every Go file below folder, tests and the skipped folders aside.
func inspect(t *testing.T, folder string, visit func(ast.Node), skipped ...string) {
	t.Helper()
	must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if slices.Contains(skipped, filepath.ToSlash(path)) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for node := range ast.Preorder(rig.Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))(t)) {
			visit(node)
		}
		return nil
	}))
}

// isName also accepts the name with a package's before it.
func isName(expression ast.Expr, name string) bool {
	if selector, ok := expression.(*ast.SelectorExpr); ok {
		expression = selector.Sel
	}
	identifier, ok := expression.(*ast.Ident)
	return ok && identifier.Name == name
}

// literal is empty for an expression that is not a plain string.
func literal(expression ast.Expr) (text string) {
	if value, ok := expression.(*ast.BasicLit); ok && value.Kind == token.STRING {
		text, _ = strconv.Unquote(value.Value) // the parser has accepted it
	}
	return text
}
