package capture

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// A claimSnapshot is the VolumeSnapshot of one claim, while it is being taken.
type claimSnapshot struct {
	*snapshotv1.VolumeSnapshot
	// claim is as it was when the job began.
	claim *corev1.PersistentVolumeClaim
	// driver is empty if it is not known.
	driver  string
	profile profile.Profile
	// inTree is set if the snapshot is taken from a stand-in for the claim.
	inTree bool
	// sourceConfirmed is set once Kubernetes is known to have chosen the claim's volume as the source.
	sourceConfirmed bool
	// failingSince is when the driver began to refuse. It is zero while the driver does not.
	failingSince time.Time
	// driverError is the last error that the driver was seen to answer with, even if that has passed.
	driverError string
}

// A failedError is about a VolumeSnapshot that will never be ready with the data that was asked for.
type failedError struct{ name, why string }

func (e *failedError) Error() string { return fmt.Sprintf("VolumeSnapshot %q %s", e.name, e.why) }

// volumeID is empty if the claim's PV could not be read.
func (s *claimSnapshot) volumeID() string { return s.Annotations[v1alpha1.SourceVolumeAnnotation] }

// checkSource fails if s cannot be of the claim that it was asked of. Kubernetes looks that claim up by name,
// again and again until it can take the snapshot. claim is the one of that name, read after s was, or nil.
func (j *Job) checkSource(ctx context.Context, s *claimSnapshot, claim *corev1.PersistentVolumeClaim) error {
	if s.inTree {
		return j.checkStandIn(ctx, s)
	}
	chosen := snapshots.ContentName(s.VolumeSnapshot) != ""
	same := claim != nil && claim.UID == s.claim.UID
	switch {
	case chosen && (same || claim == nil || claim.Spec.VolumeName == "" || claim.Spec.VolumeName == s.claim.Spec.VolumeName):
		s.sourceConfirmed = true // no other volume has been behind that name
	case chosen:
		contents, err := j.listContents(ctx)
		if err != nil {
			return err
		}
		captured := snapshots.Captured(contents[snapshots.ContentName(s.VolumeSnapshot)])
		if captured == "" || captured != s.volumeID() {
			return &failedError{s.Name, fmt.Sprintf("may be of another volume, since claim %q was replaced meanwhile", claim.Name)}
		}
		s.sourceConfirmed = true
	case !same, claim.DeletionTimestamp != nil && !slices.Contains(claim.Finalizers, pvc.SnapshotProtection):
		return j.checkChosenSince(ctx, s)
	}
	return nil
}

// checkChosenSince is for a claim that can no longer be snapshotted. It fails unless s has its source by now.
func (j *Job) checkChosenSince(ctx context.Context, s *claimSnapshot) error {
	all, err := List(ctx, j.api, j.set.Namespace)
	if err != nil {
		return err
	}
	if now := withUID(all, s.UID); now != nil && snapshots.ContentName(now) != "" {
		return nil
	}
	return &failedError{s.Name, fmt.Sprintf("cannot be taken, since claim %q was deleted meanwhile", s.claim.Name)}
}

func withUID(all []*snapshotv1.VolumeSnapshot, uid types.UID) *snapshotv1.VolumeSnapshot {
	return sift.First(all, func(v *snapshotv1.VolumeSnapshot) bool { return v.UID == uid })
}

// waitingFor says what s waits for, and is empty once s is ready. It fails only once the driver has refused for
// errorWait, since a refusal may pass: GCE reports a rate limit as PermissionDenied.
func (s *claimSnapshot) waitingFor(now time.Time, errorWait time.Duration) (string, error) {
	var message string
	if s.Status != nil && s.Status.Error != nil {
		message = ptr.Deref(s.Status.Error.Message, "")
	}
	if strings.Contains(message, "rpc error") {
		s.driverError = message
	}
	refused := step.FinalError(message)
	if !refused {
		s.failingSince = time.Time{}
	} else if s.failingSince.IsZero() {
		s.failingSince = now
	}
	switch {
	case snapshots.Ready(s.VolumeSnapshot) && s.sourceConfirmed:
		return "", nil
	case s.Status == nil:
		return "the snapshot controller to take up " + s.Name, nil
	case s.Status.Error == nil:
		return s.Name, nil
	case refused && (now.Sub(s.failingSince) >= errorWait || step.Unimplemented(message)):
		return "", &failedError{s.Name, "failed: " + message}
	}
	return s.Name + ", which is being tried again: " + message, nil
}
