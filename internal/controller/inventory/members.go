package inventory

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// countMembers has one series for each StatefulSet and Deployment that has claims.
func (c *collector) countMembers(ctx context.Context, s *scrape, index snapshots.Index) error {
	oldest := map[types.NamespacedName]time.Time{}
	return c.eachMember(ctx, func(target string, m member.Member) {
		unprotected := s.unprotected.WithLabelValues(m.Set.Namespace, target)
		newest := index.Newest(m.Slots()[0])
		if newest == nil {
			unprotected.Inc()
			return
		}
		key, taken := types.NamespacedName{Namespace: m.Set.Namespace, Name: target}, snapshots.Taken(newest).Time
		if known, seen := oldest[key]; !seen || taken.Before(known) {
			oldest[key] = taken
			s.lastSnapshot.WithLabelValues(key.Namespace, target).Set(float64(taken.Unix()))
		}
	})
}

// eachMember visits the members that have a claim and are not scaled away. Each claim that a workload mounts by name is a member.
// It collects none, since each has a copy of its pod template.
func (c *collector) eachMember(ctx context.Context, visit func(target string, m member.Member)) error {
	sets, setsErr := stored[appsv1.StatefulSet](ctx, c.shared)
	deployments, deploymentsErr := stored[appsv1.Deployment](ctx, c.shared)
	claims, claimsErr := stored[corev1.PersistentVolumeClaim](ctx, c.shared)
	if err := errors.Join(setsErr, deploymentsErr, claimsErr); err != nil {
		return err
	}
	named := make(map[types.NamespacedName]*appsv1.StatefulSet, len(sets))
	for _, set := range sets {
		named[types.NamespacedName{Namespace: set.Namespace, Name: set.Name}] = set
	}
	for _, claim := range claims {
		var possible []*appsv1.StatefulSet
		for _, name := range member.SetNames(claim.Name) {
			if set := named[types.NamespacedName{Namespace: claim.Namespace, Name: name}]; set != nil {
				possible = append(possible, set)
			}
		}
		slot := member.Owner(claim, possible)
		if slot != nil && slot.InRange() && slot.Template == slot.Set.ClaimTemplates[0].Name {
			visit("sts/"+slot.Set.Name, slot.Member)
		}
	}
	for _, set := range sets {
		for _, claim := range member.SetOf(set).MountedByName() {
			visit("sts/"+set.Name, member.Workloads{}.Claim(set.Namespace, claim))
		}
	}
	for _, deployment := range deployments {
		for _, claim := range member.ClaimsNamedIn(&deployment.Spec.Template.Spec) {
			visit("deploy/"+deployment.Name, member.Workloads{}.Claim(deployment.Namespace, claim))
		}
	}
	return nil
}
