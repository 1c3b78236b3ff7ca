package swap

import (
	"cmp"
	"context"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// MakeVolumes returns nil once every claim has a new volume, set to Retain, where its pod can run.
func (r *run) MakeVolumes(ctx context.Context) error {
	if err := r.tidy(ctx); err != nil { // they may be using up the quota
		return err
	}
	if r.status.Step == v1alpha1.StepPrepare {
		if err := r.awaitProbesGone(ctx); err != nil {
			return err
		}
	}
	if err := r.each(ctx, r.makeVolume); err != nil {
		return err
	}
	return r.each(ctx, r.checkLanding)
}

func (r *run) makeVolume(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	if planned.Available {
		return r.bindAvailable(ctx, planned)
	}
	if planned.NewVolume == nil {
		if planned.Scratch == nil {
			planned.Scratch = &v1alpha1.Scratch{Name: pvc.ScratchName(r.swap, planned.Name)}
		}
		pv, err := r.provision(ctx, planned, planned.Scratch, planned.VolumeSnapshot)
		if err != nil {
			return err
		}
		if err := r.checkSeparate(ctx, planned, pv); err != nil {
			return err
		}
		planned.NewVolume = &v1alpha1.Volume{Name: pv.Name, UID: pv.UID}
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	if err := r.lockVolumes(ctx, planned); err != nil {
		return err
	}
	return r.correctSecrets(ctx, planned)
}

// provision returns the volume that was made for a scratch claim, which it creates. With no snapshot, the volume is empty.
func (r *run) provision(ctx context.Context, planned *v1alpha1.SwapClaim, named *v1alpha1.Scratch, snapshot string) (*corev1.PersistentVolume, error) {
	if err := r.Save(ctx); err != nil {
		return nil, err
	}
	scratch, err := r.scratch(ctx, named)
	switch {
	case err != nil:
		return nil, err
	case scratch == nil && named.UID == "":
		planned.FailingSince = nil
		if scratch, err = r.createScratch(ctx, planned, named.Name, snapshot); err != nil {
			return nil, err
		}
	case scratch == nil || scratch.DeletionTimestamp != nil:
		return nil, step.Refuse(reasons.Claim, "scratch claim %s was deleted during the swap", named.Name)
	}
	named.UID = scratch.UID
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, r.Client, "", scratch.Spec.VolumeName)
	_, selected := scratch.Annotations[volume.AnnSelectedNode]
	switch {
	case err != nil:
		return nil, err
	case !volumes.Bound(scratch, pv), !selected: // without its node, an Immediate claim gets a volume anywhere
		return nil, r.whyPending(ctx, planned, scratch)
	case !r.provisioned(pv):
		return nil, step.Refuse(reasons.Driver, "Kubernetes gave scratch claim %s the existing PV %q in place of a new volume; "+
			"that PV is left as it was; reserve it with a claimRef, or delete it, and try again", scratch.Name, pv.Name)
	}
	return pv, nil
}

// scratch returns nil if the claim does not exist, or is not this swap's.
func (r *run) scratch(ctx context.Context, named *v1alpha1.Scratch) (*corev1.PersistentVolumeClaim, error) {
	claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, r.Client, r.swap.SourceNamespace(), named.Name)
	if claim == nil || claim.Labels[v1alpha1.SwapLabel] != string(r.swap.UID) || (named.UID != "" && claim.UID != named.UID) {
		return nil, err
	}
	return claim, nil
}

// provisioned tells a volume that was made for a scratch claim from an idle PV of its class.
// Kubernetes binds such a PV whatever the claim's dataSource, and it has none of the data.
func (r *run) provisioned(pv *corev1.PersistentVolume) bool {
	_, matched := pv.Annotations[volume.AnnBoundByController]
	return !matched && pv.Annotations[volume.AnnDynamicallyProvisioned] != "" && !pv.CreationTimestamp.Before(&r.swap.CreationTimestamp)
}

