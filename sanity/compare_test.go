package sanity

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2/types"
)

// compare runs the suite on the driver and then through a proxy, and returns the wrapped results.
// No spec may fail, and each must end the same way both times.
func compare(t *testing.T, direct suite) results {
	t.Helper()
	bare := direct.run(t)
	t.Log("bare:   ", bare.counts())

	proxied, ledger := direct, filepath.Join(t.TempDir(), "ledger.db")
	proxied.Socket = startProxy(t, direct.Socket, ledger)
	if direct.ControllerSocket != "" {
		proxied.ControllerSocket = startProxy(t, direct.ControllerSocket, ledger)
	}
	wrapped := proxied.run(t)
	t.Log("wrapped:", wrapped.counts())

	if len(bare) != len(wrapped) {
		t.Errorf("%d specs bare and %d wrapped", len(bare), len(wrapped))
	}
	if bare.count(types.SpecStatePassed, "") == 0 {
		t.Error("no spec passed on the bare driver")
	}
	for _, name := range slices.Sorted(maps.Keys(bare)) {
		switch before, after := bare[name], wrapped[name]; {
		case before.Failed():
			t.Errorf("the driver fails without the proxy (wrapped: %s): %s\n%s", after.State, name, reason(before))
		case before.State != after.State:
			t.Errorf("%s bare but %s wrapped: %s\n%s", before.State, after.State, name, reason(after))
		}
	}
	return wrapped
}

func reason(spec types.SpecReport) string {
	return strings.TrimSpace(spec.Failure.Message + " " + spec.Failure.ForwardedPanic)
}

// count tells how many specs with part in their name, in either case, ended in one of the states.
func (r results) count(states types.SpecState, part string) (n int) {
	for name, spec := range r {
		if spec.State.Is(states) && strings.Contains(strings.ToLower(name), strings.ToLower(part)) {
			n++
		}
	}
	return n
}

func (r results) counts() string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped, %d pending",
		r.count(types.SpecStatePassed, ""), r.count(types.SpecStateFailureStates, ""),
		r.count(types.SpecStateSkipped, ""), r.count(types.SpecStatePending, ""))
}
