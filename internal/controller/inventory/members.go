package inventory

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// countMembers has one series for each StatefulSet and Deployment that has claims.
func (c *collector) countMembers(ctx context.Context, s *scrape, index snapshots.Index) error {
	members, err := c.membersByTarget(ctx)
	if err != nil {
		return err
	}
	for target, all := range members {
		unprotected := s.unprotected.WithLabelValues(target.Namespace, target.Name)
		var taken []time.Time
		for _, m := range all {
			if newest := index.Newest(m.Slots()[0]); newest != nil {
				taken = append(taken, snapshots.Taken(newest).Time)
			} else {
				unprotected.Inc()
			}
		}
		if len(taken) > 0 {
			s.lastSnapshot.WithLabelValues(target.Namespace, target.Name).Set(float64(slices.MinFunc(taken, time.Time.Compare).Unix()))
		}
	}
	return nil
}

// membersByTarget has the members that have a claim and are not scaled away. Each claim that a workload mounts by name is a member.
func (c *collector) membersByTarget(ctx context.Context) (map[types.NamespacedName][]member.Member, error) {
	var claims corev1.PersistentVolumeClaimList
	workloads, err := lookup.Workloads(ctx, c.Cache.Trimmed, "")
	if err = errors.Join(err, c.Cache.Trimmed.List(ctx, &claims, client.UnsafeDisableDeepCopy)); err != nil {
		return nil, err
	}
	members := map[types.NamespacedName][]member.Member{}
	add := func(target string, m member.Member) {
		key := types.NamespacedName{Namespace: m.Set.Namespace, Name: target}
		members[key] = append(members[key], m)
	}
	for _, claim := range lookup.Pointers(claims.Items) {
		slot, err := lookup.Slot(ctx, c.Cache.Trimmed, claim)
		if err != nil {
			return nil, err
		}
		if slot != nil && slot.InRange() && slot.Template == slot.Set.ClaimTemplates[0].Name {
			add("sts/"+slot.Set.Name, slot.Member)
		}
	}
	for _, set := range workloads.Sets {
		for _, claim := range member.SetOf(set).MountedByName() {
			add("sts/"+set.Name, member.Workloads{}.Claim(set.Namespace, claim))
		}
	}
	for _, deployment := range workloads.Deployments {
		for _, claim := range member.ClaimsNamedIn(&deployment.Spec.Template.Spec) {
			add("deploy/"+deployment.Name, member.Workloads{}.Claim(deployment.Namespace, claim))
		}
	}
	return members, nil
}
