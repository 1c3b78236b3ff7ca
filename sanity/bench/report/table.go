package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

// rows has the header, and for each figure its own row and one for each subject beside it.
func rows(figures []figure.Figure) [][]string {
	table := [][]string{{"What", "Median", "Quartiles", "Ratio", "Target"}}
	for _, f := range figures {
		ours := f.Ours.Median()
		table = append(table, []string{f.What, number(ours) + " " + f.Unit, quartiles(f.Ours), "", verdict(f.Target, ours)})
		for _, other := range f.Beside {
			ratio := ours / other.Median()
			table = append(table, []string{
				"  beside " + other.Name, number(other.Median()) + " " + f.Unit, quartiles(other), fmt.Sprintf("%.2f", ratio), verdict(other.Target, ratio),
			})
		}
	}
	return table
}

// number has three digits that count.
func number(value float64) string {
	if value == math.Trunc(value) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(value))))), 64)
}

func quartiles(s figure.Series) string {
	return number(s.Quantile(0.25)) + " to " + number(s.Quantile(0.75))
}

func verdict(target figure.Target, value float64) string {
	if target.Limit == nil {
		return ""
	}
	bound, outcome := "at most", "met"
	if target.Exclusive {
		bound = "under"
	}
	if !target.MetBy(value) {
		outcome = "MISSED"
	}
	return fmt.Sprintf("%s %g: %s", bound, *target.Limit, outcome)
}

func printTable(out io.Writer, table [][]string) error {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range table {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	return columns.Flush()
}

func markdown(table [][]string) string {
	var text strings.Builder
	for i, row := range table {
		what, beside := strings.CutPrefix(row[0], "  ")
		if i > 0 && !beside {
			what = "**" + what + "**"
		}
		fmt.Fprintf(&text, "| %s | %s |\n", what, strings.Join(row[1:], " | "))
		if i == 0 {
			text.WriteString("|---|--:|--:|--:|---|\n")
		}
	}
	return text.String()
}

var cpuModel = regexp.MustCompile(`model name\s*: (.*)`)

func hardware() string {
	model := runtime.GOARCH
	if info, _ := os.ReadFile("/proc/cpuinfo"); cpuModel.Match(info) { // only Linux has it
		model = string(cpuModel.FindSubmatch(info)[1])
	}
	return fmt.Sprintf("Measured on %d CPUs (%s), on %s/%s with %s.", runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
