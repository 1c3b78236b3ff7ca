package cli_test

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzInjectThenUninject(f *testing.F) {
	for _, s := range shapes(f) {
		f.Add(s.text, false)
	}
	f.Add(read(f, "testdata/anchors.yaml"), true)
	f.Add(read(f, "testdata/version1/wrapped.yaml"), true)
	f.Add(`{"kind":"Pod","metadata":{"name":"p"},"spec":{"volumes":[{"name":"v"}],"containers":[`+
		`{"name":"d","args":["/c/s"],"volumeMounts":[{"name":"v","mountPath":"/c"}]},`+
		`{"name":"s","args":["-csi-address=/c/s"],"volumeMounts":[{"name":"v","mountPath":"/c"}]}]}}`, true)
	f.Fuzz(func(t *testing.T, text string, rename bool) {
		flags := []string{"-n", "storage"}
		if rename {
			flags = append(flags, "--method=rename")
		}
		bare, once := run(t, text, "uninject", "-f", "-"), run(t, text, injectArgs(flags...)...)
		if once.status != 0 {
			refused(t, once, "error: ")
			return
		}
		want, err := parse(bare.stdout)
		if bare.status != 0 || err != nil {
			return // kubectl would not take this input either
		}
		same(t, "wrapped twice", objects(t, inject(t, once.stdout, flags...).stdout), objects(t, once.stdout))
		same(t, "unwrapped", objects(t, uninject(t, once.stdout).stdout), want)
	})
}

func FuzzProxyArgumentStaysText(f *testing.F) {
	for _, seed := range []string{"--hold-wait=1s", "no", "0644", "1_000", "12:30", "~", "a: b # c", "x\n---\nkind: Secret", " lead\n", "$(NODE_NAME)", "*a", "'\"", "\x1b\u2028"} {
		f.Add(seed)
	}
	usual := shapeText(f, "usual")
	f.Fuzz(func(t *testing.T, arg string) {
		got := run(t, usual, injectArgs("--proxy-arg="+arg)...)
		if got.status != 0 {
			refused(t, got, "--proxy-arg")
			return
		}
		if arg == "" || !utf8.ValidString(arg) {
			return // the one stands for no argument, and YAML cannot hold the other
		}
		args := proxyOf(t, got.stdout).Args
		same(t, "argument", args[len(args)-1], strings.ReplaceAll(arg, "$", "$$"))
		same(t, "unwrapped", uninject(t, got.stdout).stdout, usual)
	})
}
