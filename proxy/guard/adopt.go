package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/mounts"
)

// adopt gives holds to the mounts that have none: kubelet repeats no call for those made before the proxy.
// It returns the IDs of the volumes for which that failed, or has to wait for the next sweep.
func (g *Guard) adopt(ctx context.Context, table mounts.Table, listed map[pathKey]bool, since mark) (unadopted map[string]bool, failed error) {
	unheld, unadopted := map[string][]use{}, map[string]bool{}
	for _, mount := range g.kubelet.Mounts(table, g.env.DriverName) {
		u := use{key: g.key(v1alpha1.MountHold, mount.VolumeID), node: g.config.Node, path: mount.Path, staging: mount.Staging}
		switch {
		case listed[keyOf(u)]:
		case g.calls.quietSince(u, g.calls.mark()):
			unheld[mount.VolumeID] = append(unheld[mount.VolumeID], u)
		default:
			unadopted[mount.VolumeID] = true
		}
	}
	manyNodes, second := map[string]bool{}, 0
	for id, uses := range unheld {
		result, err := sharedVolume, error(nil)
		if !g.manyNodes[id] {
			result, err = g.adoptVolume(ctx, uses, since)
		}
		if manyNodes[id] = result == sharedVolume; result == heldElsewhere {
			second++
		}
		unadopted[id], failed = unadopted[id] || err != nil, cmp.Or(failed, err)
	}
	g.manyNodes = manyNodes
	g.env.Report.SecondMounts.Set(float64(second))
	return unadopted, failed
}

type adoption int

const (
	nothingAmiss adoption = iota
	sharedVolume
	heldElsewhere
)

func (g *Guard) adoptVolume(ctx context.Context, uses []use, since mark) (adoption, error) {
	// A target's path names the PV, and a staging path may not.
	named := uses[max(0, slices.IndexFunc(uses, func(u use) bool { return !u.staging }))]
	step, cancel := g.env.Step(ctx)
	pvs, err := g.findPVs(step, named.key.Volume, named.path)
	cancel()
	if len(pvs) == 0 {
		return nothingAmiss, err // with no PV and no request, nothing says that the volume is for one node
	}
	pv := sift.First(pvs, func(pv *corev1.PersistentVolume) bool { return !volumes.ManyNodes(pv.Spec.AccessModes) })
	if pv == nil {
		return sharedVolume, nil
	}
	for _, u := range uses {
		t, err := g.take(ctx, u)
		if held, conflict := errors.AsType[*ledger.HeldError](err); conflict {
			if !g.mounted(u) || !g.calls.quietSince(u, since) {
				return nothingAmiss, nil // it may have been handed over, and even back, since the table was read
			}
			g.reportSecondMount(ctx, u, pv, held.Hold)
			return heldElsewhere, nil
		} else if err != nil {
			return nothingAmiss, err
		}
		g.calls.adopted(u, since)
		if table, err := mounts.Read(g.config.MountTable); err == nil && !t.repeat && !table.Mounted(u.path) {
			g.drop(ctx, u, nil, t.token) // it was unpublished meanwhile, by a call that found no hold to release
			continue
		}
		g.env.Report.Adopted.Inc()
		klog.FromContext(ctx).Info("Adopted a mount", "volume", u.key.ID, "path", u.path)
	}
	return nothingAmiss, nil
}

func (g *Guard) reportSecondMount(ctx context.Context, u use, pv *corev1.PersistentVolume, hold *v1alpha1.VolumeHold) {
	ctx, cancel := g.env.Step(ctx)
	defer cancel()
	claim, _ := g.boundClaim(ctx, pv) // without it, the Event goes to the PV
	g.env.Report.Warn(ctx, cmp.Or(kube.AboutClaim(claim), kube.AboutPV(pv)), reasons.SecondMount,
		fmt.Sprintf("%s, and is also mounted on node %q; nothing was unmounted, so stop the pod on one of them", holder(hold), u.node))
}
