package bench

import (
	"bytes"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

var mostNodes = flag.Int("nodes", 1000, "The number of simulated nodes in the larger cluster; the smaller has a tenth.")

// costs are one size's.
type costs struct{ admission, start, memory, provisioning figure.Series }

// BenchmarkScale grows one cluster tenfold. The sizes cannot take turns: the larger one's sweeps would slow both.
func BenchmarkScale(b *testing.B) {
	w := newWorld(b)
	small := w.measure(*mostNodes / 10)
	large := w.measure(*mostNodes)
	size := fmt.Sprintf(", %d volumes on %d nodes", w.volumes(), len(w.nodes))
	small.admission.Target, small.start.Target, small.memory.Target = figure.AtMost(1.5), figure.AtMost(12), figure.AtMost(12)
	figure.Figure{What: "Admission" + size, Unit: "ms", Ours: large.admission, Beside: []figure.Series{small.admission}}.Save(b)
	figure.Figure{What: "Controller's start" + size, Unit: "s", Ours: large.start, Beside: []figure.Series{small.start}}.Save(b)
	figure.Figure{What: "Controller's peak memory" + size, Unit: "MB", Ours: large.memory, Beside: []figure.Series{small.memory}, Target: figure.Under(300)}.Save(b)
	figure.Figure{What: "Provisioning proxy's peak memory" + size, Unit: "MB", Ours: large.provisioning, Beside: []figure.Series{small.provisioning}}.Save(b)
	w.compareList()
}

func (w *world) measure(nodes int) costs {
	w.grow(nodes)
	filling, _ := w.startController("--kube-api-qps=5000") // the first run makes the records
	filling.Kill()

	for n := range 500 { // or the smaller size alone would pay for warming the API server up
		w.admit(w.nodes[n*7%nodes], fmt.Sprint("warm-", n))
	}
	named := figure.Series{Name: fmt.Sprintf("%d on %d", w.volumes(), nodes)}
	c := costs{admission: named, start: named, memory: named, provisioning: named}
	for round := range 5 {
		running, took := w.startController()
		c.start.Add(took.Seconds())
		for n := range 100 {
			c.admission.Add(w.admit(w.nodes[(round*100+n)*7%nodes], fmt.Sprintf("new-%d-%d", round, n)).Seconds() * 1000)
		}
		c.memory.Add(rig.Must(figure.PeakResident.Of(running.PID()))(w.b))
		running.Kill()
		c.provisioning.Add(w.provision(fmt.Sprintf("new-%d-%d", nodes, round)))
	}
	return c
}

// provision makes a member's volume through a new proxy, which then watches claims and nodes, and returns its peak memory.
func (w *world) provision(name string) float64 {
	driver, socket := rig.StartDriver(w.b, driverName), filepath.Join(rig.Dir(w.b), "proxy")
	running := serve(w.b, socket, build(w.b, "cmd/ordinal-proxy"), "--listen="+socket, "--csi-address="+driver.Socket, "--kubeconfig="+w.cluster.Kubeconfig, "--ledger-timeout=1m")
	defer running.Kill()
	caller := rig.Call(w.b.Context(), rig.Dial(w.b, socket))
	set := rig.Set(metav1.NamespaceDefault, name, nil, "data")
	rig.OK(w.b, w.create(w.b.Context(), set))
	for ordinal := range int(*set.Spec.Replicas) {
		claim := rig.ClaimOf(set, "data", ordinal)
		rig.OK(w.b, w.create(w.b.Context(), claim))
		rig.Eventually(w.b, func() error { return caller.Create(rig.Request(claim, "zone-0", "zone-1", "zone-2")) })
	}
	return rig.Must(figure.PeakResident.Of(running.PID()))(w.b)
}

// admit times the first publish of a volume, and unpublishes it again.
func (w *world) admit(node *rig.Proxy, id string) time.Duration {
	target, start := node.Driver.Node.Target("pod", id), time.Now()
	rig.OK(w.b, node.Publish(id, target))
	took := time.Since(start)
	rig.OK(w.b, node.Unpublish(id, target))
	return took
}

func (w *world) compareList() {
	plugin := build(w.b, "cmd/kubectl-ordinal")
	ours, stock := figure.Series{}, figure.Series{Name: "kubectl get pv,pvc -A", Target: figure.AtMost(2)}
	for range 7 {
		ours.Add(w.timeList(plugin, "list"))
		stock.Add(w.timeList("kubectl", "get", "pv,pvc"))
	}
	figure.Figure{What: fmt.Sprintf("list -A, %d volumes", w.volumes()), Unit: "s", Ours: ours, Beside: []figure.Series{stock}}.Save(w.b)
}

func (w *world) timeList(program string, args ...string) float64 {
	start := time.Now()
	out := rig.Must(exec.Command(program, append(args, "-A", "--kubeconfig="+w.cluster.Kubeconfig, "--cache-dir="+w.cache)...).Output())(w.b)
	took := time.Since(start)
	if rows := bytes.Count(out, []byte("Bound")); rows < w.volumes() {
		w.b.Fatalf("%s lists %d bound volumes of %d", program, rows, w.volumes())
	}
	return took.Seconds()
}
