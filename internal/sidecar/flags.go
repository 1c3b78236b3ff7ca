package sidecar

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/stdflags"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
	"github.com/csi-ordinal/csi-ordinal/proxy/guard"
)

// Options is the proxy's command line.
type Options struct {
	stdflags.Common
	listen, driver  string
	ledger, objects string
	mode            policy.Mode
	zoneKey         string
	guard           guard.Config

	ledgerTimeout, drain, retention time.Duration
}

// Register adds the proxy's flags to flags.
func (o *Options) Register(flags *flag.FlagSet) {
	o.Common.Register(flags)
	o.mode = policy.Enforce
	flags.StringVar(&o.listen, "listen", "", "The socket that kubelet and the sidecars call, as unix:///path. Required.")
	flags.StringVar(&o.driver, "csi-address", "/run/csi/socket", "The driver's socket.")
	flags.StringVar(&o.guard.Node, "node-name", "", "This Node's name. Required where volumes are mounted.")
	flags.Var(&o.mode, "mode", "The `mode` where no annotation sets one: enforce, or observe to report and let pass.")
	flags.Var(text.NewDurationFlag(&o.guard.HoldWait, 90*time.Second), "hold-wait", "How long a refused call waits for the holder to let go.")
	flags.Uint64Var(&o.guard.MaxWaiting, "max-waiting", 256, "How many refused calls may wait at one time. One more is refused at once.")
	flags.Var(text.NewDurationFlag(&o.guard.ModeRecheck, 10*time.Second), "mode-recheck", "How often a waiting call reads the mode annotations again.")
	flags.StringVar(&o.ledger, "ledger", "", "Keep records and holds in this file, and use no cluster.")
	flags.StringVar(&o.objects, "objects", "", "With --ledger: a file of StatefulSets, claims and snapshots, read in place of a cluster.")
	flags.StringVar(&o.zoneKey, "zone-key", "", "The driver's topology key that names a zone, if that is unclear.")
	flags.StringVar(&o.guard.KubeletDir, "kubelet-dir", "", "kubelet's root folder. Turns on the sweep, which needs the driver's mounts below it.")
	flags.StringVar(&o.guard.MountTable, "mount-table", "/proc/self/mountinfo", "Where to read this node's mounts.")
	flags.Var(text.NewDurationFlag(&o.guard.SweepInterval, 75*time.Second), "sweep-interval", "The time between sweeps; after one has failed, a tenth of it, and then twice as long each time, up to the whole.")
	flags.Var(text.NewDurationFlag(&o.guard.CallGrace, 10*time.Minute), "call-grace", "How long the sweep takes a call with an unknown outcome to be running in the driver.")
	flags.Var(text.NewDurationFlag(&o.ledgerTimeout, 5*time.Second), "ledger-timeout", "How long one step may take before the ledger counts as unreachable.")
	flags.Var(text.NewDurationFlag(&o.drain, 10*time.Second), "drain-timeout", "How long running calls may go on after SIGTERM.")
	flags.Var(text.NewDurationFlag(&o.retention, 30*24*time.Hour), "record-retention", "With --ledger: how long a member's record outlives its volume.")
}

// check names the first flag that is wrong.
func (o *Options) check() error {
	if o.listen == "" {
		return errors.New("--listen is required; give it the socket that kubelet and the sidecars call, as unix:///path/to/csi.sock")
	}
	listen, err := endpoint.Parse(o.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	driver, err := endpoint.Parse(o.driver)
	if err != nil {
		return fmt.Errorf("--csi-address: %w", err)
	}
	switch {
	case samePlace(listen, driver):
		return fmt.Errorf("--listen and --csi-address are both %q; give the driver a socket of its own", listen)
	case o.ledger != "" && o.Kubeconfig != "":
		return errors.New("--ledger and --kubeconfig each name a ledger; give only one")
	case o.ledger == "" && o.objects != "":
		return errors.New("--objects stands in for a cluster, so it needs --ledger")
	case o.guard.Node != "" && len(validation.IsDNS1123Subdomain(strings.ToLower(o.guard.Node))) > 0:
		return fmt.Errorf("--node-name %q is not a Node's name; take it from spec.nodeName by the downward API", o.guard.Node)
	case o.zoneKey != "" && len(validation.IsQualifiedName(o.zoneKey)) > 0:
		return fmt.Errorf("--zone-key %q is not a topology key, such as topology.kubernetes.io/zone", o.zoneKey)
	case o.ledgerTimeout == 0 || o.guard.SweepInterval == 0 || o.guard.ModeRecheck == 0:
		return errors.New("--ledger-timeout, --sweep-interval and --mode-recheck must be more than zero")
	}
	return o.checkSweep()
}

func (o *Options) checkSweep() error {
	switch dir := o.guard.KubeletDir; {
	case dir == "":
		return nil
	case !filepath.IsAbs(dir):
		return fmt.Errorf("--kubelet-dir %q must be an absolute path, such as /var/lib/kubelet", dir)
	case o.guard.Node == "":
		return errors.New("--kubelet-dir needs --node-name")
	}
	o.guard.KubeletDir = filepath.Clean(o.guard.KubeletDir)
	if _, err := mounts.Read(o.guard.MountTable); err != nil {
		return fmt.Errorf("--mount-table: %w", err)
	}
	return nil
}

// samePlace also sees through one folder that is mounted twice, where the proxy would call itself.
func samePlace(a, b string) bool {
	dirA, errA := os.Stat(filepath.Dir(a))
	dirB, errB := os.Stat(filepath.Dir(b))
	return a == b || (errA == nil && errB == nil && os.SameFile(dirA, dirB) && filepath.Base(a) == filepath.Base(b))
}
