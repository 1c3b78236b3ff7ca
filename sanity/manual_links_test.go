package sanity

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestEveryLinkResolves(t *testing.T) {
	for _, page := range append(docPages(t), "../README.md") {
		for _, target := range links(readPage(t, page)) {
			link := rig.Must(url.Parse(target))(t)
			if link.IsAbs() {
				continue
			}
			file := page
			if link.Path != "" {
				file = filepath.Join(filepath.Dir(page), link.Path)
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s: %v", page, target, err)
			} else if link.Fragment != "" && !slices.Contains(anchors(readPage(t, file)), link.Fragment) {
				t.Errorf("%s links to %s, which is not a heading there", page, target)
			}
		}
	}
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchors are the headings as GitHub names them.
func anchors(page string) []string {
	headings := captures(`(?m)^#+ (.*)$`, codeBlock.ReplaceAllString(page, ""))
	for i, heading := range headings {
		headings[i] = strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return headings
}
