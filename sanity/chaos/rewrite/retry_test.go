package rewrite

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

var programs process.Builder

func TestMain(m *testing.M) {
	code := m.Run()
	_ = programs.Remove() // only temporary files are at stake
	os.Exit(code)
}

// bugs are broken builds, each with the harm that the checker must find.
var bugs = map[harmKind]process.Bug{
	twoSources: {Name: "decides-again", Edits: []process.Edit{{
		File: "internal/model/creation/decide.go", Old: "stored := d.Record.Spec.Decision",
		New: "stored := d.Record.Spec.Decision\nif d.Record.Status.State != v1alpha1.Created { stored = nil }",
	}}},
	noSource: {Name: "plain-create-without-ledger", Edits: []process.Edit{
		{File: "proxy/recorder/create.go", Old: "} else if err != nil {", New: "} else if false {"},
		{
			File: "proxy/rewrite/rewrite.go", Old: "c.decide(ctx, request); err != nil {",
			New: "c.decide(ctx, request); status.Code(err) == codes.Unknown { return forward(ctx, request) } else if err != nil {",
		},
	}},
}

// play is one run. Odd ones have a driver whose repeated replies are bare, and odd rounds have two claims to a member.
func play(t *testing.T, random *rand.Rand, number int, newStore func(*testing.T) store, program string, total *counts) (harms []harm) {
	t.Run(fmt.Sprint("run-", number), func(t *testing.T) {
		r := startRun(t, newStore(t), program, []quirk{copiesEcho, bareRetry}[number%2])
		r.turn = total.claims
		for round := range chaos.Size(2, 4) {
			r.round(random, []string{"data", "wal"}[:1+round%2]...)
		}
		harms = r.check()
		total.add(r)
	})
	return harms
}

func retriesKeepThePromise(t *testing.T, newStore func(*testing.T) store) {
	random, program := chaos.Rand(t), rig.Must(programs.Build(t.Context(), "cmd/ordinal-proxy"))(t)
	var total counts
	for number := 0; number < chaos.Size(2, 30) && !t.Failed(); number++ {
		for _, h := range play(t, random, number, newStore, program, &total) {
			t.Error(h)
		}
	}
	for name, struck := range total.struck {
		if chaos.Long() && !struck && !t.Failed() { // the short form has too few calls to be sure of each
			t.Errorf("the fault %q never struck", name)
		}
	}
	chaos.Report(t, "%v", total)
}

func bugsAreCaught(t *testing.T, newStore func(*testing.T) store) {
	for want, bug := range bugs {
		t.Run(bug.Name, func(t *testing.T) {
			random, program := chaos.Rand(t), rig.Must(programs.BuildWith(t.Context(), "cmd/ordinal-proxy", bug))(t)
			var total counts
			for number := range 10 {
				harms := play(t, random, number, newStore, program, &total)
				if harms = slices.DeleteFunc(harms, func(h harm) bool { return h.kind != want }); len(harms) > 0 {
					chaos.Report(t, "caught: %d of %d claims %s", len(harms), total.claims, want)
					return
				}
			}
			t.Errorf("no claim %s, in %v", want, total)
		})
	}
}

func TestRewriteRetriesOnFile(t *testing.T) { retriesKeepThePromise(t, newFileStore) }

func TestRewriteBugsAreCaughtOnFile(t *testing.T) { bugsAreCaught(t, newFileStore) }
