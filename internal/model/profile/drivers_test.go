package profile

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryEntryNamesItsRepositoryCommitAndFile(t *testing.T) {
	form := regexp.MustCompile(`^[\w.-]+/[\w.-]+ at [0-9a-f]{7}: [\w./-]+\.go\b`)
	for driver, entry := range known {
		if !form.MatchString(entry.Source) {
			t.Errorf("the source of %s is %q, want OWNER/REPOSITORY at COMMIT: FILE", driver, entry.Source)
		}
	}
}

func TestManualHasExactlyTheBuiltInEntries(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/profiles.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "\n## Built-in profiles\n")
	table, _, _ = strings.Cut(table, "\n## ")
	for driver, entry := range known {
		if row := rowOf(driver, entry); !strings.Contains(table, row) {
			t.Errorf("docs/reference/profiles.md lacks the row%s", row)
		}
	}
	if rows := strings.Count(table, "\n| `"); rows != len(known) {
		t.Errorf("docs/reference/profiles.md has %d drivers, and the code has %d", rows, len(known))
	}
}

func rowOf(driver string, p Profile) string {
	word := map[bool]string{true: "Yes", false: "No"}
	var limits []string
	if p.CutsBeforeReady {
		limits = append(limits, "`"+CutsBeforeReady+"=true`")
	}
	if p.MountsOnce {
		limits = append(limits, "`"+MountsOnce+"=true`")
	}
	if p.MaxSnapshots > 0 {
		limits = append(limits, fmt.Sprintf("`%s=%d`", MaxSnapshots, p.MaxSnapshots))
	}
	if p.SnapshotInterval > 0 {
		limits = append(limits, fmt.Sprintf("`%s=%gm`", SnapshotInterval, p.SnapshotInterval.Minutes()))
	}
	return fmt.Sprintf("\n| `%s` | %s | %s | %s | %s | %s | %s |\n", driver, word[p.SeparateVolumes], word[p.DetachFences],
		word[p.SnapshotsOutliveVolume], word[p.NeverStages], strings.Join(limits, ", "), p.Source)
}
