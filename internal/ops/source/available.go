package source

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// chooseAvailable is for a class that makes no volumes. It finds the Available PVs that would do, and takeAvailable picks one.
// exists tells whether there is a StorageClass of that name: PVs that were made by hand often name one that is not.
func (s copiedData) chooseAvailable(ctx context.Context, one *Claim, class string, exists bool) error {
	s.reshape(one, class, "")
	var list corev1.PersistentVolumeList
	if err := s.c.List(ctx, &list); err != nil {
		return err
	}
	all := lookup.Pointers(list.Items)
	ofClass := sift.Only(all, func(pv *corev1.PersistentVolume) bool { return volume.GetPersistentVolumeClass(pv) == class })
	if !exists && len(ofClass) == 0 && s.swap.Spec.From.Data().StorageClasses[one.PVC.Name] != "" {
		return s.noSuchClass(ctx, class)
	}
	one.candidates = sift.Only(ofClass, func(pv *corev1.PersistentVolume) bool { return isFree(pv, all) && suits(pv, one) })
	if len(one.candidates) == 0 {
		return step.Refuse(reasons.Claim, "nothing makes volumes of class %q, and no PV of that class is Available for claim %s with %s or more; "+
			"create an empty one where the member is to go, or name another class with --class", class, one.PVC.Name, &one.Size)
	}
	slices.SortFunc(one.candidates, func(a, b *corev1.PersistentVolume) int {
		return cmp.Or(a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()), cmp.Compare(a.Name, b.Name))
	})
	one.Reach = func(node *corev1.Node) bool { return assign(one.Siblings, node, nil) != nil }
	return nil
}

// isFree tells whether pv is nobody's, and is not the storage of another PV.
func isFree(pv *corev1.PersistentVolume, all []*corev1.PersistentVolume) bool {
	if pv.Spec.ClaimRef != nil || pv.Status.Phase != corev1.VolumeAvailable || pv.DeletionTimestamp != nil || unlocated(pv) {
		return false
	}
	return !slices.ContainsFunc(all, func(other *corev1.PersistentVolume) bool {
		overlaps := retention.SameVolume(pv, other) || volumes.Within(pv, other) || volumes.Within(other, pv)
		return other.UID != pv.UID && overlaps && !onOtherNodes(pv, other)
	})
}

// onOtherNodes tells whether a and b are each the path of one node, and not of the same.
func onOtherNodes(a, b *corev1.PersistentVolume) bool {
	if a.Spec.NFS != nil || !volumes.IsPath(a) {
		return false
	}
	nodeA, nodeB := placement.OnlyNode(volumes.Topology(a)), placement.OnlyNode(volumes.Topology(b))
	return nodeA != "" && nodeB != "" && nodeA != nodeB
}

func suits(pv *corev1.PersistentVolume, one *Claim) bool {
	return retention.CheckServes(pv, one.PVC) == nil && pv.Spec.Capacity.Storage().Cmp(one.Size) >= 0
}

// assign gives each claim that has candidates one of its own that node reaches, by the claim's name. It is nil if there are too few.
func assign(claims []*Claim, node *corev1.Node, taken map[string]bool) map[string]*corev1.PersistentVolume {
	assigned, used := map[string]*corev1.PersistentVolume{}, map[string]bool{}
	maps.Copy(used, taken)
	for _, one := range claims {
		if one.candidates == nil {
			continue
		}
		pv := sift.First(one.candidates, func(pv *corev1.PersistentVolume) bool { return !used[pv.Name] && placement.Reaches(pv)(node) })
		if pv == nil {
			return nil
		}
		assigned[one.PVC.Name], used[pv.Name] = pv, true
	}
	return assigned
}

// takeAvailable picks the PVs for a member that has its node. taken has those of the members before it.
func takeAvailable(m *Member, taken map[string]bool) error {
	assigned := assign(m.Claims, m.Node, taken)
	if assigned == nil {
		return step.Refuse(reasons.Claim, "node %s reaches too few Available PVs for the claims of %s; create more, or move one member at a time", m.Node.Name, m.Planned.Name)
	}
	for _, one := range m.Claims {
		if pv := assigned[one.PVC.Name]; pv != nil {
			taken[pv.Name], one.Given, one.Size = true, pv, *pv.Spec.Capacity.Storage()
			one.Planned.NewVolume, one.Planned.Available, one.Planned.Separate = &v1alpha1.Volume{Name: pv.Name, UID: pv.UID}, true, true
		}
	}
	return nil
}

// LockNew checks an Available PV again, since Kubernetes may have bound it since Check.
func (s copiedData) LockNew(ctx context.Context, r Run, planned *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	if !planned.Available {
		return r.LockMade(ctx, planned, pv)
	}
	return r.LockGiven(ctx, pv, func() error {
		if pv.Spec.ClaimRef != nil {
			return step.Refuse(reasons.Busy, "PV %q is no longer Available; try again", pv.Name)
		}
		return nil
	})
}
