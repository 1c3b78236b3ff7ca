package inspect

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// lost is for a claim whose PV has gone. Any claim could bind a PV that is made without a claimRef, so it prints a whole one or none.
func (s subject) lost(v *volume) *finding {
	name := v.Claim.Spec.VolumeName
	f := found(claimLost, "Claim %s has lost its PV %s.", v.ClaimName, name)
	const byHand = "A PV that you make by hand needs the name %s, the disk's zone, and a claimRef with the namespace %s, the name %s and the uid %s. " +
		"Without the claimRef, any other claim can bind it."
	switch {
	case sift.Named(s.PVs, name) != nil:
		f.saw("PV %s exists, and no longer points at this claim.", name)
		return f
	case v.Record == nil || v.ID == "" || !s.Sees(cluster.PVs):
		f.saw("No record of its disk can be seen. "+byHand, name, v.Namespace, v.ClaimName, v.Claim.UID)
	default:
		f.saw("Its disk was %s of driver %s.", v.Title(), v.Driver)
		pv, err := volumes.Rebuild(v.Claim, v.Record, sift.Named(s.Classes, ptr.Deref(volumes.ClassName(v.Claim), "")), s.PVs)
		if err != nil {
			f.saw("Its PV cannot be printed, since %v. "+byHand, err, name, v.Namespace, v.ClaimName, v.Claim.UID)
		} else if twin := retention.BoundTwin(pv, "", s.PVs); twin != nil {
			f.saw("That disk is in use under PV %s now, so a second PV would give it two writers.", twin.Name)
			return f
		} else {
			f.offer(repair, "Create the PV again, for this claim alone. It gets the reclaim policy Retain, and so do volumes that a swap puts in its place.", s.create(pv))
		}
	}
	if taken := s.snapshotsOf(cluster.Target{Kind: cluster.ClaimTarget, Volumes: []*volume{v}}); len(taken) > 0 && v.Member != "" {
		names := sift.Map(taken, func(i snapshotItem) string { return cmp.Or(i.Snapshot, i.VolumeSnapshot) })
		f.saw("Once the claim has a PV again, restore works, even if the disk has gone. The claim has these snapshots: %s.", text.List(names))
	}
	return f
}
