// Package text keeps what comes from a cluster or a user from acting on a terminal or a shell.
package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:@+,-][A-Za-z0-9_./:@+,=-]*$`)

// Safe returns s as one printable line. Control characters, invisible ones and bytes that are not
// UTF-8 are written as escapes, such as \n and \x1b. Safe text is left as it is.
func Safe(s string) string {
	return escape(s, func(char string) string {
		quoted := strconv.QuoteToASCII(char)
		return quoted[1 : len(quoted)-1]
	})
}

// Quote returns s as one word of a POSIX shell's command line, which is also safe to print.
// A word that starts with a dash is still a flag to the program that gets it.
func Quote(s string) string {
	switch {
	case plainWord.MatchString(s):
		return s
	case Safe(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	// A shell without $'...' reads this as '...', so no quote may appear within it.
	s = strings.NewReplacer(`\`, `\\`, `'`, octal(`'`)).Replace(s)
	return "$'" + escape(s, octal) + "'"
}

func octal(char string) string {
	var out strings.Builder
	for _, b := range []byte(char) {
		fmt.Fprintf(&out, `\%03o`, b)
	}
	return out.String()
}

// escape replaces each character that cannot be printed.
func escape(s string, with func(char string) string) string {
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if char := s[:size]; strconv.IsPrint(r) && utf8.ValidString(char) {
			out.WriteString(char)
		} else {
			out.WriteString(with(char))
		}
		s = s[size:]
	}
	return out.String()
}
