package controller

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

// nodeIsDead looks for the two ways in which Kubernetes is told that a machine is dead.
func (h *holds) nodeIsDead(ctx context.Context, hold *v1alpha1.VolumeHold) (end ending, err error) {
	for _, reader := range []client.Reader{h.cache.Trimmed, h.live} {
		node, err := lookup.Find[corev1.Node](ctx, reader, "", hold.Spec.Node)
		if err != nil {
			return ending{}, err
		}
		if end = h.judgeNode(hold, node); end.reason == "" {
			break
		}
	}
	return end, nil
}

func (h *holds) judgeNode(hold *v1alpha1.VolumeHold, node *corev1.Node) ending {
	if node == nil {
		if !h.onNodeGone {
			return ending{}
		}
		if left := h.nodeGoneWait - time.Since(h.gone.since(hold.Name, string(hold.UID))); left > 0 {
			return ending{again: left}
		}
		return ending{reason: "NodeGone", cause: fmt.Sprintf("its Node has been gone for %s", h.nodeGoneWait)}
	}
	h.gone.forget(hold.Name)
	if !outOfService(node) {
		return ending{}
	}
	return judgeTaint(hold, node, h.taintedSince(node))
}

// judgeTaint is for a node that has had the out-of-service taint from the time since.
func judgeTaint(hold *v1alpha1.VolumeHold, node *corev1.Node, since time.Time) ending {
	// A node that is Ready, and took this hold after it was tainted, is plainly running.
	if lifecycle.NodeReady(node) && hold.CreationTimestamp.After(since) {
		return ending{}
	}
	return ending{reason: "OutOfService", cause: "its Node was given the taint " + corev1.TaintNodeOutOfService}
}

// taintedSince is when this controller saw the taint come, unless the taint says when it did.
// For one that was there already it is the zero time, since any hold may have been taken under it.
func (h *holds) taintedSince(node *corev1.Node) time.Time {
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeOutOfService && taint.TimeAdded != nil {
			return taint.TimeAdded.Time
		}
	}
	return h.tainted.noted(node.Name, string(node.UID))
}

// nodeChanged notes a taint and when it came, and tells whether the node's holds need another look.
// old is nil for a new Node, and node for a deleted one.
func (h *holds) nodeChanged(old, node *corev1.Node) bool {
	switch {
	case node == nil:
		h.tainted.forget(old.Name)
	case !outOfService(node):
		h.tainted.forget(node.Name)
	case old != nil && !outOfService(old):
		h.tainted.since(node.Name, string(node.UID))
	}
	if node != nil && outOfService(node) {
		h.taints.note(node, h.taintedSince(node))
	}
	return old == nil || node == nil || outOfService(old) != outOfService(node) || (outOfService(node) && lifecycle.NodeReady(old) != lifecycle.NodeReady(node))
}

// outOfService tests only the key, as Kubernetes does.
func outOfService(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeOutOfService })
}

// firstSeen remembers since when something has been so. After a restart it counts from the start again.
type firstSeen struct {
	mu    sync.Mutex
	times map[string]sighting
}

type sighting struct {
	uid  string
	time time.Time
}

func (f *firstSeen) since(name, uid string) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.times == nil {
		f.times = map[string]sighting{}
	}
	if seen, ok := f.times[name]; !ok || seen.uid != uid {
		f.times[name] = sighting{uid: uid, time: time.Now()}
	}
	return f.times[name].time
}

// noted is the zero time unless since has been called.
func (f *firstSeen) noted(name, uid string) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	if seen := f.times[name]; seen.uid == uid {
		return seen.time
	}
	return time.Time{}
}

func (f *firstSeen) forget(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.times, name)
}
