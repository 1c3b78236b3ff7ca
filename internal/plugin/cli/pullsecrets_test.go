package cli_test

import (
	"strings"
	"testing"
)

// pullSecrets names those of the first pod.
func pullSecrets(t *testing.T, text string) (names []string) {
	t.Helper()
	for _, secret := range pods(t, text)[0].Spec.ImagePullSecrets {
		names = append(names, secret.Name)
	}
	return names
}

// listing is a driver whose pod has this value for imagePullSecrets.
func listing(t *testing.T, value string) string {
	t.Helper()
	return edit(t, shapeText(t, "no-token"), "      containers:\n", "      imagePullSecrets:"+value+"\n      containers:\n")
}

func TestPullSecretIsRememberedAndUndoneInEveryShape(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		once := s.inject(t, "--pull-secret=ours").stdout
		contains(t, once, "name: ours")
		same(t, "upgraded", inject(t, once, s.header("flags")...).stdout, once)
		same(t, "cleared", inject(t, once, append(s.header("flags"), "--pull-secret=")...).stdout, s.inject(t).stdout)
		same(t, "unwrapped", uninject(t, once).stdout, s.text)
	})
}

func TestPullSecretTakesNothingFromTheDriver(t *testing.T) {
	const account = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: disk, namespace: storage}, imagePullSecrets: [{name: accounts}]}\n"
	plain := shapeText(t, "no-token")
	for name, c := range map[string]struct {
		text  string
		want  []string
		warns bool
	}{
		"its own":                {listing(t, "\n        - name: theirs") + account, []string{"theirs", "ours"}, false},
		"the same":               {listing(t, "\n        - name: ours"), []string{"ours"}, false},
		"an empty list":          {listing(t, " []") + account, []string{"accounts", "ours"}, false},
		"null":                   {listing(t, "") + account, []string{"accounts", "ours"}, false},
		"its account's":          {plain + account, []string{"accounts", "ours"}, false},
		"the default account's":  {shapeText(t, "default-account"), []string{"registry", "ours"}, false},
		"no account in sight":    {plain, []string{"ours"}, true},
		"a namesake's elsewhere": {plain + edit(t, account, "storage", "other"), []string{"ours"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			got := inject(t, c.text, "--pull-secret=ours")
			same(t, "pull secrets", pullSecrets(t, got.stdout), c.want)
			same(t, "a warning", strings.Contains(got.stderr, "name them with --pull-secret too"), c.warns)
			same(t, "unwrapped", uninject(t, got.stdout).stdout, c.text)
		})
	}

	workloadAlone := strings.Split(inject(t, plain+account, "--pull-secret=ours").stdout, "---\n")[0]
	same(t, "after an upgrade of the workload alone", pullSecrets(t, inject(t, workloadAlone, "--pull-secret=no").stdout), []string{"accounts", "no"})
}

func TestPodWrappedByTheFirstReleaseTakesAPullSecret(t *testing.T) {
	upgraded := inject(t, read(t, "testdata/version1/wrapped.yaml"), "--pull-secret=ours").stdout
	contains(t, upgraded, "name: ours")
	same(t, "unwrapped", uninject(t, upgraded).stdout, read(t, "testdata/version1/bare.yaml"))
}

func TestBadPullSecretIsRefused(t *testing.T) {
	refused(t, run(t, shapeText(t, "usual"), injectArgs("--pull-secret=a\nkind: Secret")...), "--pull-secret", "not a Secret's name")
	refused(t, run(t, listing(t, " theirs"), injectArgs("--pull-secret=ours")...), "imagePullSecrets")
}