func (r *run) createScratch(ctx context.Context, planned *v1alpha1.SwapClaim, name, source string) (*corev1.PersistentVolumeClaim, error) {
	node := r.status.Member(planned.Member).Node
	scratch, err := pvc.Scratch(r.swap, *planned, name, node)
	if err != nil {
		return nil, err
	}
	if source != "" {
		snapshot, err := lookup.Find[snapshotv1.VolumeSnapshot](ctx, r.Client, scratch.Namespace, source)
		if err != nil {
			return nil, err
		} else if snapshot == nil || !snapshots.Ready(snapshot) {
			return nil, step.Refuse(reasons.Source, "VolumeSnapshot %q was deleted during the swap", source)
		}
		pvc.FillFrom(scratch, snapshot)
	}
	class, classErr := lookup.Find[storagev1.StorageClass](ctx, r.Client, "", volume.GetPersistentVolumeClaimClass(scratch))
	registered, nodeErr := lookup.Find[storagev1.CSINode](ctx, r.Client, "", node)
	if err := cmp.Or(classErr, nodeErr, copySecretAnnotations(scratch, planned, class)); err != nil {
		return nil, err
	}
	if class != nil {
		pvc.Confine(scratch, registered, volumes.ServingDriver(class.Provisioner))
	}
	if err := r.Client.Create(ctx, scratch); err != nil {
		return nil, plan.ScratchError(ctx, r.Client, scratch, planned.Name, err)
	}
	return scratch, nil
}

// whyPending waits, picks another node, or gives up.
func (r *run) whyPending(ctx context.Context, planned *v1alpha1.SwapClaim, scratch *corev1.PersistentVolumeClaim) error {
	m := r.status.Member(planned.Member)
	node, err := lookup.Find[corev1.Node](ctx, r.Client, "", m.Node)
	if err != nil {
		return err
	}
	if _, selected := scratch.Annotations[volume.AnnSelectedNode]; node == nil || !selected {
		return r.pickAgain(ctx, m, node != nil) // the provisioner takes the annotation off when the driver has no room
	}
	failure, err := pvc.LastFailure(ctx, r.Client, scratch)
	switch {
	case err != nil:
		return err
	case failure.Message == "":
		return step.Waiting("a new volume for claim %s from the provisioner of StorageClass %q",
			planned.Name, volume.GetPersistentVolumeClaimClass(scratch))
	case r.HasLasted(planned, failure.Message) && !failure.Retrying:
		return step.Refuse(reasons.Driver, "the driver refused a new volume for claim %s: %s", planned.Name, failure.Message)
	}
	return step.Waiting("a new volume for claim %s, which last failed with: %s", planned.Name, failure.Message)
}

// pickAgain starts a member's new volumes over on another node.
func (r *run) pickAgain(ctx context.Context, m *v1alpha1.SwapMember, full bool) error {
	if slices.ContainsFunc(r.status.Claims, func(c v1alpha1.SwapClaim) bool { return c.Member == m.Name && c.Available }) {
		return step.Refuse(reasons.Driver, "node %s has gone, or the driver has no room there for the volumes of %s; name another with --node", m.Node, m.Name)
	}
	fullNodes := slices.Clone(m.FullNodes)
	if full {
		fullNodes = append(fullNodes, m.Node)
	}
	node, err := plan.AnotherNode(ctx, r.Client, r.swap, m.Name, fullNodes)
	if err != nil {
		return err
	}
	m.Node, m.FullNodes = node, fullNodes
	for _, claim := range r.claims() {
		if claim.Member == m.Name {
			r.discard(claim)
		}
	}
	r.status.Round++
	return step.Waiting("new volumes for %s on node %s", m.Name, m.Node)
}

// checkLanding catches a driver that says yes and makes the volume where it likes.
func (r *run) checkLanding(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	m := r.status.Member(planned.Member)
	pv, err := step.NeedVolume(ctx, r.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	node, err := lookup.Find[corev1.Node](ctx, r.Client, "", m.Node)
	if err != nil || (node != nil && placement.Reaches(pv)(node)) {
		return err
	}
	other, err := plan.NodeAtVolumes(ctx, r.Client, r.swap, m.Name, node)
	if err != nil {
		return err
	}
	if other != "" {
		m.Node = other
		return nil
	}
	return step.Refuse(reasons.Driver, "the driver made the new volume for claim %s in %s, though it was asked for the zone of node %s; it may not be able to place this volume there",
		planned.Name, placement.DescribeZones(volumes.Topology(pv), ""), m.Node)
}

// HasLasted tells whether the driver's answer about a claim is final. GCE reports a rate limit as PermissionDenied.
func (r *run) HasLasted(planned *v1alpha1.SwapClaim, message string) bool {
	if !step.FinalError(message) {
		planned.FailingSince = nil
		return false
	}
	if planned.FailingSince == nil {
		planned.FailingSince = new(metav1.NowMicro())
	}
	return step.Unimplemented(message) || time.Since(planned.FailingSince.Time) >= r.DriverErrorWait
}
