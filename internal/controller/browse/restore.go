package browse

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/browsing"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/population"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// probePatience is how long a browse waits for the driver to delete a probe, whose room the copy may need.
const probePatience = 30 * time.Second

// restore returns a temporary volume once it has the snapshot's data. A driver restores inside CreateVolume, over whatever
// is in the new volume's folder. So an empty volume is made and compared first, unless the driver's profile makes that needless.
func (j *job) restore(ctx context.Context, i int) (*corev1.PersistentVolume, error) {
	probe := browsing.Claim{Pod: j.pod.Name, Volume: i, Role: browsing.Probe}
	if j.status.Needs(probe) {
		if _, err := j.provision(ctx, probe); err != nil {
			return nil, err
		}
		j.status.Separate = append(j.status.Separate, i)
		return nil, step.Waiting("the driver to delete an empty volume")
	}
	own, err := j.allVolumes(ctx, client.MatchingFields{byBrowse: indexKey(j.pod)})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(own, func(pv *corev1.PersistentVolume) bool {
		changed := pv.Status.LastPhaseTransitionTime
		return browsing.ClaimOf(pv) == probe && changed != nil && time.Since(changed.Time) < probePatience
	}) {
		return nil, step.Waiting("the driver to delete an empty volume")
	}
	return j.provision(ctx, j.request.Mounted(j.pod.Name, i))
}

// provision returns the volume that was made for a claim, which it creates. The volume is at Retain, and is separate storage.
func (j *job) provision(ctx context.Context, named browsing.Claim) (*corev1.PersistentVolume, error) {
	scratch, err := j.claim(ctx, named)
	if err != nil {
		return nil, err
	}
	if scratch == nil {
		return nil, cmp.Or[error](j.createScratch(ctx, named), j.awaitProvisioner(named))
	}
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, j.Client, "", scratch.Spec.VolumeName)
	switch {
	case err != nil:
		return nil, err
	case scratch.Status.Phase == corev1.ClaimLost:
		return nil, step.Refuse(reasons.Claim, "claim %s has lost its PV", scratch.Name)
	case !volumes.Bound(scratch, pv):
		return nil, j.whyPending(ctx, named, scratch)
	case !population.MadeFor(pv, scratch):
		return nil, step.Refuse(reasons.Driver, "Kubernetes bound the idle PV %q in place of a new volume. "+
			"That PV is unharmed, and stays reserved until an admin removes its claimRef; try again", pv.Name)
	}
	if err := destroy.RetainScratch(ctx, j.Client, pv); err != nil {
		return nil, err
	}
	return pv, j.checkSeparate(ctx, j.request.Volumes[named.Volume], pv)
}

func (j *job) awaitProvisioner(named browsing.Claim) error {
	if named.Role == browsing.Probe {
		return step.Waiting("an empty volume, which shows whether the class makes separate storage")
	}
	return step.Waiting("the driver to restore VolumeSnapshot %s", j.request.Volumes[named.Volume].VolumeSnapshot)
}

// whyPending waits, or gives up.
func (j *job) whyPending(ctx context.Context, named browsing.Claim, scratch *corev1.PersistentVolumeClaim) error {
	wanted := j.request.Volumes[named.Volume]
	if _, err := j.snapshot(ctx, wanted); err != nil {
		return err
	}
	failure, err := pvc.LastFailure(ctx, j.Client, scratch)
	lasted := step.Unimplemented(failure.Message) || time.Since(scratch.CreationTimestamp.Time) >= j.DriverErrorWait
	switch {
	case err != nil:
		return err
	case scratch.Annotations[volume.AnnSelectedNode] == "": // the provisioner takes it off
		return step.Refuse(reasons.Driver, "node %s has gone, or the driver has no room there for a temporary volume for claim %s: %s",
			j.status.Node, wanted.Claim, cmp.Or(failure.Message, "it gave no reason"))
	case failure.Message == "":
		return j.awaitProvisioner(named)
	case step.FinalError(failure.Message) && lasted && !failure.Retrying:
		return step.Refuse(reasons.Driver, "the driver refused a temporary volume for claim %s: %s", wanted.Claim, failure.Message)
	}
	return step.Waiting("a temporary volume for claim %s, which last failed with: %s", wanted.Claim, failure.Message)
}

// checkSeparate refuses a volume that could not be deleted afterwards without harm to another.
func (j *job) checkSeparate(ctx context.Context, wanted browsing.Volume, pv *corev1.PersistentVolume) error {
	all, allErr := j.allVolumes(ctx)
	driver, profileErr := lookup.Profile(ctx, j.Client, volumes.Identity(pv).Driver)
	class, classErr := lookup.Find[storagev1.StorageClass](ctx, j.Cache, "", pv.Spec.StorageClassName)
	if err := cmp.Or(allErr, profileErr, classErr); err != nil {
		return err
	}
	request := gate.Discard{Scratch: gate.Scratch{PV: pv, Profile: driver, All: append(all, pv)}, Class: class}
	if refusal := gate.Decide(gate.Abandoned{Discard: request}); refusal != nil {
		return step.Refuse(reasons.SharedStorage, "a temporary volume for claim %s may not be separate storage: %s. "+
			"Its PV %s is left behind at Retain, where you can delete it without harm to any file. The class needs a folder for each volume, "+
			"and its provisioner needs --extra-create-metadata", wanted.Claim, refusal.Message, pv.Name)
	}
	return nil
}
