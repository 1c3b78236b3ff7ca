package rewrite

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/kubeview"
)

// sibling is another claim of the same member. Each part is nil until it exists.
type sibling struct {
	class  string
	claim  *corev1.PersistentVolumeClaim
	record *v1alpha1.VolumeRecord
	pv     *corev1.PersistentVolume
}

func (c *creation) readSiblings(ctx context.Context) ([]sibling, error) {
	if c.slot == nil {
		return nil, nil
	}
	var siblings []sibling
	for _, template := range c.slot.Set.ClaimTemplates {
		if template.Name == c.slot.Template {
			continue
		}
		s := sibling{class: ptr.Deref(volumes.ClassName(&template), "")}
		if err := c.readSibling(ctx, &s, c.slot.ClaimName(template.Name)); err != nil {
			return nil, err
		}
		siblings = append(siblings, s)
	}
	return siblings, nil
}

func (c *creation) readSibling(ctx context.Context, s *sibling, name string) error {
	namespace := c.slot.Set.Namespace
	claim, err := kubeview.Find(ctx, c.env.Objects.Claims, namespace, name)
	if err != nil || (claim != nil && claim.DeletionTimestamp != nil) {
		return err
	}
	own := v1alpha1.Claim{Namespace: namespace, Name: name}
	if s.claim = claim; claim != nil {
		own.UID, s.class = claim.UID, ptr.Deref(volumes.ClassName(claim), s.class)
		if s.pv, err = kubeview.Find(ctx, c.env.Objects.Volumes, "", claim.Spec.VolumeName); err != nil {
			return err
		}
	}
	records, err := c.env.Ledger.RecordsOfClaim(ctx, namespace, name)
	for _, record := range records {
		if *record.Spec.Claim == own && record.Status.State != v1alpha1.Deleted {
			s.record = record
		}
	}
	return err
}

// gotOldVolume is true after reuse or a swap. The record's decision is then not about this start of the member.
func (s sibling) gotOldVolume() bool {
	return s.pv != nil && !s.pv.CreationTimestamp.IsZero() && s.pv.CreationTimestamp.Before(&s.claim.CreationTimestamp)
}

// goFirst voids any decision for a sibling that was made before this one and is not stored yet: on
// another replica, or in a write that its caller has given up. If one has been stored since the
// siblings were read, it returns [ledger.ErrConflict], and this claim is decided again.
func (c *creation) goFirst(ctx context.Context) error {
	for _, s := range c.siblings {
		if s.record == nil || s.record.Spec.Decision != nil {
			continue // one that gets its record later will find this claim's
		}
		now, err := c.env.Ledger.EditRecord(ctx, s.record.Name, func(record *v1alpha1.VolumeRecord) error {
			if record.Spec.Decision == nil && (record.Status.State == v1alpha1.Creating || record.Status.State == v1alpha1.Refused) {
				record.Spec.Overtaken++
			}
			return nil
		})
		if err != nil {
			return err
		}
		if now.Spec.Decision != nil {
			return ledger.ErrConflict
		}
	}
	return nil
}

// place is where the sibling's volume is, or has been sent. It is nil while that is open.
func (s sibling) place() placement.NodeTest {
	switch {
	case s.pv != nil:
		return placement.Reaches(s.pv)
	case s.record == nil:
		return nil
	case len(s.record.Status.Topology) > 0:
		return placement.In(s.record.Status.Topology)
	case s.record.Status.State == v1alpha1.Created:
		return func(*corev1.Node) bool { return true }
	}
	if d := s.record.Spec.Decision; d != nil && d.Placement != nil && len(d.Placement.Topology) > 0 {
		return placement.In(d.Placement.Topology)
	}
	return nil
}
