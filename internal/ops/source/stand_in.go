package source

import (
	"context"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// TakeThroughStandIn makes a draft of a VolumeSnapshot name the stand-in of claim as its source.
func TakeThroughStandIn(draft *snapshotv1.VolumeSnapshot, claim v1alpha1.Claim) {
	draft.Spec.Source.PersistentVolumeClaimName = new(standin.Name(claim, draft.Name))
	metav1.SetMetaDataAnnotation(&draft.ObjectMeta, v1alpha1.SourceClaimAnnotation, claim.Name)
}

// A StandIn is how far the controller has come with a stand-in claim.
type StandIn struct {
	// VolumeID is that of the second PV. It is empty until the controller has answered.
	VolumeID string
	// Bound is true once a snapshot can be taken from the stand-in.
	Bound bool
}

// AskForStandIn creates the stand-in through which the named VolumeSnapshot is taken of claim, unless that exists.
// Call it until the snapshot has a content, since the controller removes a stand-in that has waited long.
func AskForStandIn(ctx context.Context, c client.Client, claim *corev1.PersistentVolumeClaim, snapshot string) (StandIn, error) {
	found, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, claim.Namespace, standin.Name(v1alpha1.ClaimFor(claim), snapshot))
	switch {
	case err != nil:
		return StandIn{}, err
	case found == nil:
		return StandIn{}, createStandIn(ctx, c, claim, snapshot)
	case !standin.Is(found):
		return StandIn{}, step.Refuse(reasons.Claim, "claim %s has the name that the stand-in for claim %s needs", found.Name, claim.Name)
	case found.Annotations[v1alpha1.RefusalAnnotation] != "":
		return StandIn{}, step.Refuse(reasons.NoSnapshots, "the controller makes no second PV for claim %s: %s",
			claim.Name, found.Annotations[v1alpha1.RefusalAnnotation])
	}
	id := found.Annotations[v1alpha1.SourceVolumeAnnotation]
	return StandIn{VolumeID: id, Bound: id != "" && found.Status.Phase == corev1.ClaimBound && found.DeletionTimestamp == nil}, nil
}

// createStandIn asks for next to no storage, which spares the quota. Where a LimitRange forbids that, it asks for the claim's size.
func createStandIn(ctx context.Context, c client.Writer, claim *corev1.PersistentVolumeClaim, snapshot string) error {
	err := c.Create(ctx, standin.Claim(claim, snapshot, resource.MustParse("1Mi")))
	if apierrors.IsForbidden(err) && !step.OverQuota(err) {
		err = c.Create(ctx, standin.Claim(claim, snapshot, *claim.Spec.Resources.Requests.Storage()))
	}
	if client.IgnoreAlreadyExists(err) == nil {
		return nil
	}
	what := "a stand-in for claim " + claim.Name
	if refusal := step.CreationError(what, err); step.Refused(refusal) {
		return refusal
	}
	return fmt.Errorf("create %s, whose PV is in-tree: %w", what, err)
}

// DropStandIn deletes the stand-in that v is taken from. It returns false if there is none, or none any longer.
// The controller would delete the stand-in too, but later.
func DropStandIn(ctx context.Context, c client.Client, v *snapshotv1.VolumeSnapshot) (found bool, err error) {
	if !snapshots.ThroughStandIn(v) {
		return false, nil
	}
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c, v.Namespace, *v.Spec.Source.PersistentVolumeClaimName)
	if claim == nil || !standin.Is(claim) {
		return false, err
	}
	if claim.DeletionTimestamp != nil {
		return true, nil
	}
	request := gate.DeleteClaim{Claim: claim}
	if request.PV, err = lookup.Find[corev1.PersistentVolume](ctx, c, "", claim.Spec.VolumeName); err != nil {
		return true, err
	}
	// After a refusal the stand-in stays until the controller has set its PV to Retain again.
	_, err = destroy.Claim(ctx, c, request)
	return true, err
}
