package text_test

import (
	"os/exec"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

func TestSafeEscapesOnlyWhatCannotBePrinted(t *testing.T) {
	for given, want := range map[string]string{
		`volume "é\日本" is held`: `volume "é\日本" is held`,
		"a\nb\r\tc":             `a\nb\r\tc`,
		"\x1b[2J\x7f":           `\x1b[2J\x7f`,
		"\u009b\u202e\u200b":    `\u009b\u202e\u200b`,
		"\xff\x9b":              `\xff\x9b`,
	} {
		if got := text.Safe(given); got != want {
			t.Errorf("Safe(%q) = %q, want %q", given, got, want)
		}
	}
}

func TestPlainWordIsNotQuoted(t *testing.T) {
	for _, word := range []string{"db-1", "pvc/data-db-1", "csi-ordinal.io/mode=observe", "role:kube-system:node"} {
		if got := text.Quote(word); got != word {
			t.Errorf("Quote(%q) = %s", word, got)
		}
	}
}

func TestShellReadsAQuotedWordBack(t *testing.T) {
	for _, word := range []string{
		"", "a b", "it's", `"$HOME" $(echo x)`, "`echo x`", "a;b|c&d", "*", "~", "#x", "{a,b}", "!!", `a\`, "=ls",
		"a\nb", "\x1b[2J7", "'\n'; echo x", "\\n\n", "\xff\u202e",
	} {
		quoted := text.Quote(word)
		if text.Safe(quoted) != quoted {
			t.Errorf("Quote(%q) = %q, which is not safe to print", word, quoted)
		}
		got, err := exec.CommandContext(t.Context(), "bash", "-c", "printf '<%s>' first "+quoted).Output()
		if err != nil || string(got) != "<first><"+word+">" {
			t.Errorf("the shell read %s as %q (%v), want %q", quoted, got, err, word)
		}
	}
}
