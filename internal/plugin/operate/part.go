package operate

import (
	"context"
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// sourceFinalizer is the snapshot controller's. It keeps a claim until the claim's snapshot is taken.
const sourceFinalizer = "snapshot.storage.kubernetes.io/pvc-as-source-protection"

// A part is the VolumeSnapshot of one claim, while it is being taken.
type part struct {
	*snapshotv1.VolumeSnapshot
	// claim is as it was when the command began.
	claim *corev1.PersistentVolumeClaim
	// driver is empty if it is not known.
	driver string
	// settled is set once Kubernetes is known to have chosen the claim's volume as the source.
	settled bool
	// failingSince is when the driver began to refuse. It is zero while the driver does not.
	failingSince time.Time
}

// A partError is about a VolumeSnapshot that will never be ready with the data that was asked for.
type partError struct{ name, why string }

func (e *partError) Error() string { return fmt.Sprintf("VolumeSnapshot %q %s", e.name, e.why) }

// volumeID is empty if the claim's PV could not be read.
func (p *part) volumeID() string { return p.Annotations[v1alpha1.SourceVolumeAnnotation] }

// checkSource fails if p cannot be of the claim that it was asked of. Kubernetes looks that claim up by name,
// again and again until it can take the snapshot. claim is the one of that name, read after p was, or nil.
func (s *Session) checkSource(ctx context.Context, p *part, claim *corev1.PersistentVolumeClaim) error {
	chosen := snapshots.ContentName(p.VolumeSnapshot) != ""
	same := claim != nil && claim.UID == p.claim.UID
	switch {
	case chosen && (same || claim == nil || claim.Spec.VolumeName == "" || claim.Spec.VolumeName == p.claim.Spec.VolumeName):
		p.settled = true // no other volume has been behind that name
	case chosen:
		contents, err := s.contents(ctx)
		if err != nil {
			return err
		}
		captured := snapshots.Captured(contents[snapshots.ContentName(p.VolumeSnapshot)])
		if captured == "" || captured != p.volumeID() {
			return &partError{p.Name, fmt.Sprintf("may be of another volume, since claim %q was replaced meanwhile", claim.Name)}
		}
		p.settled = true
	case !same, claim.DeletionTimestamp != nil && !slices.Contains(claim.Finalizers, sourceFinalizer):
		return s.checkChosenSince(ctx, p)
	}
	return nil
}

// checkChosenSince is for a part whose claim can no longer be snapshotted. It fails unless the part has its source by now.
func (s *Session) checkChosenSince(ctx context.Context, p *part) error {
	shelf, err := s.shelf(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(shelf, func(v *snapshotv1.VolumeSnapshot) bool { return v.UID == p.UID && snapshots.ContentName(v) != "" }) {
		return nil
	}
	return &partError{p.Name, fmt.Sprintf("cannot be taken, since claim %q was deleted meanwhile", p.claim.Name)}
}

// waitingFor says what p waits for, and is empty once p is ready. It fails once the driver has refused for
// patience, since a refusal may pass: GCE reports a rate limit as PermissionDenied.
func (p *part) waitingFor(now time.Time, patience time.Duration) (string, error) {
	var message string
	if p.Status != nil && p.Status.Error != nil {
		message = ptr.Deref(p.Status.Error.Message, "")
	}
	refused := step.FinalError(message)
	if !refused {
		p.failingSince = time.Time{}
	} else if p.failingSince.IsZero() {
		p.failingSince = now
	}
	switch {
	case snapshots.Ready(p.VolumeSnapshot) && p.settled:
		return "", nil
	case p.Status == nil:
		return "the snapshot controller to take up " + p.Name, nil
	case p.Status.Error == nil:
		return p.Name, nil
	case refused && (now.Sub(p.failingSince) >= patience || step.Unimplemented(message)):
		return "", &partError{p.Name, "failed: " + message}
	}
	return p.Name + ", which is being tried again: " + message, nil
}
