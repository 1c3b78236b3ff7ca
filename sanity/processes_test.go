package sanity

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// node is a proxy process in front of a driver that admits everything.
type node struct {
	rig.Caller
	name    string
	driver  *rig.Driver
	process *process.Process
	start   func()
}

func startNode(t *testing.T, name, ledger string) *node {
	t.Helper()
	program := rig.Must(builder.Build(t.Context(), "cmd/ordinal-proxy"))(t)
	n := &node{name: name, driver: rig.StartDriver(t, rig.DriverName)}
	socket := filepath.Join(rig.Dir(t), "proxy.sock")
	n.start = func() {
		n.process = rig.Must(process.Start(t.Context(), socket, program,
			"--listen", socket, "--csi-address", n.driver.Socket, "--node-name", name, "--ledger", ledger, "--hold-wait=0", "--ledger-timeout=2m"))(t)
		n.Caller = rig.Call(t.Context(), rig.Dial(t, socket))
	}
	n.start()
	t.Cleanup(func() { must(t, n.process.Stop()) })
	return n
}

func TestThreeProcessesRaceAndEachVolumeHasOneWinner(t *testing.T) {
	const volumes = 60
	ledger := filepath.Join(t.TempDir(), "ledger")
	nodes := []*node{startNode(t, "a", ledger), startNode(t, "b", ledger), startNode(t, "c", ledger)}
	for v := range volumes {
		var calls sync.WaitGroup
		results := make([]error, len(nodes))
		for i, n := range nodes {
			calls.Go(func() { results[i] = n.Publish(fmt.Sprint("volume-", v), "/target") })
		}
		calls.Wait()
		var winners []string
		for i, err := range results {
			if err == nil {
				winners = append(winners, nodes[i].name)
			}
		}
		if len(winners) != 1 {
			t.Fatalf("volume %d went to %v: %v", v, winners, results)
		}
		for _, err := range results {
			if err != nil {
				rig.Fails(t, err, codes.FailedPrecondition, fmt.Sprintf("held by node %q", winners[0]))
			}
		}
	}
	mounts := 0
	for _, n := range nodes {
		mounts += len(n.driver.Requests("NodePublishVolume"))
	}
	must(t, rig.Is("publishes that reached a driver", mounts, volumes))
}

func TestHoldsSurviveKill(t *testing.T) {
	ledger := filepath.Join(t.TempDir(), "ledger")
	a, b := startNode(t, "a", ledger), startNode(t, "b", ledger)
	must(t, a.Publish("mounted", "/mounted"))
	entered, _ := a.driver.Stall("NodePublishVolume")
	ended := make(chan error)
	go func() { ended <- a.Publish("mounting", "/mounting") }()
	<-entered
	a.process.Kill()
	rig.Fails(t, <-ended, codes.Unavailable)

	for _, volume := range []string{"mounted", "mounting"} {
		rig.Fails(t, b.Publish(volume, "/target"), codes.FailedPrecondition, `held by node "a"`)
	}
	a.start() // over the socket that the killed one left
	for _, volume := range []string{"mounted", "mounting"} {
		rig.Fails(t, b.Publish(volume, "/target"), codes.FailedPrecondition, `held by node "a"`)
		must(t, a.Unpublish(volume, "/"+volume))
		must(t, b.Publish(volume, "/target"))
	}
}
