package endpoint_test

import (
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

func TestEverySpellingNamesTheSameFile(t *testing.T) {
	for address, want := range map[string]string{
		"/csi/csi.sock":         "/csi/csi.sock",
		"unix:/csi/csi.sock":    "/csi/csi.sock",
		"unix://csi/csi.sock":   "/csi/csi.sock",
		"unix:///csi/csi.sock":  "/csi/csi.sock",
		"UNIX:///csi//csi.sock": "/csi/csi.sock",
		"/run/a:b/socket":       "/run/a:b/socket",
		"unix:///a%20b/c?d#e":   "/a%20b/c?d#e",
		"csi.sock":              "csi.sock",
		"unix://./csi.sock":     "csi.sock",
		"unix://../csi.sock":    "../csi.sock",
		"unix://.hidden/s":      "/.hidden/s",
	} {
		if got, err := endpoint.Parse(address); err != nil || got != want {
			t.Errorf("Parse(%q) = %q, %v; want %q", address, got, err, want)
		}
	}
}

func TestBadAddressSaysWhy(t *testing.T) {
	for address, want := range map[string]string{
		"":                             "empty",
		"tcp://127.0.0.1:1":            "not a Unix socket",
		"localhost:9000":               "not a Unix socket",
		"unix://":                      "names no socket file",
		"unix:///csi/":                 "names no socket file",
		"unix:@abstract":               "not a file name",
		"/" + strings.Repeat("x", 107): "longer than",
	} {
		if _, err := endpoint.Parse(address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v; want an error with %q", address, err, want)
		}
	}
}
