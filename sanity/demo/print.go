package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

const (
	columns = 99
	indent  = "   "
)

func (s *story) heading(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

// step wraps its text between words.
func (s *story) step(format string, args ...any) {
	words := strings.Fields(fmt.Sprintf(format, args...))
	line := indent + words[0]
	for _, word := range words[1:] {
		if len(line)+len(" ")+len(word) > columns {
			fmt.Fprintln(s.out, line)
			line = indent + " "
		}
		line += " " + word
	}
	fmt.Fprintln(s.out, line)
}

func (s *story) table(records ...*v1alpha1.VolumeRecord) {
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, indent+"MEMBER\tCLAIM\tVOLUME\tZONE\tSTATE\tSOURCE")
	for _, record := range records {
		source := "-"
		if from := record.Status.Source; from != nil {
			source = cmp.Or(from.VolumeSnapshot, from.SnapshotID, from.VolumeID)
		}
		fmt.Fprintf(table, "%s%s\t%s\t%s\t%s\t%s\t%s\n", indent,
			record.Spec.Member.Name, record.Spec.Claim.Name, record.Status.VolumeID, record.Status.Zone, record.Status.State, source)
	}
	_ = table.Flush()
}
