package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
)

// taintMemory is how long an out-of-service taint is acted on after it was last seen. It outlasts a change of leader.
const taintMemory = 10 * time.Minute

// seenTaint is the last version of a Node that had the out-of-service taint.
// A fencing tool may remove the taint again before any hold has been looked at.
type seenTaint struct {
	node *corev1.Node
	// since is when the taint came, and seen is when this version arrived.
	since, seen time.Time
}

// covers tells whether hold has not been written since the Node had the taint. A later hold belongs to a node that is back.
//
// Kubernetes promises the order of resource versions only within one kind. It holds across kinds that share an
// etcd, as Nodes and holds nearly always do. For other clusters, the admissions' times must agree too.
func (t seenTaint) covers(hold *v1alpha1.VolumeHold) bool {
	order, err := resourceversion.CompareResourceVersion(hold.ResourceVersion, t.node.ResourceVersion)
	later := func(admission v1alpha1.Admission) bool { return admission.Time.After(t.seen) }
	return err == nil && order < 0 && !slices.ContainsFunc(hold.Spec.Admissions, later)
}

// seenTaints has the recent taints, by their Node's name.
type seenTaints struct {
	mu     sync.Mutex
	byNode map[string]seenTaint
}

func (s *seenTaints) note(node *corev1.Node, since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byNode == nil {
		s.byNode = map[string]seenTaint{}
	}
	maps.DeleteFunc(s.byNode, func(_ string, t seenTaint) bool { return time.Since(t.seen) > taintMemory })
	s.byNode[node.Name] = seenTaint{node: node, since: since, seen: time.Now()}
}

func (s *seenTaints) recent(node string) (seenTaint, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	taint, found := s.byNode[node]
	return taint, found && time.Since(taint.seen) <= taintMemory
}

// nodeWasOutOfService ends a hold for a taint that the watch has reported, whether or not the taint is still there.
func (h *holds) nodeWasOutOfService(_ context.Context, hold *v1alpha1.VolumeHold) (ending, error) {
	taint, found := h.taints.recent(hold.Spec.Node)
	if !found || !taint.covers(hold) {
		return ending{}, nil
	}
	return judgeTaint(hold, taint.node, taint.since), nil
}

// followNodes notes taints from the program's start, also in a replica that does not lead: the leader may have run on
// the node that is being fenced. The source that it returns asks for another look at a changed Node's holds.
func (h *holds) followNodes(ctx context.Context, mgr manager.Manager) (source.Source, error) {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	informer, err := mgr.GetCache().GetInformer(ctx, &corev1.Node{})
	if err != nil {
		return nil, err
	}
	var work atomic.Pointer[queue] // nil until this replica leads, and then it looks at every hold
	changed := func(name string, old, node *corev1.Node) {
		if !h.nodeChanged(old, node) || work.Load() == nil {
			return
		}
		for _, request := range watches.Requests(ctx, h.cache, &v1alpha1.VolumeHoldList{}, byNode, name) {
			(*work.Load()).Add(request)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(added any) { changed(asNode(added).Name, nil, asNode(added)) },
		UpdateFunc: func(before, after any) { changed(asNode(after).Name, asNode(before), asNode(after)) },
		DeleteFunc: func(deleted any) { changed(asNode(deleted).Name, asNode(deleted), nil) },
	})
	return source.Func(func(_ context.Context, q queue) error {
		work.Store(&q)
		return nil
	}), err
}

// asNode unwraps what the informer of Nodes delivers.
func asNode(item any) *corev1.Node {
	if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	if node, ok := item.(*corev1.Node); ok {
		return node
	}
	return &corev1.Node{}
}
