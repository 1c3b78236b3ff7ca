//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRecordsListEachVolumeOfASet(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	s.create(newSet(3, wrapped.immediateClass(), nil)) // the provisioner spreads these over both zones

	var want []string
	for ordinal := range 3 {
		v := s.awaitVolume(memberClaim(ordinal))
		want = append(want, strings.Join([]string{v.pv, s.namespace, memberName(ordinal), memberClaim(ordinal), v.zone, "Created"}, " "))
	}
	slices.Sort(want)

	// No waiting: a record is complete before the provisioner hears of its volume.
	header, rows := s.records()
	if want := "NAME NAMESPACE MEMBER CLAIM ZONE STATE"; header != want {
		t.Errorf("columns = %q, want %q", header, want)
	}
	if !slices.Equal(rows, want) {
		t.Errorf("records = %q, want %q", rows, want)
	}

	s.deleteWorkloads()
	eventually(t, "the records show that the volumes are gone", func() error {
		_, rows := s.records()
		if len(rows) != 3 || slices.ContainsFunc(rows, func(row string) bool { return !strings.HasSuffix(row, " Deleted") }) {
			return fmt.Errorf("they are %q", rows)
		}
		return nil
	})
}

// records returns what `kubectl get volumerecords` shows for the namespace, without the ages.
func (s *scene) records() (header string, rows []string) {
	s.t.Helper()
	for line := range strings.Lines(kubectl(s.t, "get", "volumerecords")) {
		cells := strings.Fields(line)
		row := strings.Join(cells[:len(cells)-1], " ")
		if header == "" {
			header = row
		} else if slices.Contains(cells, s.namespace) {
			rows = append(rows, row)
		}
	}
	return header, rows
}
