package swap

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// longestSleep bounds how long a swap relies on a wait's own test, as a multiple of the shortest pause.
const longestSleep = 50

// briefWait is how long after a change of the status a wait goes unmentioned, as a multiple of the shortest pause.
// Most waits are over sooner than anyone could read of them, and each write competes with the members that are down.
const briefWait = 3

// quickGlance is the pause between two tests of a wait while members are down. A test makes no API request.
const quickGlance = 20 * time.Millisecond

// sleep is a swap that waits, and what it had seen when it began to.
type sleep struct {
	over     func(context.Context) bool
	glance   time.Duration
	until    time.Time
	swap     metav1.ObjectMeta
	workload workload.Version
}

// sleepOn returns nil for a wait that has to be polled.
func (r *run) sleepOn(wait *step.WaitingError) *sleep {
	if wait == nil || wait.Over == nil {
		return nil
	}
	s := &sleep{over: wait.Over, glance: r.Poll, until: time.Now().Add(longestSleep * r.Poll)}
	s.swap, s.workload = r.swap.ObjectMeta, r.workload.Version()
	if membersAreDown(r.status) {
		s.glance = min(r.Poll, quickGlance)
	}
	if deadline := r.status.Deadline; deadline != nil && !r.late() {
		return s.endingBy(deadline.Time)
	}
	return s
}

// endingBy cuts a sleep short, if there is one.
func (s *sleep) endingBy(latest time.Time) *sleep {
	if s != nil && latest.Before(s.until) {
		s.until = latest
	}
	return s
}

// lasts is false once the swap is cancelled, its workload has changed, or what it waits for may have happened.
func (s *sleep) lasts(ctx context.Context, config Config, swap *v1alpha1.VolumeSwap) bool {
	if s == nil || time.Now().After(s.until) || swap == nil || swap.UID != s.swap.UID || swap.Generation != s.swap.Generation {
		return false
	}
	cached, err := workload.Read(ctx, config.Client, config.Cache.Trimmed, swap)
	return err == nil && cached.Version() == s.workload && !s.over(ctx)
}

// cachedClaim makes a wait's test from one of the cache's copy of a claim, which is nil once the claim has gone.
func (r *run) cachedClaim(namespace, name string, test func(*corev1.PersistentVolumeClaim) bool) func(context.Context) bool {
	return func(ctx context.Context) bool {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, r.Cache.Trimmed, namespace, name)
		return err != nil || test(claim)
	}
}

// watchedPod makes a wait's test from one of a pod, which is nil once the pod has gone. No pod is cached, so it watches this one for one sleep.
func (r *run) watchedPod(ctx context.Context, name string, test func(*corev1.Pod) bool) func(context.Context) bool {
	var over atomic.Bool
	live, namespace, limit := r.reconciler.Client, r.swap.Namespace, longestSleep*r.Poll
	go func() {
		defer over.Store(true)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		changes, err := live.Watch(ctx, &corev1.PodList{}, client.InNamespace(namespace), client.MatchingFields{"metadata.name": name})
		if err != nil {
			return // the swap polls instead
		}
		defer changes.Stop()
		for change := range changes.ResultChan() {
			pod, is := change.Object.(*corev1.Pod)
			if change.Type == watch.Deleted {
				pod = nil
			}
			if !is || test(pod) {
				return
			}
		}
	}()
	return func(context.Context) bool { return over.Load() }
}
