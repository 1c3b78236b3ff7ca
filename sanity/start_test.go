package sanity

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/sidecar"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

func TestBadInputStopsTheStartWithOneLine(t *testing.T) {
	program := rig.Must(builder.Build(t.Context(), "cmd/ordinal-proxy"))(t)
	dir := rig.Dir(t)
	file := func(name, text string) string {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	precious := file("notes", "not a ledger, and not a socket\n")
	sockets := []string{"--listen", dir + "/proxy.sock", "--csi-address", dir + "/driver.sock"}
	with := func(args ...string) []string {
		return slices.Concat(sockets, []string{"--ledger", dir + "/ledger"}, args)
	}
	for want, args := range map[string][]string{
		"-no-such-flag":                    with("--no-such-flag"),
		`unexpected argument "x"`:          with("x"),
		"must be enforce or observe":       with("--mode=enforcing"),
		"flag -hold-wait":                  with("--hold-wait=90"),
		"--hold-wait is -1s":               with("--hold-wait=-1s"),
		"--listen is required":             {"--ledger", dir + "/ledger"},
		`--listen: address "tcp://`:        with("--listen=tcp://127.0.0.1:1"),
		"--csi-address: the address is":    with("--csi-address="),
		"are both":                         with("--listen=unix:" + dir + "/driver.sock"),
		"does not exist; create or mount":  with("--listen", dir+"/missing/proxy.sock"),
		"is not a socket":                  with("--listen", precious),
		"another program is serving":       with("--listen", rig.StartDriver(t, "busy").Socket),
		"is not a Node's name":             with("--node-name=$(NODE_NAME)"),
		"--kubelet-dir needs --node-name":  with("--kubelet-dir=/var/lib/kubelet"),
		"--http-endpoint":                  with("--http-endpoint=8080"),
		"give only one":                    with("--kubeconfig", precious),
		"or --ledger FILE":                 sockets,
		"--kubeconfig":                     append(sockets[:4:4], "--kubeconfig", precious),
		"so it needs --ledger":             append(sockets[:4:4], "--objects", precious),
		`notes": damaged, or not a ledger`: with("--ledger", precious),
		"not a regular file":               with("--ledger", dir),
		"missing/ledger":                   with("--ledger", dir+"/missing/ledger"),
		"absent.yaml":                      with("--objects", dir+"/absent.yaml"),
		`bad.yaml": document 2`:            with("--objects", file("bad.yaml", "# fine\n---\nkind: [\n")),
	} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // a start that is not stopped waits for its driver
		command := exec.CommandContext(ctx, program, args...)
		command.Env = append(process.Environment(), "KUBERNETES_SERVICE_HOST=")
		output, err := command.CombinedOutput()
		cancel()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited || strings.Count(string(output), "\n") != 1 || !strings.Contains(string(output), want) {
			t.Errorf("%q: %v\n%swant one line with %q", args, err, output, want)
		}
	}
	must(t, rig.Is("the user's file", string(rig.Must(os.ReadFile(precious))(t)), "not a ledger, and not a socket\n"))
}

func TestProxyListensOnlyOnceDriverAnswers(t *testing.T) {
	driver := rig.StartDriver(t, "late.example")
	driver.Stop()
	socket := filepath.Join(rig.Dir(t), "proxy.sock")
	// unix://tmp/x and unix:/tmp/x are both /tmp/x.
	proxy := rig.Run(t, &sidecar.Options{}, "--listen=unix:/"+socket, "--csi-address=unix:"+driver.Socket, "--ledger", filepath.Join(t.TempDir(), "ledger"))
	proxy.Await(func() error { return rig.Is("waiting", strings.Contains(proxy.Log(), "Waiting for the driver"), true) })
	rig.Must(proxy.Get("/healthz"))(t)
	if rig.Accepts(socket) == nil {
		t.Fatal("the proxy listens with no driver")
	}

	driver.Start()
	proxy.Await(func() error { return rig.Accepts(socket) })
	info := rig.Must(csi.NewIdentityClient(rig.Dial(t, socket)).GetPluginInfo(t.Context(), &csi.GetPluginInfoRequest{}))(t)
	must(t, rig.Is("name", info.GetName(), "late.example"))
	calls := proxy.Metric("csi_ordinal_operations_seconds_count", `driver_name="late.example"`, `method_name="/csi.v1.Identity/GetPluginInfo"`, `grpc_status_code="OK"`)
	must(t, rig.Is("calls timed", calls, 1))
}
