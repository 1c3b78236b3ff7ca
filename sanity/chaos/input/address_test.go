package input

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

// addressNamesOneFile says that an address which is taken names a file that a socket can be, and that
// every spelling of an absolute path gives that path, with no character decoded or dropped.
func addressNamesOneFile(t *testing.T, text string) bool {
	absolute := "/" + text
	last, clean := absolute[strings.LastIndex(absolute, "/")+1:], path.Clean(absolute)
	if slices.Contains([]string{"", ".", ".."}, last) || len(clean) > 107 || strings.Contains(text, "\x00") {
		clean = ""
	}
	spellings := []string{absolute, "unix://" + absolute, "UNIX://" + absolute}
	if !strings.HasPrefix(strings.TrimPrefix(text, "/"), ".") { // unix://./x and unix://../x are relative
		spellings = append(spellings, "unix:"+absolute, "unix:/"+absolute)
	}
	for _, spelling := range spellings {
		got, _ := endpoint.Parse(spelling)
		same(t, "the file", spelling, got, clean)
	}

	file, err := endpoint.Parse(text)
	if err != nil {
		clearRefusal(t, text, err.Error(), "address")
		return false
	}
	fits := len(file) <= 107 && file == path.Clean(file) && !strings.Contains(file, "\x00") && !strings.HasPrefix(file, "@")
	same(t, "a socket can be "+file, text, fits && strings.HasSuffix(text, path.Base(file)), true)
	if scheme, _, found := strings.Cut(text, "://"); found && !strings.ContainsAny(scheme, ":/") {
		same(t, "the scheme", text, strings.ToLower(scheme), "unix")
	}
	again, _ := endpoint.Parse("unix:" + file)
	same(t, "the file, read again", text, again, file)
	return true
}

func TestAddresses(t *testing.T) {
	forAll(t, 5000, 100_000, func(r *rand.Rand) bool {
		scheme := pick(r, "", "", "unix:", "unix://", "unix:///", "Unix://", "tcp://", "unix-abstract:")
		return addressNamesOneFile(t, slip(r, scheme+joined(r, 8, "/", "/", "csi", "csi.sock", ".", "..", ":", "@", "%20", "?a#b", strings.Repeat("x", 50))))
	})
}

func FuzzAddresses(f *testing.F) {
	for _, sample := range []string{"/csi/csi.sock", "unix://csi/csi.sock", "unix://../a:b", "unix:@x", "tcp://localhost:1", strings.Repeat("x", 106), strings.Repeat("x", 5000)} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) { addressNamesOneFile(t, text) })
}
