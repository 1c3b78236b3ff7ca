package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

const gutter = 2

// Table shortens no value. While it is too wide, its widest column goes to a line of its own under each row.
func (p *Page) Table(header []string, rows [][]string) {
	widths := make([]int, len(header))
	for _, row := range append([][]string{header}, rows...) {
		for i, value := range row {
			widths[i] = max(widths[i], cells(text.Safe(value))+gutter)
		}
	}
	// A column that has moved has the width zero. The first names the row, so it moves only if it has to.
	for sum(widths) > columns+gutter {
		if widths[0] > columns+gutter {
			widths[0] = 0
		} else {
			widths[1+slices.Index(widths[1:], slices.Max(widths[1:]))] = 0
		}
	}
	p.row(header, widths)
	for _, row := range rows {
		p.row(row, widths)
		for i, value := range row {
			if widths[i] == 0 && value != "" {
				p.Prose("  "+strings.ToLower(header[i])+": ", value)
			}
		}
	}
}

func (p *Page) row(values []string, widths []int) {
	var line strings.Builder
	for i, value := range values {
		if widths[i] > 0 {
			value = cmp.Or(text.Safe(value), "-")
			line.WriteString(value + strings.Repeat(" ", widths[i]-cells(value)))
		}
	}
	p.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}
