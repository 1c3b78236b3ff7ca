package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// Undo cancels a running swap, or reverses one that has switched. target is swap/NAME, or a member.
// A swap is cancelled whole, but is reversed only for the member that was named.
func (s Session) Undo(ctx context.Context, target string, o SwapOptions) error {
	c, err := s.begin(ctx, o)
	if err != nil {
		return err
	}
	var list v1alpha1.VolumeSwapList
	if err := s.API.List(ctx, &list, client.InNamespace(s.Namespace)); err != nil {
		return fmt.Errorf("list swaps: %w", err)
	}
	var sw *v1alpha1.VolumeSwap
	var targets []string
	if named := cluster.ParseTarget(target); named.Kind == cluster.SwapTarget {
		if sw, err = swapNamed(list.Items, named.Name); err == nil {
			targets = membersOf(sw)
		}
	} else {
		var m member.Member
		if m, err = c.ResolveMember(target); err == nil {
			targets = []string{m.Name()}
			if sw, err = latestSwap(list.Items, m); err == nil && sw.Spec.Workload != nil {
				targets = membersOf(sw)
			}
		}
	}
	switch {
	case err != nil:
		return err
	case sw.Spec.AllowsClone != nil:
		return fmt.Errorf("swap/%s only allows a clone; undo the swap of that name in namespace %s, or delete this one", sw.Name, sw.Spec.AllowsClone.Namespace)
	case sw.Running():
		return s.cancel(ctx, sw, o)
	case sw.Status.Switched == nil:
		return fmt.Errorf("swap/%s ended without switching any volume (%s), so there is nothing to undo", sw.Name, sw.Outcome().Reason)
	}
	return s.reverse(ctx, c, sw, targets, o)
}

func membersOf(sw *v1alpha1.VolumeSwap) []string { return sw.Spec.MemberNames() }

// isOf tells whether sw is a swap of m. One of claims that are mounted by name may have had another target, such as pvc/NAME.
func isOf(sw *v1alpha1.VolumeSwap, m member.Member) bool {
	if sw.Spec.Workload == nil {
		return m.Set.Kind == "" && slices.Contains(membersOf(sw), m.Name())
	}
	return slices.ContainsFunc(m.Slots(), func(slot member.Slot) bool { return sw.Spec.HasClaim(slot.Claim()) })
}

func swapNamed(swaps []v1alpha1.VolumeSwap, name string) (*v1alpha1.VolumeSwap, error) {
	var valid []string
	for i := range swaps {
		if swaps[i].Name == name {
			return &swaps[i], nil
		}
		valid = append(valid, "swap/"+swaps[i].Name)
	}
	return nil, fmt.Errorf("there is no swap %q; %s", name, text.Choices("swaps", valid))
}

func byAge(a, b *v1alpha1.VolumeSwap) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// latestSwap returns m's newest running swap, or else the one that switched last.
func latestSwap(swaps []v1alpha1.VolumeSwap, m member.Member) (*v1alpha1.VolumeSwap, error) {
	var running, switched, failed []*v1alpha1.VolumeSwap
	for i := range swaps {
		switch sw := &swaps[i]; {
		case !isOf(sw, m):
		case sw.Running():
			running = append(running, sw)
		case sw.Status.Switched != nil:
			switched = append(switched, sw)
		default:
			failed = append(failed, sw)
		}
	}
	switch {
	case len(running) > 0:
		return slices.MaxFunc(running, byAge), nil
	case len(switched) > 0:
		last := slices.MaxFunc(switched, func(a, b *v1alpha1.VolumeSwap) int { return a.Status.Switched.Compare(b.Status.Switched.Time) })
		for _, sw := range failed {
			// Whoever undoes after a failure does not mean the swap before it, which may be days old.
			if !sw.CreationTimestamp.Before(&last.CreationTimestamp) {
				return nil, fmt.Errorf("the latest swap of %s, %s, failed and changed nothing; to reverse the one before it, name it: swap/%s", m.Name(), sw.Name, last.Name)
			}
		}
		return last, nil
	}
	return nil, fmt.Errorf("member %s has no swap that is running or has switched its volumes, so there is nothing to undo", m.Name())
}

func (s Session) reverse(ctx context.Context, c *cluster.Cluster, sw *v1alpha1.VolumeSwap, targets []string, o SwapOptions) error {
	for _, was := range sw.Status.Claims {
		if was.Seeded() && slices.Contains(targets, was.Member) {
			return noWayBack(sw, was)
		}
	}
	members, err := c.ResolveMembers(targets...)
	if err != nil {
		return err
	}
	p := proposal{
		verb: "undo", members: members, from: plan.Reversal(sw, members), contents: map[string]string{},
		title: fmt.Sprintf("Undo swap/%s for %s", sw.Name, strings.Join(targets, ", ")),
	}
	for _, was := range sw.Status.Claims {
		if !slices.Contains(targets, was.Member) {
			continue
		}
		if err := s.stillThere(ctx, sw, was); err != nil {
			return err
		}
		if claim := sift.Named(c.Claims, was.Name); claim == nil || was.NewVolume == nil || claim.Spec.VolumeName != was.NewVolume.Name {
			return fmt.Errorf("claim %s is no longer on the volume that swap/%s gave it; undo the later swap, or use restore --from-volume with its old PV %s",
				was.Name, sw.Name, was.OldVolume.Name)
		}
		p.contents[was.Name] = fmt.Sprintf("the data of %s, as it goes back to PV %s", page.Moment(sw.Status.Switched.Time), was.OldVolume.Name)
	}
	if len(targets) < len(sw.Spec.Ordinals) {
		p.warnings = append(p.warnings, fmt.Sprintf("the swap was of %s. To reverse it for all of them, undo swap/%s.", strings.Join(membersOf(sw), ", "), sw.Name))
	}
	p.warnOfOthers()
	return s.run(ctx, c, p, o)
}

// stillThere fails if the claim's old volume has expired. Who may not read PVs leaves that to the controller.
func (s Session) stillThere(ctx context.Context, sw *v1alpha1.VolumeSwap, was v1alpha1.SwapClaim) error {
	var pv corev1.PersistentVolume
	switch err := s.API.Get(ctx, client.ObjectKey{Name: was.OldVolume.Name}, &pv); {
	case apierrors.IsForbidden(err):
		return nil
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("read PV %q: %w", was.OldVolume.Name, err)
	}
	doomed := pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
	if pv.UID != was.OldVolume.UID || pv.DeletionTimestamp != nil || doomed {
		return fmt.Errorf("swap/%s cannot be undone: the old volume of %s, PV %s, has expired or was deleted; restore from a snapshot", sw.Name, was.Name, was.OldVolume.Name)
	}
	return nil
}
