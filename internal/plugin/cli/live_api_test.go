//go:build api

package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

type cluster struct{ *testcluster.Cluster }

func (c cluster) kubectl(t *testing.T, input string, args ...string) string {
	t.Helper()
	out, err := c.KubectlWithInput(input, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// install puts a driver, whose node pod is on the default account, into a namespace of its own.
func (c cluster) install(t *testing.T, namespace, verb string, wrap bool) (original string, get func() string) {
	t.Helper()
	_, original, _ = strings.Cut(shapeText(t, "untidy"), "---\n") // without the CRD
	text := original
	if wrap {
		text = inject(t, text, "-n", namespace).stdout
	}
	c.kubectl(t, "", "create", "namespace", namespace)
	c.kubectl(t, text, verb, "-n", namespace, "-f", "-")
	return original, func() string {
		return c.kubectl(t, "", "get", "deployments,daemonsets", "-n", namespace, "-o", "yaml", "--show-managed-fields")
	}
}

func TestOnAnAPIServer(t *testing.T) {
	started, err := testcluster.Start(testcluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(started.Stop)
	c := cluster{started}
	for name, test := range map[string]func(*testing.T){
		"every shape is accepted":                      c.testShapesAreAccepted,
		"a restricted pod stays restricted":            c.testRestricted,
		"a live driver is wrapped and unwrapped":       c.testLiveRoundTrip,
		"the original manifests take the proxy out":    c.testOriginalUnwraps,
		"what apply did not wrap is undone by replace": c.testReplace,
	} {
		t.Run(name, test)
	}
}

func (c cluster) testShapesAreAccepted(t *testing.T) {
	c.kubectl(t, "", "create", "namespace", "storage")
	eachShape(t, func(t *testing.T, s shape) {
		got := c.kubectl(t, s.inject(t).stdout, "apply", "--dry-run=server", "--validate=strict", "-n", "storage", "-f", "-")
		contains(t, got, "clusterrolebinding.rbac.authorization.k8s.io/ordinal-proxy-")
	})
}

func (c cluster) testRestricted(t *testing.T) {
	c.kubectl(t, "", "create", "namespace", "strict")
	c.kubectl(t, "", "label", "namespace", "strict", "pod-security.kubernetes.io/warn=restricted")
	apply := func(name string) error {
		text := inject(t, edit(t, shapeText(t, name), "namespace: storage", "namespace: strict")).stdout
		_, err := c.KubectlWithInput(text, "apply", "--dry-run=server", "--warnings-as-errors", "-f", "-")
		return err
	}
	if err := apply("restricted"); err != nil {
		t.Error(err)
	}
	if err := apply("no-token"); err == nil {
		t.Error("the namespace takes any pod, so this test shows nothing")
	}
}

func (c cluster) testLiveRoundTrip(t *testing.T) {
	for _, verb := range []string{"apply", "create"} {
		_, get := c.install(t, verb, verb, false)
		before := pods(t, get())

		wrapped := inject(t, get()).stdout
		c.kubectl(t, "", "annotate", "daemonset/node", "-n", verb, "changed=meanwhile")
		c.kubectl(t, wrapped, "apply", "-f", "-")
		c.kubectl(t, inject(t, get(), "--image=new:2").stdout, "apply", "-f", "-")
		same(t, "image after the upgrade", proxyOf(t, get()).Image, "new:2")

		back := uninject(t, get())
		if strings.Contains(back.stderr, "kubectl replace") {
			t.Errorf("apply will do, but the report says:\n%s", back.stderr)
		}
		c.kubectl(t, back.stdout, "apply", "-f", "-")
		same(t, "pods after the way back", pods(t, get()), before)

		command := regexp.MustCompile(`kubectl (delete .*) '(.*)'`).FindStringSubmatch(back.stderr)
		if command == nil {
			t.Fatalf("no command to delete with in:\n%s", back.stderr)
		}
		deleted := c.kubectl(t, "", append(strings.Fields(command[1]), command[2])...)
		same(t, "objects deleted", strings.Count(deleted, " deleted"), 3)
		if left := c.kubectl(t, "", "get", "clusterrolebindings,serviceaccounts", "-A", "-o", "name"); strings.Contains(left, ":"+verb+":") {
			t.Errorf("left behind:\n%s", left)
		}
	}
}

func (c cluster) testOriginalUnwraps(t *testing.T) {
	original, get := c.install(t, "original", "apply", false)
	before := pods(t, get())
	for name, wrapped := range map[string]string{"live": inject(t, get()).stdout, "files": inject(t, original, "-n", "original").stdout} {
		c.kubectl(t, wrapped, "apply", "-n", "original", "-f", "-")
		same(t, "proxy", proxyOf(t, get()).Name, "ordinal-proxy")
		c.kubectl(t, original, "apply", "-n", "original", "-f", "-")
		same(t, "pods wrapped from "+name, pods(t, get()), before)
	}
}

func (c cluster) testReplace(t *testing.T) {
	_, get := c.install(t, "replace", "create", true)
	back := uninject(t, get())
	contains(t, back.stderr, "kubectl replace -f -")

	c.kubectl(t, back.stdout, "apply", "-f", "-")
	same(t, "what apply leaves", pods(t, get())[0].Labels["csi-ordinal.io/wrapped"], "controller")
	c.kubectl(t, uninject(t, get()).stdout, "replace", "-f", "-")
	if live := get(); strings.Contains(live, "ordinal") {
		t.Errorf("something of the wrapper is left:\n%s", live)
	}
}
