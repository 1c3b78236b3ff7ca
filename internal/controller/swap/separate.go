package swap

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// Probe returns nil once each claim's class is known to make volumes that are separate storage. A driver
// restores a snapshot inside CreateVolume, over whatever is in the folder. So an empty volume is made and compared first.
func (r *run) Probe(ctx context.Context) error {
	if err := r.tidy(ctx); err != nil {
		return err
	}
	return r.each(ctx, func(ctx context.Context, planned *v1alpha1.SwapClaim) error {
		if planned.Separate {
			return nil
		}
		if planned.Probe == nil {
			planned.Probe = &v1alpha1.Scratch{Name: pvc.ScratchName(r.swap, planned.Name) + probeSuffix}
		}
		pv, err := r.provision(ctx, planned, planned.Probe, "")
		if err != nil {
			return err
		}
		if err := r.lock(ctx, pv, asItIs); err != nil {
			return err
		}
		if err := r.checkSeparate(ctx, planned, pv); err != nil {
			return err
		}
		r.discardProbe(planned)
		return nil
	})
}

const (
	probeSuffix = "-probe"
	// probePatience is how long a swap waits for the driver to delete a probe.
	probePatience = 30 * time.Second
)

// awaitProbesGone keeps a probe from using up the room that the real volume needs, as it could on a node's own disk.
func (r *run) awaitProbesGone(ctx context.Context) error {
	all, err := r.CachedVolumes(ctx)
	if err != nil {
		return err
	}
	for _, pv := range all {
		ref, changed := pv.Spec.ClaimRef, pv.Status.LastPhaseTransitionTime
		if ref == nil || ref.Namespace != r.swap.SourceNamespace() || !strings.HasSuffix(ref.Name, probeSuffix) || changed == nil {
			continue
		}
		if strings.Contains(ref.Name, pvc.ScratchMark(r.swap)) && time.Since(changed.Time) < probePatience {
			return step.Waiting("the driver to delete the empty PV %s", pv.Name)
		}
	}
	return nil
}

// checkSeparate refuses a new volume that may be the same storage as another PV's.
func (r *run) checkSeparate(ctx context.Context, planned *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	request, err := r.scratchEvidence(ctx, pv)
	if err != nil {
		return err
	}
	if refusal := gate.Decide(request); refusal != nil {
		way := "give the class a folder for each volume, and see that its provisioner runs with --extra-create-metadata"
		if !request.Profile.SeparateVolumes && pv.Spec.CSI != nil {
			way += "; or, " + profile.SeparateAdvice(pv.Spec.CSI.Driver)
		}
		return step.Refuse(reasons.SharedStorage, "the new volume for claim %s may not be separate storage: %s. Its PV %s is left behind at Retain, "+
			"where you can delete it without harm to any file; %s", planned.Name, refusal.Message, pv.Name, way)
	}
	planned.Separate = true
	return nil
}

// scratchEvidence gathers what the gate compares a scratch volume with.
func (r *run) scratchEvidence(ctx context.Context, pv *corev1.PersistentVolume) (gate.Scratch, error) {
	request := gate.Scratch{PV: pv}
	all, err := r.CachedVolumes(ctx)
	if err != nil {
		return request, err
	}
	request.All = slices.Concat(all, []*corev1.PersistentVolume{pv})
	// A claim that has no old volume needs other evidence that the class gives each volume a folder of its own:
	// a folder whose name no earlier volume can have had, or another volume of the class to compare with.
	evident := volumes.FolderIsNamedAfter(pv, pv.Name, pvc.ScratchMark(r.swap)) || slices.ContainsFunc(all, func(other *corev1.PersistentVolume) bool {
		return other.UID != pv.UID && other.Spec.StorageClassName == pv.Spec.StorageClassName
	})
	for _, planned := range r.claims() {
		old, err := step.Volume(ctx, r.Client, &planned.OldVolume)
		if err != nil {
			return request, err
		}
		if old != nil {
			request.All = append(request.All, old)
		} else if !planned.Separate && (!planned.Seeded() || !evident) {
			request.OldGone = true
		}
	}
	request.Profile, err = lookup.Profile(ctx, r.Client, volumes.Identity(pv).Driver)
	return request, err
}
