package rewrite

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
)

const (
	replicas = 3
	members  = 3
	// attemptKey is the metadata by which the driver finds a call's fault.
	attemptKey = "attempt"
	patience   = 3 * time.Minute
)

var zones = []string{"a", "b", "c"}

// store is a ledger with its objects, as the replicas of one run share them.
type store interface {
	flags(replica int) []string
	records() *ledger.Ledger
	// namespace begins a round, and returns the namespace for its objects.
	namespace() string
	add(objects ...client.Object)
	addSnapshot(*snapshotv1.VolumeSnapshot, *snapshotv1.VolumeSnapshotContent)
	cut(replica int) (heal func())
	faults() []fault
}

// run is some rounds on one store. In a round, all claims of a set are provisioned at once.
type run struct {
	t        *testing.T
	store    store
	backend  *backend
	quirk    quirk
	replicas []*replica
	faults   []fault
	// turn is where in faults the first claim begins.
	turn   int
	claims []*claim
	// working is held for reading while the driver is at work.
	working sync.RWMutex
	taken   atomic.Int64

	mu       sync.Mutex
	attempts []*attempt
}

// claim is one request name, and what its callers were told.
type claim struct {
	*corev1.PersistentVolumeClaim
	set     *appsv1.StatefulSet
	ordinal int

	mu       sync.Mutex
	returned []string
	failures []error
}

func startRun(t *testing.T, s store, program string, q quirk) *run {
	r := &run{t: t, store: s, backend: newBackend(), quirk: q, faults: slices.Concat(commonFaults, s.faults())}
	driver := rig.StartDriver(t, rig.DriverName)
	driver.On("CreateVolume", r.answer)
	for n := range replicas {
		p := &replica{t: t, number: n, program: program, socket: filepath.Join(rig.Dir(t), "proxy.sock")}
		p.args = append(s.flags(n), "--listen=unix://"+p.socket, "--csi-address="+driver.Socket, "--ledger-timeout=1m")
		p.start()
		t.Cleanup(p.stop)
		r.replicas = append(r.replicas, p)
	}
	return r
}

func (r *run) answer(ctx context.Context, message proto.Message) (proto.Message, error) {
	r.working.RLock()
	defer r.working.RUnlock()
	request, _ := message.(*csi.CreateVolumeRequest)
	r.backend.arrived(request)
	number, _ := strconv.Atoi(metadata.ValueFromIncomingContext(ctx, attemptKey)[0])
	r.mu.Lock()
	a := r.attempts[number]
	r.mu.Unlock()
	if a.before != nil {
		a.struck.Store(true)
		if err := a.before(a); err != nil {
			return nil, err
		}
	}
	reply, err := r.backend.create(request, r.quirk)
	if err == nil && a.after != nil {
		a.struck.Store(true)
		err = a.after(a)
	}
	return reply, err
}

func (r *run) round(random *rand.Rand, templates ...string) {
	set := rig.Set(r.store.namespace(), "db", policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "latest", v1alpha1.ZonesAnnotation: "a,b,c"}, templates...)
	r.store.add(set)
	var callers []func()
	for ordinal := range members {
		r.snapshot(set, ordinal)
		for _, template := range templates {
			c := &claim{PersistentVolumeClaim: rig.ClaimOf(set, template, ordinal), set: set, ordinal: ordinal}
			r.store.add(c.PersistentVolumeClaim)
			// Each fault in turn meets a first attempt. A second caller is an old leader that has not stopped.
			first := r.faults[(r.turn+len(r.claims))%len(r.faults)]
			r.claims = append(r.claims, c)
			for range 1 + random.IntN(2) {
				own := chaos.Fork(random)
				callers = append(callers, func() { r.provision(own, c, first) })
			}
		}
	}
	var running sync.WaitGroup
	for _, caller := range callers {
		running.Go(caller)
	}
	running.Wait()
}

// snapshot takes a named snapshot of a member that is newer than all others.
func (r *run) snapshot(set *appsv1.StatefulSet, ordinal int) {
	n := r.taken.Add(1)
	for _, template := range set.Spec.VolumeClaimTemplates {
		snapshot, content := rig.Snapshot(rig.DriverName, fmt.Sprint("s", n), set, template.Name, ordinal, time.Unix(n, 0))
		r.backend.cut(content)
		r.store.addSnapshot(snapshot, content)
	}
}

// provision makes a few attempts that meet faults, whatever their outcome, and then retries until it has a volume.
func (r *run) provision(random *rand.Rand, c *claim, f fault) {
	for i := range 1 + random.IntN(4) {
		_ = r.attempt(random, c, f) // the claim keeps what matters
		if newer := random.IntN(3) == 0; newer || i == 0 {
			r.snapshot(c.set, c.ordinal)
		}
		f = r.faults[random.IntN(len(r.faults))]
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && !r.t.Failed(); time.Sleep(10 * time.Millisecond) {
		if err := r.attempt(random, c, fault{}); err == nil || status.Code(err) == codes.FailedPrecondition {
			return
		}
	}
}

func (r *run) attempt(random *rand.Rand, c *claim, f fault) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	a := &attempt{
		fault: f, ctx: ctx, giveUp: cancel, replica: r.replicas[random.IntN(replicas)], store: r.store, nth: random.IntN(3),
		moment: time.Duration(random.Int64N(int64(40 * time.Millisecond))), length: time.Duration(random.Int64N(int64(150 * time.Millisecond))),
	}
	r.mu.Lock()
	ctx = metadata.AppendToOutgoingContext(ctx, attemptKey, strconv.Itoa(len(r.attempts)))
	r.attempts = append(r.attempts, a)
	r.mu.Unlock()
	if f.ahead != nil {
		f.ahead(a)
	}
	var beside sync.WaitGroup
	defer beside.Wait()
	if f.beside != nil {
		a.struck.Store(true)
		beside.Go(func() { f.beside(a) })
	}
	first := random.IntN(len(zones)) // a provisioner that has restarted may offer another order
	reply, err := a.replica.create(ctx, rig.Request(c.PersistentVolumeClaim, slices.Concat(zones[first:], zones[:first])...))
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.returned = append(c.returned, reply.GetVolume().GetVolumeId())
	} else {
		c.failures = append(c.failures, err)
	}
	return err
}
