package selftest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// A document is what -o prints.
type document struct {
	Format      int          `json:"format"`
	Class       string       `json:"class"`
	Driver      string       `json:"driver"`
	Items       []row        `json:"items"`
	Annotations []annotation `json:"annotations"`
	Notes       []string     `json:"notes"`
	LeftPVs     []string     `json:"leftPVs"`
}

// conclude prints the results. failure is what has gone wrong beside the checks.
func (r *run) conclude(failure error) error {
	annotations, notes := r.follows(&r.report)
	doc := document{
		Format: 1, Class: r.class.Name, Driver: r.model.Provisioner,
		Items:       sift.Map(allChecks, func(c check) row { return r.report.rows[c] }),
		Annotations: append([]annotation{}, annotations...),
		Notes:       append([]string{}, sift.Map(notes, text.Safe)...),
		LeftPVs:     append([]string{}, slices.Sorted(maps.Keys(r.leftPVs))...),
	}
	if r.options.Format == "" {
		r.printTable(doc)
	} else if err := r.encode(doc); err != nil {
		return also(err, failure)
	}
	if failure != nil {
		return failure
	}
	return r.report.err()
}

func (r *run) encode(doc document) error {
	out, err := json.MarshalIndent(doc, "", "  ")
	out = append(out, '\n')
	if err == nil && r.options.Format == "yaml" {
		out, err = yaml.JSONToYAML(out)
	}
	if err == nil {
		_, err = r.Out.Write(out)
	}
	return err
}

func (r *run) printTable(doc document) {
	var p page.Page
	p.Table([]string{"CHECK", "RESULT", "DOWNTIME", "DETAIL"}, sift.Map(doc.Items, func(one row) []string {
		downtime := "-"
		if one.DowntimeSeconds > 0 {
			downtime = fmt.Sprintf("%.1fs", one.DowntimeSeconds)
		}
		return []string{string(one.Check), string(one.Result), downtime, one.Detail}
	}))
	fmt.Fprintf(r.Out, "\n%s\n", &p)
	for _, a := range doc.Annotations {
		if a.InEffect {
			r.Sayf("%s %s needs no change: %s=%s is in effect.", a.Kind, a.Name, a.Key, a.Value)
			continue
		}
		caveat := ""
		if strings.Contains(a.Value, "=true") {
			caveat = "Set a fact to true only if it holds for every StorageClass of the driver. "
		}
		r.Suggest(r.Kubectl("annotate", "--overwrite", strings.ToLower(a.Kind), a.Name, a.Key+"="+a.Value),
			"%sThis follows for %s %s:", caveat, a.Kind, a.Name)
	}
	for _, note := range doc.Notes {
		r.Sayf("%s", note)
	}
}
