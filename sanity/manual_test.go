package sanity

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/csi-ordinal/csi-ordinal/internal/report"
	"github.com/csi-ordinal/csi-ordinal/internal/rig"
)

func TestReferenceListsEveryFlag(t *testing.T) {
	for _, command := range []string{"ordinal-proxy", "ordinal-controller"} {
		program := rig.Must(builder.Build(t.Context(), "cmd/"+command))(t)
		help := rig.Must(exec.CommandContext(t.Context(), program, "--help").Output())(t)
		flags := captures(`(?m)^  -(\S+)`, string(help))
		for i, name := range flags {
			flags[i] = strings.Repeat("-", min(len(name), 2)) + name
		}
		wantListed(t, flags, "Flags of "+command, "Flags of both programs")
	}
}

func TestReferenceListsEveryEventReason(t *testing.T) {
	var reasons []string
	inspect(t, "../internal/report", func(node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && isName(spec.Type, "Reason") {
			for _, value := range spec.Values {
				reasons = append(reasons, literal(value))
			}
		}
	})
	wantListed(t, reasons, "Events")
}

func TestReferenceListsEveryMetric(t *testing.T) {
	registry := &describingRegistry{Registerer: prometheus.NewRegistry()}
	report.New(rig.DriverName, registry, nil)
	wantListed(t, captures(`fqName: "(\w+)"`, registry.described), "Metrics")

	// The controller registers its metrics only once it has an API server, so they come from the source.
	var declared []string
	inspect(t, "../internal", func(node ast.Node) {
		options, ok := node.(*ast.CompositeLit)
		if !ok {
			return
		}
		if kind, ok := options.Type.(*ast.SelectorExpr); !ok || !isName(kind.X, "prometheus") {
			return
		}
		for _, element := range options.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok && isName(field.Key, "Name") && literal(field.Value) != "" {
				declared = append(declared, report.Subsystem+"_"+literal(field.Value))
			}
		}
	})
	wantListed(t, append(declared, report.Subsystem+"_operations_seconds"), "Metrics")
}

// describingRegistry also learns of the metrics that have no series yet, which Gather leaves out.
type describingRegistry struct {
	prometheus.Registerer
	described string
}

func (r *describingRegistry) Register(collector prometheus.Collector) error {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		collector.Describe(descriptions)
		close(descriptions)
	}()
	for description := range descriptions {
		r.described += description.String()
	}
	return r.Registerer.Register(collector)
}

// wantListed looks for each name in the first column of the tables under these headings.
func wantListed(t *testing.T, names []string, headings ...string) {
	t.Helper()
	if len(names) == 0 {
		t.Fatalf("found nothing to look for under %q", headings[0])
	}
	page := string(rig.Must(os.ReadFile("../docs/reference.md"))(t))
	var listed []string
	for _, heading := range headings {
		_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		listed = append(listed, captures(`(?m)^\|([^|]+)\|`, section)...)
	}
	for _, name := range names {
		if !strings.Contains(strings.Join(listed, " "), "`"+name+"`") {
			t.Errorf("docs/reference.md has no row for %s under %q", name, headings[0])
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

// inspect visits the syntax of every Go file below folder, tests aside.
func inspect(t *testing.T, folder string, visit func(ast.Node)) {
	t.Helper()
	must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for node := range ast.Preorder(rig.Must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))(t)) {
			visit(node)
		}
		return nil
	}))
}

func isName(expression ast.Expr, name string) bool {
	identifier, ok := expression.(*ast.Ident)
	return ok && identifier.Name == name
}

// literal is empty for an expression that is not a plain string.
func literal(expression ast.Expr) string {
	if value, ok := expression.(*ast.BasicLit); ok {
		return strings.Trim(value.Value, "\"`")
	}
	return ""
}
