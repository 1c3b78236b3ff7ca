package guard

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
)

// verdict is what the cluster says about a call that did not get the hold.
type verdict struct {
	// manyNodes is true if the PV lists a many-node mode. kubelet sends only a PV's first mode.
	manyNodes bool
	mode      policy.Mode
	pv        *corev1.PersistentVolume
	claim     *corev1.PersistentVolumeClaim
	// off is true if the CSIDriver says observe, which beats whatever else could not be read.
	off bool
	// unread is what could not be found out, and was taken to be absent.
	unread error
}

// surelyObserve is for a call that is known to be a second node's. What was not read may say enforce.
func (v verdict) surelyObserve() bool { return v.off || (v.mode == policy.Observe && v.unread == nil) }

func (v verdict) doubts() string {
	if v.unread == nil {
		return ""
	}
	return " (also: " + strings.ReplaceAll(v.unread.Error(), "\n", "; ") + ")"
}

// strictness orders verdicts by how little they let through.
func (v verdict) strictness() int {
	switch {
	case v.manyNodes:
		return 0
	case v.surelyObserve():
		return 1
	case v.mode == policy.Observe:
		return 2
	}
	return 3
}

// judge reads the PV, the claim and the mode annotations. An admission with no conflict needs none of them.
// Where the call may be for any of several PVs, the strictest counts.
func (g *Guard) judge(ctx context.Context, u use) verdict {
	ctx, cancel := g.env.Step(ctx)
	defer cancel()
	pvs, err := g.findPVs(ctx, u.key.Volume, u.path)
	if len(pvs) == 0 {
		return g.judgeBy(ctx, nil, err)
	}
	verdicts := make([]verdict, len(pvs))
	for i, pv := range pvs {
		verdicts[i] = g.judgeBy(ctx, pv, nil)
	}
	return slices.MaxFunc(verdicts, func(a, b verdict) int { return a.strictness() - b.strictness() })
}

// judgeBy takes a nil pv if there is none, or if pvErr has kept it from being read.
func (g *Guard) judgeBy(ctx context.Context, pv *corev1.PersistentVolume, pvErr error) verdict {
	var v verdict
	var claimErr error
	if pv != nil {
		v.pv, v.manyNodes = pv, volumes.ManyNodes(pv.Spec.AccessModes)
		v.claim, claimErr = g.boundClaim(ctx, pv)
	}
	var scopes policy.Scopes
	var driverErr, namespaceErr, modeErr error
	scopes.Driver, driverErr = g.driverAnnotations(ctx)
	if v.claim != nil {
		scopes.Claim = v.claim.Annotations
	}
	if pv != nil && pv.Spec.ClaimRef != nil { // it outlives the claim, which is gone by DeleteVolume
		scopes.Namespace, namespaceErr = kubeview.AnnotationsOf(ctx, g.env.Objects.Namespaces, pv.Spec.ClaimRef.Namespace)
	}
	v.mode, modeErr = scopes.Mode(g.env.Mode)
	v.off = driverErr == nil && scopes.Off()
	v.unread = errors.Join(pvErr, claimErr, driverErr, namespaceErr, modeErr)
	return v
}

// driverAnnotations returns, with an error, those that were last read: the CSIDriver's mode matters
// most when the API server is unreachable.
func (g *Guard) driverAnnotations(ctx context.Context) (policy.Annotations, error) {
	annotations, err := kubeview.AnnotationsOf(ctx, g.env.Objects.Drivers, g.env.DriverName)
	if err == nil {
		g.lastDriver.Store(&annotations)
	}
	return ptr.Deref(g.lastDriver.Load(), nil), err
}

// FollowMode reads the CSIDriver's mode now and then until ctx ends, so that it is known in an outage.
func (g *Guard) FollowMode(ctx context.Context) {
	const sweeps = 10
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := g.env.Step(ctx)
		defer cancel()
		_, _ = g.driverAnnotations(ctx) // a call that needs it reports the error
	}, sweeps*g.config.SweepInterval)
}

// findPVs goes by the name in kubelet's path, and else by the volume's records, which can name several PVs.
// Of those, only the bound ones count if there are any.
func (g *Guard) findPVs(ctx context.Context, volume volumes.Volume, path string) ([]*corev1.PersistentVolume, error) {
	if pv, err := g.namedPV(ctx, volume, mounts.PVName(path)); err != nil {
		return nil, err
	} else if pv != nil {
		return []*corev1.PersistentVolume{pv}, nil
	}
	records, err := g.env.Ledger.RecordsOfVolume(ctx, volume)
	if err != nil {
		return nil, err
	}
	var bound, others []*corev1.PersistentVolume
	for _, record := range records {
		switch pv, err := g.namedPV(ctx, volume, record.Name); {
		case err != nil:
			return nil, err
		case pv == nil:
		case pv.Status.Phase == corev1.VolumeBound:
			bound = append(bound, pv)
		default:
			others = append(others, pv)
		}
	}
	if len(bound) > 0 {
		return bound, nil
	}
	return others, nil
}

// namedPV takes a PV with no CSI source at its word: it is an in-tree one, migrated to this driver.
func (g *Guard) namedPV(ctx context.Context, volume volumes.Volume, name string) (*corev1.PersistentVolume, error) {
	pv, err := kubeview.Find(ctx, g.env.Objects.Volumes, "", name)
	if pv == nil || (pv.Spec.CSI != nil && (pv.Spec.CSI.Driver != volume.Driver || pv.Spec.CSI.VolumeHandle != volume.ID)) {
		return nil, err
	}
	return pv, nil
}

func (g *Guard) boundClaim(ctx context.Context, pv *corev1.PersistentVolume) (*corev1.PersistentVolumeClaim, error) {
	ref := pv.Spec.ClaimRef
	if ref == nil {
		return nil, nil
	}
	claim, err := kubeview.Find(ctx, g.env.Objects.Claims, ref.Namespace, ref.Name)
	if claim == nil || claim.UID != ref.UID {
		return nil, err
	}
	return claim, nil
}
