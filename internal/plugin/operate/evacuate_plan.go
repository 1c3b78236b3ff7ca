package operate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// An evacuee is a workload, or a claim that has none, with a volume at the place that is being left.
type evacuee struct {
	// name has the namespace too.
	name    string
	home    *cluster.Cluster
	members []member.Member
	// owner is who runs its pods.
	owner string

	checked checkedRollout
	// stays says why it cannot be moved.
	stays error
}

// findEvacuees returns them by namespace. Some may turn out not to be tied to the place.
func (s Session) findEvacuees(ctx context.Context, namespace string, place v1alpha1.Destination) ([]*evacuee, []*corev1.Node, error) {
	c := &cluster.Cluster{Namespace: namespace}
	c.Read(ctx, s.API, cluster.Sets, cluster.Deployments, cluster.Pods, cluster.Claims, cluster.PVs, cluster.Nodes)
	if len(c.Unseen) > 0 {
		return nil, nil, fmt.Errorf("list %s: %w", c.Unseen[0].Kind, c.Unseen[0].Err)
	}
	there, unknown := plan.NodesAt(ctx, s.API, place)
	if unknown != nil && !step.Refused(unknown) {
		return nil, nil, fmt.Errorf("read the nodes: %w", unknown)
	}
	elsewhere := sift.Only(c.Nodes, func(node *corev1.Node) bool { return sift.Named(there, node.Name) == nil })
	var all []*evacuee
	pvs, homes := sift.ByName(c.PVs), byNamespace(c)
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		home := homes[name]
		workloads := home.Workloads()
		for _, claim := range home.Claims {
			pv, pods := pvs[claim.Spec.VolumeName], workloads.PodsMounting(name, claim.Name)
			if !volumes.Bound(claim, pv) || claim.Labels[v1alpha1.SwapLabel] != "" || claim.Labels[v1alpha1.PopulatesLabel] != "" {
				continue
			}
			runsThere := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return sift.Named(there, pod.Spec.NodeName) != nil })
			switch m, err := workloads.Of(claim); {
			case placement.Unlocated(pv) && runsThere:
				all = append(all, &evacuee{name: name + "/pvc/" + claim.Name, stays: fmt.Errorf(
					"its hostPath PV %s does not say which node has its data; use move with --from-node and --node", pv.Name)})
			case !placement.IsAt(pv, place.Zone, there):
			case err == nil:
				all = join(all, home, m, pods)
			case runsThere || !slices.ContainsFunc(elsewhere, placement.Reaches(pv)):
				all = append(all, &evacuee{name: name + "/pvc/" + claim.Name, stays: err})
			}
		}
	}
	// A zone that has lost its nodes is still named by its volumes.
	if len(all) == 0 && unknown != nil {
		return nil, nil, unknown
	}
	return all, there, nil
}

// byNamespace keeps the work for one workload from growing with the cluster.
func byNamespace(c *cluster.Cluster) map[string]*cluster.Cluster {
	homes := map[string]*cluster.Cluster{}
	home := func(o metav1.Object) *cluster.Cluster {
		if homes[o.GetNamespace()] == nil {
			homes[o.GetNamespace()] = &cluster.Cluster{Namespace: o.GetNamespace()}
		}
		return homes[o.GetNamespace()]
	}
	for _, claim := range c.Claims {
		home(claim).Claims = append(home(claim).Claims, claim)
	}
	for _, set := range c.Sets {
		home(set).Sets = append(home(set).Sets, set)
	}
	for _, deployment := range c.Deployments {
		home(deployment).Deployments = append(home(deployment).Deployments, deployment)
	}
	for _, pod := range c.Pods {
		home(pod).Pods = append(home(pod).Pods, pod)
	}
	return homes
}

// join adds m to the evacuee that its workload is. pods use one of m's claims.
func join(all []*evacuee, home *cluster.Cluster, m member.Member, pods []*corev1.Pod) []*evacuee {
	name := home.Namespace + "/" + survey.Subject(v1alpha1.SwapSpec{StatefulSet: m.Set.Name, Workload: m.Set.Workload()})
	e := sift.First(all, func(e *evacuee) bool { return e.name == name })
	if e == nil {
		e = &evacuee{name: name, home: home}
		all = append(all, e)
	}
	if !slices.ContainsFunc(e.members, m.Is) {
		e.members = append(e.members, m)
	}
	if m.Set.Kind == "" {
		e.owner = "StatefulSet/" + m.Set.Name
	} else if len(pods) > 0 && metav1.GetControllerOf(pods[0]) != nil {
		owner := metav1.GetControllerOf(pods[0])
		e.owner = owner.Kind + "/" + owner.Name
	}
	return all
}

// checkEvacuees drafts and checks a rollout for each. It leaves out those whose pods can run elsewhere as they are.
func (s Session) checkEvacuees(ctx context.Context, all []*evacuee, from v1alpha1.SwapSource, o EvacuateOptions) []*evacuee {
	var checks errgroup.Group
	checks.SetLimit(4)
	for _, e := range sift.Only(all, func(e *evacuee) bool { return e.stays == nil }) {
		checks.Go(func() error {
			r, err := proposal{verb: "evacuate", members: e.members, from: from}.draftRollout(e.home, o.SwapOptions)
			if err != nil {
				e.stays = err
				return nil //nolint:nilerr // it stays, and the others move
			}
			r.Spec.Leave = new(o.place())
			e.checked, e.stays = s.checkRollout(ctx, r)
			if _, passes := errors.AsType[*step.WaitingError](e.stays); passes {
				e.stays = nil // the controller checks again
			}
			return nil
		})
	}
	_ = checks.Wait() // each evacuee has its own error
	return sift.Only(all, func(e *evacuee) bool { return e.stays != nil || e.checked.isNeeded() })
}
