package bench

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// startController returns once the controller has looked at every volume and hold, and has nothing left to do.
func (w *world) startController(flags ...string) (running *process.Process, took time.Duration) {
	program, account := build(w.b, "cmd/ordinal-controller"), rig.Must(w.cluster.Account("csi-ordinal", controller.Name))(w.b)
	start := time.Now()
	running = rig.Must(process.Launch(program, append(flags, "--kubeconfig="+account.Kubeconfig, "--http-endpoint=127.0.0.1:0")...))(w.b)
	w.b.Cleanup(running.Kill)
	var last error
	err := wait.PollUntilContextTimeout(w.b.Context(), 50*time.Millisecond, 20*time.Minute, true, func(context.Context) (bool, error) {
		last = w.caughtUp(running)
		return last == nil, nil
	})
	if err != nil {
		w.b.Fatalf("wait for the controller: %v: %s", last, running.Output())
	}
	return running, time.Since(start)
}

func (w *world) caughtUp(running *process.Process) error {
	page, err := running.Metrics(w.b.Context())
	if err != nil {
		return err
	}
	for _, part := range []string{"records", "holds", "keep"} {
		if done := rig.Sum(page, "controller_runtime_reconcile_total", `controller="`+part+`"`); done < float64(w.volumes()) {
			return fmt.Errorf("%s has looked at %v of %d volumes", part, done, w.volumes())
		}
	}
	return rig.Is("the work that is left", rig.Sum(page, "workqueue_depth")+rig.Sum(page, "controller_runtime_active_workers"), 0)
}
