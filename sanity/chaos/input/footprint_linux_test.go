package input

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/spawn"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// A footprint is what a proxy keeps while nobody calls it.
type footprint struct{ goroutines, descriptors, series, heap int }

// growth names what f has more of than earlier had. The slack is the same for any number of calls.
func (f footprint) growth(earlier footprint) []string {
	var grown []string
	for name, grew := range map[string]bool{
		"goroutines": f.goroutines > earlier.goroutines+2, "descriptors": f.descriptors > earlier.descriptors+2,
		"series": f.series > earlier.series, "heap": f.heap > earlier.heap+512<<10,
	} {
		if grew {
			grown = append(grown, name)
		}
	}
	slices.Sort(grown)
	return grown
}

// footprint is the least that the proxy shows over its next few sweeps and collections. So the wait
// goes by the proxy's own progress, however busy the machine is. Scraping makes the garbage.
func (p *program) footprint(t *testing.T) footprint {
	const cycles = 4
	read := func(s scrape) footprint {
		return footprint{s.value(t, "go_goroutines"), s.value(t, "process_open_fds"), len(s), s.value(t, "go_gc_heap_live_bytes")}
	}
	first := p.scrape(t)
	least := read(first)
	rig.Eventually(t, func() error {
		s := p.scrape(t)
		now := read(s)
		least = footprint{min(least.goroutines, now.goroutines), min(least.descriptors, now.descriptors), now.series, min(least.heap, now.heap)}
		for _, counter := range []string{"go_gc_duration_seconds_count", "csi_ordinal_sweeps_total"} {
			if s.value(t, counter) < first.value(t, counter)+cycles {
				return fmt.Errorf("%s stands still", counter)
			}
		}
		return nil
	})
	return least
}

// A step is one call, and the code that it must end with.
type step struct {
	want codes.Code
	call func(rig.Caller) error
}

// stories is each kind of traffic, about a volume, a path and a method that no call has named before.
func (p *program) stories(ctx context.Context, id string) [][]step {
	target, staging := p.driver.Node.Target(id, id), "/staging/"+id
	invoke := func(method string) func(rig.Caller) error {
		return func(c rig.Caller) error { return c.Conn.Invoke(ctx, method, &emptypb.Empty{}, &emptypb.Empty{}) }
	}
	return [][]step{
		{{codes.OK, rig.Caller.Probe}, {codes.OK, invoke(csi.Node_NodeGetVolumeStats_FullMethodName)}, {codes.OK, invoke(csi.Node_NodeGetInfo_FullMethodName)}},
		{{codes.Unimplemented, invoke("/vendor." + id + "/Do")}, {codes.Unimplemented, invoke("/csi.v1.Node/" + id)}},
		{
			{codes.OK, func(c rig.Caller) error { return c.Publish(id, target) }},
			{codes.OK, func(c rig.Caller) error { return c.Unpublish(id, target) }},
		},
		{
			{codes.OK, func(c rig.Caller) error { return c.Attach(id, "a") }},
			{codes.FailedPrecondition, func(c rig.Caller) error { return c.Attach(id, id) }},
			{codes.OK, func(c rig.Caller) error { return c.Detach(id, "a") }},
		},
		{
			{codes.InvalidArgument, func(c rig.Caller) error { return c.Stage(id, staging) }},
			{codes.OK, func(c rig.Caller) error { return c.Unstage(id, staging) }},
		},
		{
			{codes.FailedPrecondition, func(c rig.Caller) error { return c.Publish("held", target) }},
			{codes.FailedPrecondition, func(c rig.Caller) error { return c.Delete("held") }},
			{codes.OK, func(c rig.Caller) error {
				return c.Create(&csi.CreateVolumeRequest{Name: "retried", VolumeCapabilities: oneWriter})
			}},
		},
	}
}

var oneWriter = []*csi.VolumeCapability{rig.Capability(csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER, false)}

// tell makes each call of a story on a connection of its own.
func (p *program) tell(ctx context.Context, story []step) error {
	for i, s := range story {
		conn, err := spawn.Connect(p.socket)
		if err != nil {
			return err
		}
		got := s.call(rig.Call(ctx, conn))
		if err := conn.Close(); err != nil || status.Code(got) != s.want {
			return errors.Join(fmt.Errorf("call %d of a story should end with %v", i, s.want), got, err)
		}
	}
	return nil
}

// call makes at least that many calls, from four callers.
func (p *program) call(t *testing.T, r *rand.Rand, calls int64) {
	var made atomic.Int64
	var callers sync.WaitGroup
	for range 4 {
		r := chaos.Fork(r)
		callers.Go(func() {
			for made.Load() < calls && !t.Failed() {
				story := pick(r, p.stories(t.Context(), fmt.Sprintf("v%016x", r.Uint64()))...)
				made.Add(int64(len(story)))
				if err := p.tell(t.Context(), story); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
}

// grownBy returns what a proxy keeps more of after calls than after a warm-up.
func grownBy(t *testing.T, bug process.Bug, calls int64) []string {
	p, r := startProgram(t, bug, "--sweep-interval=50ms"), chaos.Rand(t)
	rig.OK(t, p.Proxy("b").Publish("held", "/target"))
	p.driver.Fail("NodeStageVolume", status.Error(codes.InvalidArgument, "no such file system"))
	for _, story := range p.stories(t.Context(), "first") {
		rig.OK(t, p.tell(t.Context(), story))
	}
	p.call(t, r, 200)
	before := p.footprint(t)
	p.call(t, r, calls)
	after := p.footprint(t)
	for again := 0; again < 3 && after.growth(before) != nil; again++ {
		after = p.footprint(t)
	}
	chaos.Report(t, "%d calls on new connections; before %+v, after %+v", calls, before, after)
	return after.growth(before)
}

func TestFootprintStaysFlat(t *testing.T) {
	if grown := grownBy(t, process.Bug{}, chaos.Size[int64](2000, 100_000)); grown != nil {
		t.Errorf("the proxy's %q grew", grown)
	}
}

func TestLeakingBuildIsCaught(t *testing.T) {
	const file = "internal/sidecar/metrics.go"
	leaks := process.Bug{Name: "leaks", Edits: []process.Edit{
		{File: file, Old: `"net/http"`, New: `"net/http"; "syscall"`},
		{File: file, Old: "manager.RecordMetrics(", New: `_, _ = syscall.Dup(2)
			go func(kept []byte) { time.Sleep(time.Hour); println(kept) }(make([]byte, 4096))
			manager.RecordMetrics(method, nil, took)
			manager.RecordMetrics(`},
	}}
	same(t, "what grew", leaks.Name, grownBy(t, leaks, 300), []string{"descriptors", "goroutines", "heap", "series"})
}
