package input

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// bombMebibytes is the most that refusing a file may allocate, garbage included.
const bombMebibytes = 256

// A bomb is a small file that would take gigabytes, or all of the stack, to read.
type bomb struct{ text, limit string }

func bombs() map[string]bomb {
	const head = "apiVersion: v1\nkind: Node\n"
	laughs := []byte(head + "l0: &l0 [x, x]\n")
	for i := range 40 {
		laughs = fmt.Appendf(laughs, "l%d: &l%d [*l%d, *l%d]\n", i+1, i+1, i, i)
	}
	return map[string]bomb{
		"many entries":    {head + "a: [" + strings.Repeat("a,", 4<<20) + "]", "limit of 1000000 entries"},
		"many in JSON":    {`{"apiVersion": "v1", "kind": "Node", "spec": {"taints": [{}` + strings.Repeat(",{}", 2<<20) + "]}}", "limit of 1000000 entries"},
		"many lines":      {head + strings.Repeat("#\n", 4<<20), "limit of 1000000 lines"},
		"deep":            {head + "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "limit of 200 levels"},
		"very deep":       {head + "a: " + strings.Repeat("[", 20_000), "limit of 200 levels"},
		"deep JSON":       {strings.Repeat(`{"a":`, 20_000), "limit of 200 levels"},
		"alias in itself": {head + "a: &a [*a]\n", "limit of 200 levels"},
		"many aliases":    {string(laughs), "aliases expand past the limit"},
		"long aliases":    {head + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 1000) + "]\n", "aliases expand past the limit"},
	}
}

// refusal returns the MiB that this process allocates for it, so no test here may run in parallel.
func refusal(t *testing.T, limit string, run func() outcome) uint64 {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := run()
	runtime.ReadMemStats(&after)
	got.refused(t, t.Name(), limit)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

func refusedWithin(t *testing.T, limit string, run func() outcome) {
	t.Helper()
	if used := refusal(t, limit, run); used > bombMebibytes {
		t.Errorf("the refusal allocated %d MiB, want under %d", used, bombMebibytes)
	}
}

func TestManifestsPastALimitAreRefused(t *testing.T) {
	for name, bomb := range bombs() {
		t.Run(name, func(t *testing.T) {
			refusedWithin(t, bomb.limit, func() outcome { return inject(t, bomb.text) })
			refusedWithin(t, bomb.limit, func() outcome { return uninject(t, bomb.text) })
		})
	}
}

// endless counts what is read of it.
type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	clear(p)
	e.read += len(p)
	return len(p), nil
}

func TestEndlessStdinIsRefused(t *testing.T) {
	for _, args := range [][]string{{"inject", "-f", "-", "--image=proxy:1"}, {"uninject", "-f", "-"}, {"post-render", "--image=proxy:1"}} {
		stdin := &endless{}
		refusedWithin(t, "stdin: the input is larger than the limit of 32 MiB", func() outcome { return plugin(t, stdin, args...) })
		rig.OK(t, rig.Is("bytes read", stdin.read, 32<<20+1))
	}
}

func TestLimitsHoldForAllFilesTogether(t *testing.T) {
	folder := t.TempDir()
	first, second := filepath.Join(folder, "a.yaml"), filepath.Join(folder, "b.yaml")
	rig.OK(t, os.WriteFile(first, []byte("# "+strings.Repeat(",", 600_000)), 0o600))
	rig.OK(t, rig.Is("the status for one file", plugin(t, io.MultiReader(), "uninject", "-f", folder).status, 0))
	rig.OK(t, os.Link(first, second))
	refusedWithin(t, second+": the input has more than the limit", func() outcome { return plugin(t, io.MultiReader(), "uninject", "-f", folder) })
}

// Each pod on the default account gets a copy of each of that account's bindings.
// The copies that are made leave garbage, more so under the race detector, so two sizes are compared.
func TestCopiesOfBindingsAreLimited(t *testing.T) {
	cost := func(pods int) uint64 {
		var text strings.Builder
		pod := strings.NewReplacer("TEXT", `"a"`, `"disk"`, `"default"`).Replace(barePod)
		for i := range pods {
			text.WriteString(strings.Replace(pod, `"p"`, fmt.Sprintf(`"p%d"`, i), 1))
			fmt.Fprintf(&text, `{"kind": "RoleBinding", "metadata": {"name": "b%d"}, "subjects": [{"kind": "ServiceAccount", "name": "default"}]}`, i)
		}
		return refusal(t, "limit of 2000 objects", func() outcome { return inject(t, text.String()) })
	}
	if near, far := cost(50), cost(200); far > 4*near {
		t.Errorf("refusing 16 times as many copies allocated %d MiB against %d, want at most 4 times as much", far, near)
	}
}
