//go:build api

package keep

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

const monitoring = "../../deploy/monitoring/"

func TestAlertsFireWhenTheyShould(t *testing.T) {
	for _, args := range [][]string{{"check", "rules", monitoring + "alerts.yml"}, {"test", "rules", monitoring + "alerts_test.yml"}} {
		if output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args[0], err, output)
		}
	}
}

// Another test checks the reference against the programs.
func TestQueriesNameOnlyMetricsThatExist(t *testing.T) {
	reference := string(rig.Must(os.ReadFile("../../docs/reference/names.md"))(t))
	dashboard := rig.Must(os.ReadFile(monitoring + "dashboard.json"))(t)
	rig.OK(t, rig.Is("the dashboard is JSON", json.Valid(dashboard), true))
	names := regexp.MustCompile(`csi_ordinal_\w+`).FindAllString(string(dashboard)+string(rig.Must(os.ReadFile(monitoring+"alerts.yml"))(t)), -1)
	rig.OK(t, rig.Is("there are queries", len(names) > 0, true))
	for _, name := range names {
		if !strings.Contains(reference, "| `"+strings.TrimSuffix(name, "_bucket")+"` |") {
			t.Errorf("no metric is called %s", name)
		}
	}
}
