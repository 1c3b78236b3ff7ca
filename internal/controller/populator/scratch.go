package populator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// createScratch asks the provisioner for the volume that the stored decision describes.
func (j *job) createScratch(ctx context.Context) error {
	scratch := pvc.Populating(j.Claim, j.storage.Class)
	if source := j.decision.Source; source != nil {
		snapshot, err := j.decidedSnapshot(ctx, source)
		if err != nil {
			return err
		}
		pvc.FillFrom(scratch, snapshot)
	}
	node, err := j.storage.Node(j.Subject, j.decision.Placement, j.ZoneKey, j.memoryOf(j.Claim).givenUp)
	if err != nil {
		if err := j.forgetPlacement(ctx); err != nil { // the user may ask for another zone
			return err
		}
		return refusal(err)
	}
	if node != "" {
		scratch.Annotations[volume.AnnSelectedNode] = node
	}
	if node != "" && len(j.decision.Placement.Topology) > 0 {
		// selected-node only puts a zone first. A proxy makes it the only one.
		scratch.Annotations[v1alpha1.TargetNodeAnnotation] = node
	}
	switch err := j.Client.Create(ctx, scratch); {
	case step.OverQuota(err):
		j.warn(j.Claim, reasons.ScratchFailed, fmt.Sprintf("its volume is made through a scratch claim of the same size, "+
			"for which the quota has no room; raise the quota by one such claim: %v", err))
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		j.warn(j.Claim, reasons.ScratchFailed, fmt.Sprintf("its volume is made through a scratch claim, which is not admitted: %v", err))
	default:
		return err
	}
	return nil
}

// decidedSnapshot refuses a snapshot that only has the name of the one that was decided on.
func (j *job) decidedSnapshot(ctx context.Context, source *v1alpha1.Source) (*snapshotv1.VolumeSnapshot, error) {
	if err := j.storage.CheckRestores(); err != nil {
		return nil, refusal(err)
	}
	replaced := refusal(fmt.Errorf("it was to start %s, which has been deleted or replaced since; "+
		"delete all of the member's Pending claims and its pod, and the snapshot is chosen again", source.Describe()))
	snapshot, err := lookup.Find[snapshotv1.VolumeSnapshot](ctx, j.Client, j.Claim.Namespace, source.VolumeSnapshot)
	if snapshot == nil {
		return nil, cmp.Or(err, replaced)
	}
	content, err := lookup.Find[snapshotv1.VolumeSnapshotContent](ctx, j.Client, "", snapshots.ContentName(snapshot))
	if err != nil {
		return nil, err
	}
	request := j.storage.Request(j.Claim)
	handle, err := snapshots.Handle(snapshot, content, snapshots.Target{Driver: j.storage.Driver(), Bytes: request.RequiredBytes, Mode: request.VolumeMode})
	if err != nil {
		return nil, refusal(err)
	}
	if handle != source.SnapshotID {
		return nil, replaced
	}
	return snapshot, nil
}

// follow hands the scratch claim's volume over, gives the scratch claim up, or waits.
func (j *job) follow(ctx context.Context, scratch *corev1.PersistentVolumeClaim) error {
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, j.Client, "", scratch.Spec.VolumeName)
	switch {
	case err != nil:
		return err
	case pv != nil && population.Reserved(pv, j.Claim):
		return nil // it has been handed over
	case scratch.Spec.VolumeName != "" && (!volumes.Bound(scratch, pv) || pv.DeletionTimestamp != nil):
		return j.giveUp(ctx, scratch, "its scratch claim lost PV "+scratch.Spec.VolumeName)
	case pv != nil && !population.MadeFor(pv, scratch):
		return j.giveUp(ctx, scratch, fmt.Sprintf("Kubernetes gave its scratch claim the idle PV %s, which is left unharmed and reserved",
			pv.Name))
	}
	if err := j.decide(ctx); err != nil {
		return err
	}
	source := ptr.Deref(j.decision.Source, v1alpha1.Source{})
	if snapshots.SourceOf(scratch).Name != source.VolumeSnapshot || !population.AsksLike(scratch, j.Claim) {
		return j.giveUp(ctx, scratch, "its scratch claim does not ask for what was decided")
	}
	if j.lostNode(scratch, pv) {
		return j.placeAgain(ctx, scratch)
	}
	if pv != nil {
		return j.handOver(ctx, scratch, pv)
	}
	failure, err := pvc.LastFailure(ctx, j.Client, scratch)
	if failure.Message != "" {
		j.warn(j.Claim, reasons.ScratchFailed, fmt.Sprintf("its scratch claim %s has no volume yet: %s", scratch.Name, failure.Message))
	}
	return err
}

// lostNode tells whether the provisioner has taken selected-node off, as it does when the node has gone or the driver has no
// room there. Under Immediate binding it then makes the volume anywhere. pv is nil until it has.
func (j *job) lostNode(scratch *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	switch {
	case scratch.Annotations[volume.AnnSelectedNode] != "":
		return false
	case pv == nil:
		return j.storage.BindsLate() || scratch.Annotations[v1alpha1.TargetNodeAnnotation] != ""
	}
	return scratch.Annotations[v1alpha1.TargetNodeAnnotation] != "" && j.misplaced(pv)
}

func (j *job) misplaced(pv *corev1.PersistentVolume) bool {
	asked, got := j.decision.Placement.Topology, volumes.Topology(pv)
	return len(asked) > 0 && len(got) > 0 && !placement.Meet(asked, got)
}

// placeAgain does for the real claim what the provisioner has done for the scratch claim, so that the scheduler chooses again.
func (j *job) placeAgain(ctx context.Context, scratch *corev1.PersistentVolumeClaim) error {
	failure, err := pvc.LastFailure(ctx, j.Client, scratch)
	if err != nil {
		return err
	}
	if err := lookup.Patch(ctx, j.Client, j.Claim, func() { delete(j.Claim.Annotations, volume.AnnSelectedNode) }); err != nil {
		return err
	}
	if err := j.forgetPlacement(ctx); err != nil {
		return err
	}
	why := "the driver has no room where the volume is to go, or the node there has gone"
	if failure.Message != "" {
		why += " (" + failure.Message + ")"
	}
	return j.giveUp(ctx, scratch, why)
}

// giveUp deletes the scratch claim. The next one waits longer each time, since each may cost the backend a volume.
func (j *job) giveUp(ctx context.Context, scratch *corev1.PersistentVolumeClaim, why string) error {
	j.warn(j.Claim, reasons.ScratchFailed, why+"; the populator tries again")
	if gone, err := j.deleteScratch(ctx, scratch); !gone {
		return err
	}
	m := j.memoryOf(j.Claim)
	m.notBefore = time.Now().Add(min(time.Second<<min(m.givenUp, 8), j.Recheck))
	m.givenUp++
	return nil
}
