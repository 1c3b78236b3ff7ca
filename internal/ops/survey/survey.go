// Package survey finds out what a rollout still has to do, and whether it may. The plugin and the controller both use it,
// so they refuse the same things.
package survey

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
)

// Survey is a rollout's workload as the cluster has it now.
type Survey struct {
	rollout.Workload
	// Open has, by name, the rollout's members that it has not finished and that still have claims.
	Open map[string]*Member

	c       client.Client
	rollout *v1alpha1.VolumeRollout
	// first is the swap of the first member, once [Survey.Check] has planned it.
	first *v1alpha1.VolumeSwap
}

// Member is one member with its volumes.
type Member struct {
	plan.Standing
	// Wants has an entry for each of Claims.
	Wants []rollout.Claim
}

// Take returns a [*step.RefusedError] if the workload or one of its claims is not fit for any change. r need not exist yet.
func Take(ctx context.Context, c client.Client, r *v1alpha1.VolumeRollout) (*Survey, error) {
	s := &Survey{c: c, rollout: r, Open: map[string]*Member{}}
	s.Order, s.TakesDown = r.Spec.Order, r.Spec.Swap.Force || r.Spec.Swap.From.Volumes != nil
	standings, err := s.readOpen(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.readHealth(ctx, standings); err != nil {
		return nil, err
	}
	for _, standing := range standings {
		m, stored := &Member{Standing: standing}, s.stored(standing.Name)
		for _, one := range m.Claims {
			want, err := s.wantOf(ctx, one, stored.WhyNoGrowth == "")
			if err != nil {
				return nil, err
			}
			if stored.Name != "" && stored.Way != v1alpha1.BySwap && want.Request.Cmp(want.WantSize) > 0 {
				want.WantSize = resource.Quantity{} // somebody has grown it further, and nobody has agreed to a shrink
			}
			m.Wants = append(m.Wants, want)
		}
		turn := s.turnOf(m)
		turn.Restarted = stored.RestartedPod != ""
		stranded := turn.Health == rollout.Stranded && rollout.OnlyFreesStranded(r.Spec)
		turn.Way, s.Open[m.Name] = rollout.WayOf(m.Wants, m.Misplaced || stranded), m
	}
	return s, nil
}

// stored is zero until the rollout has begun.
func (s *Survey) stored(name string) v1alpha1.RolloutMember {
	for _, m := range s.rollout.Status.Members {
		if m.Name == name {
			return m
		}
	}
	return v1alpha1.RolloutMember{}
}

// turnOf is m's entry in Members. A member that is scaled away gets one now.
func (s *Survey) turnOf(m *Member) *rollout.Member {
	at := slices.IndexFunc(s.Members, func(other rollout.Member) bool { return other.Name == m.Name })
	if at < 0 {
		at, s.Members = len(s.Members), append(s.Members, rollout.Member{Name: m.Name, Ordinal: m.Ordinal})
	}
	return &s.Members[at]
}

// readOpen goes by the claims that the members have now, so that a member which somebody else has changed can be skipped.
func (s *Survey) readOpen(ctx context.Context) ([]plan.Standing, error) {
	whole := *s.rollout.Spec.Swap.DeepCopy()
	var open []string
	for _, name := range whole.MemberNames() {
		if s.stored(name).State == v1alpha1.MemberDone {
			continue
		}
		hasClaims := len(s.rollout.Status.Members) == 0 // a claim that is missing from the start is an error
		for claimName := range rollout.Part(whole, name).Replaces {
			claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.c, s.rollout.Namespace, claimName)
			if err != nil {
				return nil, err
			}
			if claim != nil {
				hasClaims, whole.Replaces[claimName] = true, claim.UID
			}
		}
		if hasClaims {
			open = append(open, name)
		}
	}
	if len(open) == 0 {
		return nil, nil
	}
	return plan.Stand(ctx, s.c, s.swapOf(rollout.Part(whole, open...)), s.rollout.Spec.Leave)
}

func (s *Survey) swapOf(spec v1alpha1.SwapSpec) *v1alpha1.VolumeSwap {
	return &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: s.rollout.Namespace}, Spec: spec}
}

func (s *Survey) wantOf(ctx context.Context, one *source.Claim, mayGrow bool) (rollout.Claim, error) {
	from, name := s.rollout.Spec.Swap.From, one.PVC.Name
	want := rollout.Claim{
		Name: name, Class: volume.GetPersistentVolumeClass(one.PV), Volume: one.PV.Name,
		Request: *one.PVC.Spec.Resources.Requests.Storage(), Capacity: *one.PVC.Status.Capacity.Storage(),
		WantClass: from.Data().StorageClasses[name], WantVolume: from.Volumes[name], WantSize: from.Data().Sizes[name].Quantity(),
	}
	hasDriver := volumes.HeldUnder(one.PV).Driver != "" && (one.PV.Spec.CSI != nil || volumes.Migrated(one.PV) != nil)
	if want.WantSize.IsZero() || !mayGrow || !hasDriver || !from.Data().ChoosesMethod() {
		return want, nil
	}
	// The API server goes by the class that the claim names.
	class, err := lookup.Find[storagev1.StorageClass](ctx, s.c, "", volume.GetPersistentVolumeClaimClass(one.PVC))
	want.Expands = class != nil && ptr.Deref(class.AllowVolumeExpansion, false)
	return want, err
}
