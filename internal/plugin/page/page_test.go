package page_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

func TestLongCommandIsOneLineThatGivesTheShellTheSameWords(t *testing.T) {
	for _, unit := range []string{"plain", `{"a": "$b"}`, "it's", "a\x1b\\'é\n"} {
		word := strings.Repeat(unit, 70)
		var p page.Page
		p.Command(advice.Command{"printf", "%s,", text.Quote(word), "end"})
		if line := strings.TrimSuffix(p.String(), "\n"); strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("not one printable line: %q", line)
		}
		if got, err := exec.CommandContext(t.Context(), "bash", "-c", p.String()).Output(); err != nil || string(got) != word+",end," {
			t.Errorf("the shell got %q, %v from:\n%s", got, err, p.String())
		}
	}
}

func TestEachRowIsOneLineWithACellForEachColumn(t *testing.T) {
	id := strings.Repeat("x", 150)
	var p page.Page
	p.Table([]string{"NAME", "ID", "STATE"}, [][]string{{"a\x1b[2J\nb", id, "Bound"}, {"c", "", ""}})
	var got []string
	for line := range strings.Lines(p.String()) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if want := []string{"NAME ID STATE", `a\x1b[2J\nb ` + id + " Bound", "c <none> <none>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
