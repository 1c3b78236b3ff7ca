package plan

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// bestNode returns the first of nodes on which the member's pod can run, or else the first on which it may, or else nil.
func (s *planner) bestNode(ctx context.Context, m *plannedMember, nodes []*corev1.Node) (*corev1.Node, placement.Verdict, error) {
	// The first node is often the pod's own, and then no other namespace need be read.
	for _, some := range [][]*corev1.Node{nodes[:min(len(nodes), 1)], nodes} {
		judge, err := s.judge(ctx, m, some)
		if err != nil {
			return nil, placement.Verdict{}, err
		}
		node := sift.First(some, judge.AtLeast(placement.Yes))
		if node == nil && len(some) == len(nodes) {
			node = sift.First(some, judge.AtLeast(placement.Unsure))
		}
		if node != nil {
			return node, judge(node), nil
		}
	}
	return nil, placement.Verdict{}, nil
}

// judge gives the verdicts for the member's pod once the swap's members have stopped and are coming back.
// It reads the pods of the whole cluster, once, if the verdict on one of nodes is in doubt without them.
func (s *planner) judge(ctx context.Context, m *plannedMember, nodes []*corev1.Node) (placement.Judge, error) {
	judge, err := s.judgeNext(ctx, m, nodes)
	if err != nil {
		return nil, err
	}
	if !m.Present && m.seeded() {
		judge = onceItStarts(judge)
	}
	return s.withSharers(ctx, m, judge)
}

func (s *planner) judgeNext(ctx context.Context, m *plannedMember, nodes []*corev1.Node) (placement.Judge, error) {
	pod := m.Next
	mounted, err := s.otherVolumes(ctx, m, pod)
	if err != nil {
		return nil, err
	}
	if !m.expected() {
		return onceItGrows(placement.Fit(pod, placement.Cluster{Volumes: mounted})), nil
	}
	judge := s.fit(m, pod, mounted)
	doubtful := func(node *corev1.Node) bool { return judge(node).Answer == placement.Unsure }
	if s.index.everyPod != nil || !slices.ContainsFunc(nodes, doubtful) {
		return judge, nil
	}
	if err := s.index.readEveryPod(ctx, s.c); err != nil {
		return nil, err
	}
	return s.fit(m, pod, mounted), nil
}

// onceItGrows is for a member that is scaled away. It has no pod to place now, so only the kind of node counts.
func onceItGrows(judge placement.Judge) placement.Judge {
	return func(node *corev1.Node) placement.Verdict {
		if verdict := judge(node); verdict.Answer == placement.Never {
			return verdict
		}
		return placement.Verdict{Answer: placement.Yes}
	}
}

func (s *planner) fit(m *plannedMember, pod placement.Pod, mounted []*corev1.PersistentVolume) placement.Judge {
	cluster := placement.Cluster{Nodes: s.index.nodes, Sight: placement.OwnNamespace, Volumes: mounted}
	pods := lookup.Pointers(s.pods)
	if s.index.everyPod != nil {
		// The members' pods are known from the first read. One that an autoscaler has added since would pass for a pod that stays.
		pods = append(pods, sift.Only(s.index.everyPod, func(p *corev1.Pod) bool { return p.Namespace != s.swap.Namespace })...)
		cluster.Sight, cluster.Namespaces = placement.AllPods, s.index.namespaces
	}
	stopped := map[string]bool{}
	var lower, higher []*corev1.Pod
	for _, other := range s.members {
		for _, pod := range other.Pods {
			stopped[pod.Name] = true
		}
		stopped[other.Name] = true
		switch {
		case other == m || other.node == nil || !other.expected():
		case other.Ordinal < m.Ordinal:
			lower = append(lower, other.Next.On(other.node))
		default:
			higher = append(higher, other.Next.On(other.node))
		}
	}
	staying := sift.Only(pods, func(p *corev1.Pod) bool {
		return p.Namespace != s.swap.Namespace || (!stopped[p.Name] && !workload.IsMover(s.swap, p))
	})
	cluster.Pods = slices.Concat(staying, lower, higher)
	atTheEnd := placement.Fit(pod, cluster)
	if len(higher) == 0 || !m.Ordered {
		return atTheEnd
	}
	// An OrderedReady set brings no higher member back until this one runs.
	cluster.Pods = slices.Concat(staying, lower)
	inItsTurn := placement.Fit(pod, cluster)
	return func(node *corev1.Node) placement.Verdict {
		first, last := inItsTurn(node), atTheEnd(node)
		if last.Answer < first.Answer {
			return last
		}
		return first
	}
}

// otherVolumes are the PVs of the claims that the member's pod mounts by name. The swap leaves those where they are.
func (s *planner) otherVolumes(ctx context.Context, m *plannedMember, pod placement.Pod) ([]*corev1.PersistentVolume, error) {
	var pvs []*corev1.PersistentVolume
	for _, volume := range pod.Spec.Volumes {
		own := func(slot member.Slot) bool {
			return slot.Claim() == volume.PersistentVolumeClaim.ClaimName || (slot.Set.Kind == "" && slot.Template == volume.Name)
		}
		if volume.PersistentVolumeClaim == nil || slices.ContainsFunc(m.Slots, own) {
			continue
		}
		pv, err := s.volumeOf(ctx, volume.PersistentVolumeClaim.ClaimName)
		if err != nil {
			return nil, err
		}
		if pv != nil {
			pvs = append(pvs, pv)
		}
	}
	return pvs, nil
}

func (s *planner) volumeOf(ctx context.Context, name string) (*corev1.PersistentVolume, error) {
	if pv, read := s.index.mounted[name]; read {
		return pv, nil
	}
	var pv *corev1.PersistentVolume
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.c, s.swap.Namespace, name)
	if claim != nil {
		pv, err = lookup.Find[corev1.PersistentVolume](ctx, s.c, "", claim.Spec.VolumeName)
	}
	if err != nil {
		return nil, fmt.Errorf("read the volume of claim %s: %w", name, err)
	}
	s.index.mounted[name] = pv
	return pv, nil
}

// readEveryPod lists in pages and keeps little of each pod, which bounds the memory that a large cluster takes.
func (w *nodeIndex) readEveryPod(ctx context.Context, c client.Reader) error {
	const pageSize = 1000
	var namespaces corev1.NamespaceList
	if err := c.List(ctx, &namespaces); err != nil {
		return fmt.Errorf("list namespaces: %w", err)
	}
	w.namespaces = map[string]labels.Set{}
	for _, namespace := range namespaces.Items {
		w.namespaces[namespace.Name] = namespace.Labels
	}
	onNodes := client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermNotEqualSelector("spec.nodeName", ""),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)),
	)}
	pods, next := []*corev1.Pod{}, ""
	for {
		var page corev1.PodList
		if err := c.List(ctx, &page, onNodes, client.Limit(pageSize), client.Continue(next)); err != nil {
			return fmt.Errorf("list the pods of all namespaces: %w", err)
		}
		for _, pod := range lookup.Pointers(page.Items) {
			pods = append(pods, placement.AsNeighbour(pod))
		}
		next = page.Continue
		if next == "" {
			w.everyPod = pods
			return nil
		}
	}
}

// inTheWay ends a refusal with what keeps the pod off nodes.
func inTheWay(judge placement.Judge, nodes []*corev1.Node) string {
	if why := judge.WhyNot(nodes); why != "" {
		return "; the pod cannot run " + why
	}
	return ""
}
