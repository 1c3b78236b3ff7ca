//go:build api

package crash

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// copyStories need the tools.
var copyStories = []story{
	{name: "copy", tell: tellCopy},
	{name: "copy-cancel", tell: tellCancelledCopy},
	{name: "copy-available", tell: tellCopy, available: true},
	{name: "copy-available-cancel", tell: tellCancelledCopy, available: true},
	deploymentCopy,
}

// spare names the Available PV, its volume and its class, which makes no volumes.
func (r *run) spare() string { return r.Namespace + "-spare" }

// newCopy is a move by copy to another zone, which it returns.
func (r *run) newCopy() (*v1alpha1.VolumeSwap, string) {
	move, zone := r.NewMove(0)
	data := v1alpha1.CustomSource{Current: true, Method: v1alpha1.ByCopy}
	if r.story.available {
		data.StorageClasses = map[string]string{claimName: r.spare()}
		r.AddVolume(fakenode.Disk{ID: r.spare(), Zone: zone})
		pv := rig.PV(r.spare(), r.Driver, r.spare(), nil, corev1.ReadWriteOnce)
		pv.Spec.StorageClassName, pv.Spec.NodeAffinity = r.spare(), rig.Affinity(zone)
		r.Create(pv)
		fakenode.Eventually(r.t, func() error {
			return errors.Join(r.Get(pv.Name, pv), rig.Is("the spare PV's phase", pv.Status.Phase, corev1.VolumeAvailable))
		})
	}
	move.Spec.From = data.Source()
	return move, zone
}

func tellCopy(r *run) func() {
	r.Run(r.DB)
	before := r.State()
	move, zone := r.newCopy()
	r.arm()
	r.Succeeds(move)
	return func() {
		r.WantEveryWrite(claimName)
		r.WantSwapped(before, 0)
		r.wantVolumes(2)
		volume := r.Volume(claimName)
		rig.OK(r.t, errors.Join(rig.Is("zone", volume.Zone, zone), rig.Is("whether it is the spare", volume.ID == r.spare(), r.story.available)))
	}
}

// tellCancelledCopy cancels while the member is down, the movers run, and the new volume has an unfinished copy.
func tellCancelledCopy(r *run) func() {
	r.Run(r.DB)
	move, _ := r.newCopy()
	before := r.State()
	r.Freeze(move, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool { return stored.Status.Step == v1alpha1.StepCopy })
	r.Delete(move)
	r.arm()
	r.AwaitGone(move.Name, move)
	return func() {
		r.WantEveryWrite(claimName)
		r.WantPutBack(before)
		if !r.story.available {
			return
		}
		pv := &corev1.PersistentVolume{}
		rig.OK(r.t, r.Get(r.spare(), pv))
		if pv.Spec.ClaimRef == nil {
			r.t.Errorf("PV %s has a part of the member's data, and any claim may bind it", pv.Name)
		}
	}
}
