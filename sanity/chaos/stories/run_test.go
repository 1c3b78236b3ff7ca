//go:build api

package stories

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// A story cannot know what its events should lead to, so it goes on once nothing has changed for a while.
// Going on too early gives another story, and never a false find.
const (
	// moment is enough for Kubernetes to react to an event.
	moment = 400 * time.Millisecond
	// rest is enough for the controller to react too.
	rest = 1500 * time.Millisecond
	// stuck is enough for a swap to get its turn on a busy machine.
	stuck = 20 * time.Second
	// soon takes in the short keep-for of a swap.
	soon = 5 * time.Second
)

// run is one telling of a story, in a scene of its own.
type run struct {
	*stage.Scene
	story
	t *testing.T
	// ordinal and claims are those of the member that is swapped.
	ordinal  int32
	claims   []string
	promises *promises
	// ownClaims are those that the user has bound to kept PVs.
	ownClaims []client.Object
	// quotaFull is set while the user's quota allows no new claim.
	quotaFull bool
	// otherClass is where a copy may go, and moversLost counts the movers that were killed or deleted.
	otherClass string
	moversLost int

	mu sync.Mutex
	// changed is when a pod, claim, PV or swap of the scene last changed, and expiry when the next PVs are due.
	changed, expiry time.Time
	known           map[string]*corev1.PersistentVolume
	// scratch has the PVs that have been behind a scratch claim.
	scratch map[string]bool
	// swaps are the user's, oldest first, as they were last stored.
	swaps []*v1alpha1.VolumeSwap
	brake brake
}

// result is what a run has seen.
type result struct {
	story               story
	checked, moversLost int
	outcomes            []string
	broken              []string
}

// tell runs a story up to its first broken promise.
func tell(t *testing.T, s story) result {
	r := &run{
		Scene: cluster.NewScene(t, s.driver.Driver, s.replicas), story: s, t: t,
		ordinal: s.replicas - 1, known: map[string]*corev1.PersistentVolume{}, scratch: map[string]bool{},
	}
	r.begin()
	found := result{story: s}
	for i, e := range slices.Concat(s.events, []event{{"the end", (*run).end}}) {
		e.do(r)
		r.settle()
		found.checked, found.broken = r.promises.check()
		found.broken = slices.Concat(found.broken, r.Harms(), r.leftovers())
		if i == len(s.events) {
			found.broken = append(found.broken, r.leftoverVolumes()...)
		}
		if len(found.broken) > 0 {
			found.story.events = s.events[:min(i+1, len(s.events))]
			t.Errorf("%s\nafter this story: %s", strings.Join(found.broken, "\n"), found.story)
			break
		}
	}
	found.outcomes, found.moversLost = r.outcomes(), r.moversLost
	return found
}

func (r *run) begin() {
	r.DB = r.Set("db", r.replicas, "data", "wal")
	r.DB.UID, r.DB.Spec.PodManagementPolicy, r.DB.Spec.PersistentVolumeClaimRetentionPolicy = "", r.order, &r.retention
	if r.keepFor {
		r.DB.Annotations = map[string]string{v1alpha1.KeepForAnnotation: setKeepFor}
	}
	if r.tools {
		r.otherClass = r.AddClass("other")
	}
	r.claims = r.ClaimsOf(r.ordinal)
	r.promises = newPromises(r, r.claims)
	listen(r)
	r.RelayWith(r.relay)
	r.Run(r.DB.DeepCopy())
}

// snapshot takes the user's snapshot of the member.
func (r *run) snapshot() {
	if r.driver.NoSnapshots {
		return
	}
	for _, claim := range r.claims {
		template, _, _ := strings.Cut(claim, "-")
		taken := r.TakeSnapshot("safe-"+claim, claim, map[string]string{
			v1alpha1.SnapshotLabel: "safe", v1alpha1.SetLabel: "db", v1alpha1.TemplateLabel: template,
			v1alpha1.OrdinalLabel: strconv.Itoa(int(r.ordinal)),
		})
		r.promises.noteSnapshot(claim, taken.ID)
	}
}

// end lets all that has been set going run its course, short expiries included.
func (r *run) end() {
	r.liftQuota()
	r.finishSwap()
	fakenode.Eventually(r.t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		quiet := min(time.Since(r.changed), time.Since(r.expiry))
		return rig.Is("whether the scene is at rest", quiet > rest, true)
	})
}

func (r *run) member() string { return fmt.Sprint("db-", r.ordinal) }

// hear takes each change to one of the scene's pods, claims and PVs.
func (r *run) hear(object any, gone bool) {
	r.touch()
	pv, isPV := object.(*corev1.PersistentVolume)
	if !isPV {
		return
	}
	r.promises.hearPV(pv)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known[pv.Name] = pv
	r.scratch[pv.Name] = r.scratch[pv.Name] || isScratch(pv)
	if gone {
		delete(r.known, pv.Name)
	}
	until := readNote(pv).Until
	if until != nil && time.Until(*until) < soon && until.After(r.expiry) {
		r.expiry = *until
	}
}

// pvs is a copy of the scene's PVs.
func (r *run) pvs() []*corev1.PersistentVolume {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []*corev1.PersistentVolume
	for _, pv := range r.known {
		all = append(all, pv.DeepCopy())
	}
	return all
}

func (r *run) touch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed = time.Now()
}

// awaitQuiet returns once done says so, or nothing has changed for this long. done is called with mu held.
func (r *run) awaitQuiet(length time.Duration, done func() bool) {
	r.touch()
	fakenode.Eventually(r.t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		return rig.Is("whether the scene is quiet", done() || time.Since(r.changed) > length, true)
	})
}

func (r *run) settle() { r.awaitQuiet(moment, func() bool { return false }) }
