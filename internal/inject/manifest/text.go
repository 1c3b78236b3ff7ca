package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// encodingOf tells UTF-16 and UTF-32 by their mark or, as YAML does, by the zero bytes of an ASCII
// first character. It returns nil for UTF-8.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case len(data) < 4:
		return nil
	case data[0] == 0 && data[1] == 0:
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case data[2] == 0 && data[3] == 0:
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case data[0] == 0 || bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case data[1] == 0 || bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
}

// decodeText returns UTF-8 in which every line ends with a line feed.
func decodeText(data []byte) (string, error) {
	if wide := encodingOf(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", fmt.Errorf("decode text: %w", err)
		}
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	var out strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			return "", fmt.Errorf("line %d is neither UTF-8 nor UTF-16; save the file as UTF-8", number)
		}
		// Files that were joined with cat have byte-order marks in the middle.
		out.WriteString(strings.TrimLeft(strings.TrimSuffix(line, "\n"), "\uFEFF"))
		out.WriteByte('\n')
	}
	return out.String(), nil
}

// A part is the text of one document.
type part struct {
	text   string
	offset int // lines before it in the file
	marked bool
}

var (
	marker    = regexp.MustCompile(`^(---|\.\.\.)[ \t\n]`)
	directive = regexp.MustCompile(`^%YAML[ \t]`)
)

// split cuts text at document markers, which YAML allows inside no value, and drops blank parts.
func split(text string) []part {
	var parts []part
	var current part
	var body strings.Builder
	finish := func() {
		if current.text = body.String(); strings.Trim(current.text, " \t\n") != "" {
			parts = append(parts, current)
		}
		body.Reset()
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case marker.MatchString(line):
			finish()
			current = part{offset: number, marked: line[0] == '-'}
			if rest := strings.TrimLeft(line[3:], " \t"); rest != "\n" {
				current.offset--
				if rest[0] != '#' {
					body.WriteByte(' ') // so that it cannot become a marker itself
				}
				body.WriteString(rest)
			}
		case directive.MatchString(line):
			finish()
			current = part{offset: number}
		default:
			body.WriteString(line)
		}
	}
	finish()
	return parts
}
