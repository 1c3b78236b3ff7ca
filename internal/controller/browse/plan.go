package browse

import (
	"cmp"
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// planRestores checks every snapshot before anything is made, and picks one node for all of them.
func (j *job) planRestores(ctx context.Context) error {
	place := browsing.Place{Pod: j.pod, Home: j.request.Home}
	for i, wanted := range j.request.Volumes {
		one, err := j.choose(ctx, wanted)
		if err != nil {
			return err
		}
		place.Drivers, place.Needs = append(place.Drivers, one.Driver()), append(place.Needs, placement.Allows(one.Class))
		if one.Reach != nil {
			place.Needs = append(place.Needs, one.Reach)
		}
		place.Likes = append(place.Likes, placement.Reaches(one.PV)) // a class need not say that its snapshots stay in their zone
		if one.Profile.SeparateVolumes {
			j.status.Separate = append(j.status.Separate, i)
		}
	}
	nodes, err := j.bestNodes(ctx, place)
	if err != nil {
		return err
	}
	j.status.Node = nodes[0].Name
	return step.Waiting("temporary volumes on node %s", j.status.Node)
}

// choose makes the checks that a restore of the member's claim from this snapshot would make.
func (j *job) choose(ctx context.Context, wanted browsing.Volume) (*source.Claim, error) {
	model, err := j.memberClaim(ctx, wanted.Claim)
	if err != nil {
		return nil, err
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, j.Client, "", model.Spec.VolumeName)
	if err != nil {
		return nil, err
	}
	hasVolume := volumes.Bound(model, pv)
	if !hasVolume {
		pv = &corev1.PersistentVolume{}
	}
	restore := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: j.pod.Namespace}, Spec: v1alpha1.SwapSpec{
		From: v1alpha1.CustomSource{VolumeSnapshots: map[string]string{wanted.Claim: wanted.VolumeSnapshot}}.Source(),
	}}
	one := &source.Claim{PVC: model, PV: pv, Size: *model.Spec.Resources.Requests.Storage()}
	if err := source.Of(j.Client, restore).Choose(ctx, one); err != nil {
		return nil, err
	}
	if key := secretrefs.NamedAfterClaim(one.Class); key != "" {
		return nil, step.Refuse(reasons.Claim, "the parameter %s of StorageClass %q names a Secret after the claim, so a temporary volume "+
			"could not be mounted; restore the snapshot instead, which undo can reverse", key, one.Class.Name)
	}
	if keys := volumes.FolderParameters(one.Class); !hasVolume && len(keys) > 0 && !one.Profile.SeparateVolumes {
		return nil, step.Refuse(reasons.SharedStorage, "the parameter %s of StorageClass %q names a folder, and claim %s has no PV "+
			"with whose folder a temporary volume's could be compared", keys[0], one.Class.Name, wanted.Claim)
	}
	return one, nil
}

// memberClaim is the claim of this name, or else the one that its set would create.
func (j *job) memberClaim(ctx context.Context, name string) (*corev1.PersistentVolumeClaim, error) {
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, j.Client, j.pod.Namespace, name)
	if claim != nil || err != nil {
		return claim, err
	}
	slot, err := lookup.Slot(ctx, j.Client, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: j.pod.Namespace, Name: name}})
	if slot == nil {
		return nil, cmp.Or(err, step.Refuse(reasons.Claim, "claim %s does not exist, so nothing says which StorageClass restores its snapshot", name))
	}
	claim = pvc.FromTemplate(*slot)
	var classes storagev1.StorageClassList
	err = j.Cache.List(ctx, &classes)
	if class := volumes.ClassOf(claim, classes.Items); class != nil {
		claim.Spec.StorageClassName = &class.Name
	}
	return claim, err
}

// createScratch asks for a temporary volume. A probe's is empty.
func (j *job) createScratch(ctx context.Context, named browsing.Claim) error {
	wanted := j.request.Volumes[named.Volume]
	one, err := j.choose(ctx, wanted)
	if err != nil {
		return err
	}
	scratch := &corev1.PersistentVolumeClaim{ObjectMeta: j.claimMeta(named), Spec: pvc.EmptyLike(one.PVC)}
	scratch.Spec.StorageClassName, scratch.Spec.Resources.Requests[corev1.ResourceStorage] = &one.Class.Name, one.Size
	scratch.Annotations = secretrefs.Annotations(one.Class, one.PVC)
	scratch.Annotations[volume.AnnSelectedNode] = j.status.Node
	registered, err := lookup.Find[storagev1.CSINode](ctx, j.Cache, "", j.status.Node)
	if err != nil {
		return err
	}
	pvc.Confine(scratch, registered, one.Driver())
	if named.Role == browsing.Copy {
		snapshot, err := j.snapshot(ctx, wanted)
		if err != nil {
			return err
		}
		pvc.FillFrom(scratch, snapshot)
	}
	if err := j.checkNoIdlePV(ctx, scratch, one.Class); err != nil {
		return err
	}
	if err := j.Client.Create(ctx, scratch); err != nil {
		return plan.ScratchError(ctx, j.Client, scratch, wanted.Claim, err)
	}
	return nil
}

// snapshot refuses one that can no longer be restored.
func (j *job) snapshot(ctx context.Context, wanted browsing.Volume) (*snapshotv1.VolumeSnapshot, error) {
	snapshot, err := lookup.Find[snapshotv1.VolumeSnapshot](ctx, j.Client, j.pod.Namespace, wanted.VolumeSnapshot)
	if err == nil && (snapshot == nil || snapshot.DeletionTimestamp != nil || !snapshots.Ready(snapshot)) {
		err = step.Refuse(reasons.Source, "VolumeSnapshot %q was deleted before it was restored, perhaps by --retain; choose another", wanted.VolumeSnapshot)
	}
	return snapshot, err
}

// checkNoIdlePV refuses a claim to which Kubernetes would give an existing PV, whatever the claim's dataSource.
func (j *job) checkNoIdlePV(ctx context.Context, scratch *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) error {
	all, err := j.allVolumes(ctx)
	if err != nil {
		return err
	}
	bindsLate := class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
	all = sift.Only(all, func(pv *corev1.PersistentVolume) bool { return volume.CheckAccessModes(scratch, pv) })
	idle, err := volume.FindMatchingVolume(scratch, all, nil, nil, bindsLate, true)
	if idle != nil {
		return step.Refuse(reasons.Driver, "Kubernetes would bind the idle PV %q in place of a new volume; "+
			"reserve that PV with a claimRef, or delete it, and try again", idle.Name)
	}
	return err
}
