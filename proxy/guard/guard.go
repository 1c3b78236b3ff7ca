// Package guard admits one node at a time to a single-node volume: no second node is admitted
// while a hold exists. It is not fencing, and cannot stop a writer that is already running.
package guard

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
)

// Config is what only the guard needs.
type Config struct {
	// Node is this Node's name. It is empty in a driver's controller pod.
	Node string
	// HoldWait is how long a refused call waits for a release.
	HoldWait time.Duration
	// MaxWaiting is how many calls may wait at one time.
	MaxWaiting uint64
	// ModeRecheck is how often a waiting call reads the mode annotations again.
	ModeRecheck time.Duration
	// MountTable is a file in the format of /proc/self/mountinfo.
	MountTable string
	// KubeletDir is kubelet's root. Without it there is no sweep.
	KubeletDir string
	// SweepInterval is the time between sweeps.
	SweepInterval time.Duration
	// CallGrace is how long a call whose end was not seen is taken to be running in the driver.
	CallGrace time.Duration
}

// Guard takes and releases holds for the calls that pass through one proxy.
type Guard struct {
	env     rule.Env
	config  Config
	kubelet mounts.Kubelet
	calls   calls
	// seats has one for each call that may wait.
	seats *semaphore.Weighted
	// blind is set once a confirmed mount did not show in the mount table.
	blind atomic.Bool
	// lastDriver is the CSIDriver's annotations as last read.
	lastDriver atomic.Pointer[policy.Annotations]
	// untidy asks for an early sweep, because a hold may have been left behind.
	untidy chan struct{}
	// manyNodes remembers the mounted volumes that need no hold. Only the sweep uses it.
	manyNodes map[string]bool
}

// New makes a guard. All that it has to remember is in the ledger, so a restart is an ordinary start.
func New(env rule.Env, config Config) *Guard {
	return &Guard{
		env:     env,
		config:  config,
		kubelet: mounts.Kubelet(config.KubeletDir),
		calls:   calls{remember: config.KubeletDir != "", grace: config.CallGrace, started: time.Now()},
		seats:   semaphore.NewWeighted(int64(min(config.MaxWaiting, math.MaxInt64))),
		untidy:  make(chan struct{}, 1),
	}
}

// use is one node's use of a volume at one path. An attach has no path.
type use struct {
	key     ledger.HoldKey
	node    string
	path    string
	staging bool
}

func (g *Guard) key(kind v1alpha1.HoldKind, volumeID string) ledger.HoldKey {
	return ledger.HoldKey{Volume: volumes.Volume{Driver: g.env.DriverName, ID: volumeID}, Kind: kind}
}

// mounted is false when the mount table cannot be read.
func (g *Guard) mounted(u use) bool {
	if u.path == "" {
		return false
	}
	table, err := mounts.Read(g.config.MountTable)
	return err == nil && table.Mounted(u.path)
}

// thisNode is where Events go that concern no claim. kubectl describe finds a Node's Events by its name as the UID.
func (g *Guard) thisNode() *corev1.ObjectReference {
	if g.config.Node == "" {
		return nil
	}
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: g.config.Node, UID: types.UID(g.config.Node)}
}

// leftBehind reports a hold that could not be tidied, and has the sweep see to it soon.
func (g *Guard) leftBehind(ctx context.Context, step string, err error) {
	_ = g.env.Report.Unreachable(ctx, g.thisNode(), step, err) // the call itself goes on
	select {
	case g.untidy <- struct{}{}:
	default:
	}
}
