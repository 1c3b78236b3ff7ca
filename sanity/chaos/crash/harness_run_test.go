//go:build api

package crash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// run is a story, told once in a scene of its own.
type run struct {
	story story
	// immediate is the class's binding mode.
	immediate bool
	// points are where the controller is to be killed, in whichever order they come.
	points []point

	*stage.Scene
	t     testing.TB
	names *namer
	// expired is set once the story has let the only copy of some writes go.
	expired bool
	// told is set once the story needs no more of the controller, or has failed.
	told atomic.Bool

	mu sync.Mutex
	// armed is set while writes count as points.
	armed bool
	// frozen is set from a point until the kill. Nothing that the controller sends gets through meanwhile.
	frozen  bool
	made    []string
	reached []point
}

// play calls over once the story is told. When that returns the controller is idle, and the outcome is checked.
func (r *run) play(t testing.TB, c *controller, over func()) {
	r.t, r.names = t, newNamer()
	r.Scene = cluster.NewScene(t, fakenode.Driver{Immediate: r.immediate, Retain: r.story.retain}, 1)
	t.Cleanup(c.shareLog)
	defer func() {
		r.disarm()
		if err := r.lostWrite(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("to be killed %q\nkilled %q\nstored %q", r.points, r.reached, r.made)
		}
	}()
	r.RelayWith(r.relay)
	check := r.story.tell(r)
	over()
	r.disarm()
	check()
	r.wantNoLeak()
}

// arm begins the part of the story whose writes are points.
func (r *run) arm() {
	earlier := r.Written()
	r.mu.Lock()
	for _, w := range earlier {
		r.names.general(w.Name) // a story may have had the gate to itself, and PVs are numbered as they are met
	}
	r.armed = true
	clear(r.names.times)
	r.mu.Unlock()
	r.RelayWith(r.relay)
}

func (r *run) disarm() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.armed, r.frozen = false, false
}

func (r *run) relay(w stage.Write, send func() bool) (answer bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name, stored := r.names.name(w)
	if r.frozen || r.freezeAt(point{write: name}) {
		return false
	}
	if !send() {
		return true // a conflict: the write that counts is still to come
	}
	if stored(); r.armed {
		r.made = append(r.made, name)
	}
	return !r.freezeAt(point{write: name, after: true})
}

func (r *run) freezeAt(p point) bool {
	if r.frozen = r.armed && slices.Contains(r.points, p) && !slices.Contains(r.reached, p); r.frozen {
		r.reached = append(r.reached, p)
	}
	return r.frozen
}

func (r *run) isFrozen() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.frozen
}

func (r *run) thaw() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.frozen = false
}

// settled returns nil once Kubernetes and the provisioner have acted on each PV that has lost its claim.
// Without that wait, a quick restart could mend what a slow one would not.
func (r *run) settled(ctx context.Context, all []corev1.PersistentVolume) error {
	for _, pv := range all {
		ref := pv.Spec.ClaimRef
		if !r.owns(&pv) || ref == nil || ref.UID == "" {
			continue
		}
		claim := &corev1.PersistentVolumeClaim{}
		if err := r.API.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, claim); client.IgnoreNotFound(err) != nil {
			return err
		}
		released := pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
		if claim.UID != ref.UID && !released {
			return fmt.Errorf("PV %s has lost its claim, and is %s under %s", pv.Name, pv.Status.Phase, pv.Spec.PersistentVolumeReclaimPolicy)
		}
	}
	return nil
}

func (r *run) claim() string { return cmp.Or(r.story.claim, claimName) }

func (r *run) owns(pv *corev1.PersistentVolume) bool {
	return pv.Spec.StorageClassName == r.Namespace || pv.Name == r.spare()
}

var errLostWrite = errors.New("an acknowledged write is on no volume")

// lostWrite is the check that is made however a run has ended.
func (r *run) lostWrite() error {
	acknowledged, present := r.Acknowledged(r.claim()), map[fakenode.Write]bool{}
	for _, volume := range r.Volumes() {
		for _, write := range volume.Writes {
			present[write] = true
		}
	}
	for _, write := range acknowledged {
		if !present[write] && !r.expired {
			return fmt.Errorf("%w: number %d of %d", errLostWrite, write.Number, len(acknowledged))
		}
	}
	return nil
}
