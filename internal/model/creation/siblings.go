package creation

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// together is how far apart two claims may have been created and still count as one start of their member.
const together = time.Minute

// Sibling is another claim of the same member. Each part is nil until it exists. Of a claim that is
// being deleted, only Class counts, and it is the template's.
type Sibling struct {
	Claim  *corev1.PersistentVolumeClaim
	Record *v1alpha1.VolumeRecord
	PV     *corev1.PersistentVolume
	// Class is needed only while there is no PV.
	Class *storagev1.StorageClass
}

func (d *decider) siblings() []Sibling {
	if d.slot != nil {
		d.need(Siblings)
	}
	return d.Siblings
}

// leadingDecision is that of a claim that was created together with this one. The annotation may
// have changed since, or a newer snapshot become ready, and the member must not start from two.
func (d *decider) leadingDecision() *v1alpha1.Decision {
	for _, s := range d.siblings() {
		if s.Record == nil || s.Record.Spec.Decision == nil || s.gotOldVolume() || s.hasOwnSource() {
			continue
		}
		if s.Claim == nil || s.Claim.CreationTimestamp.Sub(d.Claim.CreationTimestamp.Time).Abs() <= together {
			return s.Record.Spec.Decision
		}
	}
	return nil
}

// hasOwnSource leaves out the populator's constant, which the API server copies to dataSource.
func (s Sibling) hasOwnSource() bool {
	return s.Claim != nil && s.Claim.Spec.DataSource != nil && !v1alpha1.UsesPopulator(&s.Claim.Spec)
}

// gotOldVolume is true after reuse or a swap. The record's decision is then not about this start of the member.
func (s Sibling) gotOldVolume() bool {
	return s.PV != nil && !s.PV.CreationTimestamp.IsZero() && s.PV.CreationTimestamp.Before(&s.Claim.CreationTimestamp)
}

// place is where the sibling's volume is, or has been sent. It is nil while that is open.
func (s Sibling) place() placement.NodeTest {
	switch {
	case s.PV != nil:
		return placement.Reaches(s.PV)
	case s.Record == nil:
		return nil
	case len(s.Record.Status.Topology) > 0:
		return placement.In(s.Record.Status.Topology)
	case s.Record.Status.State == v1alpha1.Created:
		return func(*corev1.Node) bool { return true }
	}
	if d := s.Record.Spec.Decision; d != nil && d.Placement != nil && len(d.Placement.Topology) > 0 {
		return placement.In(d.Placement.Topology)
	}
	return nil
}
