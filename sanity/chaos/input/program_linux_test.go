package input

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// A program is a proxy with a process of its own, so that its metrics count nothing of the test's.
type program struct {
	*rig.Files
	driver  *rig.Driver
	socket  string
	running *process.Process
}

func startProgram(t *testing.T, bug process.Bug, flags ...string) *program {
	t.Helper()
	binary := rig.Must(builder.BuildWith(t.Context(), "cmd/ordinal-proxy", bug))(t)
	p := &program{Files: rig.NewFiles(t), driver: rig.StartDriver(t, rig.DriverName), socket: filepath.Join(rig.Dir(t), "proxy.sock")}
	p.running = rig.Must(process.Start(t.Context(), p.socket, binary, append(flags,
		"--listen", p.socket, "--csi-address", p.driver.Socket, "--node-name=a", "--http-endpoint=127.0.0.1:0",
		"--ledger", p.LedgerPath, "--objects", p.ObjectsPath, "--ledger-timeout=2m", "--hold-wait=1ms",
		"--kubelet-dir", p.driver.Node.KubeletDir, "--mount-table", p.driver.Node.MountTable)...))(t)
	t.Cleanup(func() { rig.OK(t, p.running.Stop()) })
	rig.Eventually(t, func() error {
		_, err := p.running.Metrics(t.Context())
		return err
	})
	return p
}

// A scrape is each series with its value.
type scrape map[string]float64

func (p *program) scrape(t *testing.T) scrape {
	t.Helper()
	page := rig.Must(p.running.Metrics(t.Context()))(t)
	series := scrape{}
	for line := range strings.Lines(page) {
		if i := strings.LastIndex(line, " "); !strings.HasPrefix(line, "#") {
			series[line[:i]] = rig.Must(strconv.ParseFloat(strings.TrimSpace(line[i:]), 64))(t)
		}
	}
	return series
}

// value is that of a metric which has one series.
func (s scrape) value(t *testing.T, name string) int {
	t.Helper()
	for series, value := range s {
		if series == name || strings.HasPrefix(series, name+"{") {
			return int(value)
		}
	}
	t.Fatalf("there is no metric %s", name)
	return 0
}
