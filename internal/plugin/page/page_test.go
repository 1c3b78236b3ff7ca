package page_test

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

func wantFit(t *testing.T, p *page.Page) {
	t.Helper()
	for line := range strings.SplitSeq(p.String(), "\n") {
		if utf8.RuneCountInString(line) > 100 || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("unfit for a terminal: %q", line)
		}
	}
}

func TestBrokenCommandGivesTheShellTheSameWords(t *testing.T) {
	for _, unit := range []string{"plain", `{"a": "$b"}`, "it's", "a\x1b\\'é\n"} {
		word := strings.Repeat(unit, 70)
		var p page.Page
		p.Command([]string{"printf", "%s,", text.Quote(word), "end"})
		wantFit(t, &p)
		if got, err := exec.CommandContext(t.Context(), "bash", "-c", p.String()).Output(); err != nil || string(got) != word+",end," {
			t.Errorf("the shell got %q, %v from:\n%s", got, err, p.String())
		}
	}
}

func TestTableThatIsTooWideLosesNothing(t *testing.T) {
	id := strings.Repeat("x", 150)
	var p page.Page
	p.Table([]string{"NAME", "ID", "STATE"}, [][]string{{"a\x1b[2J", id, "Bound"}, {"b", "", ""}})
	wantFit(t, &p)
	if got, want := strings.Join(strings.Fields(p.String()), ""), `NAMESTATEa\x1b[2JBoundid:`+id+"b-"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
