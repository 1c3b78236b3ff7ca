package cli_test

import (
	"strings"
	"testing"
)

func TestSelftestRefusesBadFlagsBeforeItConnects(t *testing.T) {
	for args, want := range map[string]string{
		"":                                "[class cleanup] is required",
		"--class=":                        "--class is empty",
		"--cleanup=":                      "--cleanup is empty",
		"--class=a --cleanup=b":           "none of the others can be",
		"--class=a --size=big":            "make it a size",
		"--class=a --size=10":             "make it a size",
		"--class=a --timeout=0":           "--timeout must be at least 1s",
		"--class=a --driver-error-wait=0": "--driver-error-wait must be at least 1s",
		"--class=a -o wide":               "make it one of json, yaml",
	} {
		refused(t, run(t, "", strings.Fields("selftest "+args)...), want)
	}
}
