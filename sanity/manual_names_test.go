package sanity

import (
	"go/ast"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/report"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// wantListed compares names with the first column of the reference's table that has this title.
func wantListed(t *testing.T, title string, names []string) {
	t.Helper()
	wantSame(t, title, names, namesOf(rowsOf(readPage(t, "../docs/reference/names.md"), title)))
}

func TestReferenceHasTheEventReasons(t *testing.T) {
	var reasons []string
	inspectProduct(t, func(node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && isName(spec.Type, "Reason") {
			for _, value := range spec.Values {
				reasons = append(reasons, literal(value))
			}
		}
	})
	wantListed(t, "Reason", reasons)
}

// A key is a constant that is made from the API group. The end of its name says what it is.
func TestReferenceHasTheAnnotationsLabelsAndFinalizers(t *testing.T) {
	keys := map[string][]string{}
	inspectProduct(t, func(node ast.Node) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok {
			return
		}
		for i, value := range spec.Values {
			if sum, ok := value.(*ast.BinaryExpr); ok && isName(sum.X, "Group") && len(literal(sum.Y)) > 1 {
				kind := strings.Join(captures(`([A-Z][a-z]+)$`, spec.Names[i].Name), "")
				keys[kind] = append(keys[kind], strings.TrimPrefix(literal(sum.Y), "/"))
			}
		}
	})
	for _, kind := range []string{"Annotation", "Label", "Finalizer"} {
		wantListed(t, kind, keys[kind])
		delete(keys, kind)
	}
	if len(keys) > 0 {
		t.Errorf("the names of these constants do not say what they are: %v", keys)
	}
}

// These keys are made from the API group too, with a word before it.
func TestReferenceHasTheKeysWithALongerPrefix(t *testing.T) {
	constants := map[string]ast.Expr{}
	inspect(t, "../internal/api/v1alpha1", func(node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			for i, value := range spec.Values {
				constants[spec.Names[i].Name] = value
			}
		}
	})
	var text func(ast.Expr) string
	text = func(expression ast.Expr) string {
		switch e := expression.(type) {
		case *ast.BinaryExpr:
			return text(e.X) + text(e.Y)
		case *ast.Ident:
			return text(constants[e.Name])
		}
		return literal(expression)
	}
	var keys []string
	for name, value := range constants {
		isKey := strings.HasSuffix(name, "Annotation") || strings.HasSuffix(name, "Label")
		if key := text(value); isKey && strings.Contains(key, "."+v1alpha1.Group+"/") {
			keys = append(keys, key)
		}
	}
	wantListed(t, "Key", keys)
}

func TestReferenceHasTheMetrics(t *testing.T) {
	registry := &describingRegistry{Registerer: prometheus.NewRegistry()}
	report.New(rig.DriverName, registry, nil)
	// csi-lib-utils names the histogram.
	metrics := append(captures(`fqName: "(\w+)"`, registry.described), v1alpha1.MetricSubsystem+"_operations_seconds")

	// The controller registers its metrics only once it has an API server, so they come from the source.
	inspectProduct(t, func(node ast.Node) {
		options, ok := node.(*ast.CompositeLit)
		if !ok {
			return
		}
		if kind, ok := options.Type.(*ast.SelectorExpr); !ok || !isName(kind.X, "prometheus") {
			return
		}
		for _, element := range options.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok && isName(field.Key, "Name") && literal(field.Value) != "" {
				metrics = append(metrics, v1alpha1.MetricSubsystem+"_"+literal(field.Value))
			}
		}
	})
	wantListed(t, "Metric", metrics)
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
