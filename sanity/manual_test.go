package sanity

import (
	"go/ast"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	var messages []string
	inspectProduct(t, func(node ast.Node) {
		if expression, ok := node.(ast.Expr); ok && literal(expression) != "" {
			messages = append(messages, literal(expression))
		}
	})
	rows := rowsOf(readPage(t, "../docs/troubleshooting.md"), "Message")
	if len(rows) == 0 {
		t.Fatal("docs/troubleshooting.md has no table of messages")
	}
	for _, row := range rows {
		if len(quoted(row[0])) == 0 {
			t.Errorf("this row quotes no message: %s", row[0])
		}
		for _, fragment := range quoted(row[0]) {
			if !slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, fragment) }) {
				t.Errorf("docs/troubleshooting.md quotes %q, which no program says", fragment)
			}
		}
	}
}

func TestIndexListsEveryPage(t *testing.T) {
	listed := append(links(readPage(t, "../docs/README.md")), "README.md")
	for _, page := range docPages(t) {
		if !slices.Contains(listed, strings.TrimPrefix(page, "../docs/")) {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}

func docPages(t *testing.T) (pages []string) {
	t.Helper()
	must(t, filepath.WalkDir("../docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, filepath.ToSlash(path))
		}
		return err
	}))
	return pages
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan  = regexp.MustCompile("`[^`\n]*`")
)

func links(page string) []string {
	return captures(`\]\(([^)\s]+)\)`, codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(page, ""), ""))
}
