package standin

import (
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Patience is how long a stand-in stays with no snapshot being taken from it. Whoever still needs it then creates it again.
const Patience = time.Minute

// A Request is a stand-in, with the objects that it names. Its annotations are a tenant's word, so
// Source and Snapshot are looked up in the stand-in's own namespace. Each field but StandIn may be nil.
type Request struct {
	StandIn  *corev1.PersistentVolumeClaim
	Snapshot *snapshotv1.VolumeSnapshot
	// Source is the real claim, and PV is the one that Source names.
	Source *corev1.PersistentVolumeClaim
	PV     *corev1.PersistentVolume
}

// Check tells why the stand-in may not have a second PV, or may not have one any longer.
// It allows only a disk that a claim of the same namespace is bound to.
func (r Request) Check() error {
	name, snapshot := r.StandIn.Annotations[v1alpha1.SourceClaimAnnotation], r.StandIn.Annotations[v1alpha1.ForSnapshotAnnotation]
	switch source := r.Source; {
	case source == nil || source.Namespace != r.StandIn.Namespace || Name(v1alpha1.ClaimFor(source), snapshot) != r.StandIn.Name:
		return fmt.Errorf("claim %q has been deleted or replaced", name)
	case source.DeletionTimestamp != nil && !slices.Contains(source.Finalizers, v1alpha1.SourceFinalizer):
		return fmt.Errorf("claim %q is being deleted", name)
	case !volumes.Bound(source, r.PV):
		return fmt.Errorf("claim %q is not bound", name)
	case !ptr.Equal(r.StandIn.Spec.VolumeMode, r.PV.Spec.VolumeMode):
		return fmt.Errorf("claim %q has another volume mode than its stand-in", name)
	}
	return CheckInTree(r.PV)
}

// Over tells whether the stand-in has done its job, or never will.
func (r Request) Over(now time.Time) bool {
	v := r.Snapshot
	if v == nil || ptr.Deref(v.Spec.Source.PersistentVolumeClaimName, "") != r.StandIn.Name {
		return r.StandIn.DeletionTimestamp != nil || r.overdue(now)
	}
	ready := v.Status != nil && ptr.Deref(v.Status.ReadyToUse, false)
	return ready || v.DeletionTimestamp != nil || (r.Check() != nil && r.overdue(now))
}

func (r Request) overdue(now time.Time) bool {
	return now.Sub(r.StandIn.CreationTimestamp.Time) > Patience
}
