package main

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

func TestReportStatesRatiosAndMissedTargets(t *testing.T) {
	saved := rig.Must(json.Marshal(figure.Figure{
		What: "A <call>", Unit: "ms", Ours: figure.Series{Samples: []float64{9, 3, 1, 2, 4}}, Target: figure.AtMost(3),
		Beside: []figure.Series{{Name: "quick", Samples: []float64{1, 2}, Target: figure.AtMost(1.5)}, {Name: "equal", Samples: []float64{3}, Target: figure.Under(1)}},
	}))(t)
	docs := t.TempDir()
	rig.OK(t, os.WriteFile(filepath.Join(docs, pageFile), []byte("above\n"+begin+"old\n"+end+"below\n"), 0o600))
	var out strings.Builder
	rig.OK(t, run(strings.NewReader(string(saved)), &out, docs))

	page := string(rig.Must(os.ReadFile(filepath.Join(docs, pageFile)))(t))
	for _, want := range []string{
		"above\n" + begin + "| What", end + "below\n",
		"| **A <call>** | 3 ms | 2 to 4 |  | at most 3: met |",
		"| beside quick | 1.50 ms | 1.25 to 1.75 | 2.00 | at most 1.5: MISSED |",
		"| beside equal | 3 ms | 3 to 3 | 1.00 | under 1: MISSED |",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q:\n%s", want, page)
		}
	}
	rig.OK(t, rig.Is("the missed targets that were printed", strings.Count(out.String(), "MISSED"), 2))
	var picture struct {
		Bars []struct{} `xml:"g>rect"`
	}
	rig.OK(t, xml.Unmarshal(rig.Must(os.ReadFile(filepath.Join(docs, chartFile)))(t), &picture))
	rig.OK(t, rig.Is("the chart's bars", len(picture.Bars), 3))
}
