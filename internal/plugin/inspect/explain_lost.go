package inspect

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// lost is for a claim whose PV has gone. Any claim could bind a PV that is made without a claimRef, so it prints a whole one or none.
func (s subject) lost(v *volume) *finding {
	if pvc.BarredBy(v.Claim) != "" {
		return s.barred(v)
	}
	name := v.Claim.Spec.VolumeName
	f := found(claimLost, "Claim %s has lost its PV %s.", v.ClaimName, name)
	const byHand = "A PV that you make by hand needs the name %s, the disk's zone, and a claimRef with the namespace %s, the name %s and the uid %s. " +
		"Without the claimRef, any other claim can bind it."
	switch {
	case sift.Named(s.PVs, name) != nil:
		f.saw("PV %s exists, and no longer points at this claim.", name)
	case v.Record == nil || v.ID == "" || !s.Sees(cluster.PVs):
		f.saw("No record of its disk can be seen. "+byHand, name, v.Namespace, v.ClaimName, v.Claim.UID)
	default:
		f.saw("Its disk was %s of driver %s.", v.Title(), v.Driver)
		pv, err := volumes.Rebuild(v.Claim, v.Record, sift.Named(s.Classes, ptr.Deref(volumes.ClassName(v.Claim), "")), s.PVs)
		if err != nil {
			f.saw("Its PV cannot be printed, since %v. "+byHand, err, name, v.Namespace, v.ClaimName, v.Claim.UID)
		} else if twin := retention.BoundTwin(pv, "", s.PVs); twin != nil {
			f.saw("That disk is in use under PV %s now, so a second PV would give it two writers.", twin.Name)
		} else {
			f.offer(repair, "Create the PV again, for this claim alone. It gets the reclaim policy Retain, and so do volumes that a swap puts in its place.", s.create(pv))
		}
	}
	s.offerRestore(f, v)
	return f
}

// offerRestore gives a claim with no volume its member's newest snapshot.
func (s subject) offerRestore(f *finding, v *volume) {
	taken := s.snapshotsOf(cluster.Target{Kind: cluster.ClaimTarget, Volumes: []*volume{v}})
	m, err := s.Workloads().Of(v.Claim)
	if len(taken) == 0 || err != nil {
		return
	}
	names := sift.Map(taken, func(i snapshotItem) string { return cmp.Or(i.Snapshot, i.VolumeSnapshot) })
	f.saw("The claim has these snapshots: %s.", text.List(names))
	latest := string(policy.Latest)
	s.offerSwap(f, option, "If the disk has gone, restore the newest snapshot, WITHOUT what was written after it.",
		suggestion{[]member.Member{m}, v1alpha1.SwapSource{Snapshot: latest}, []string{"restore", m.Name(), "--from", latest}})
}

// barred is for a claim that a swap keeps from getting an empty volume. Kubernetes shows it as Lost.
func (s subject) barred(v *volume) *finding {
	if sw := sift.First(s.Swaps, func(sw *v1alpha1.VolumeSwap) bool { return sw.UID == pvc.BarredBy(v.Claim) && sw.Running() }); sw != nil {
		f := found(swapRunning, "swap/%s is making the first volume of claim %s.", sw.Name, v.ClaimName)
		f.saw("The claim shows as Lost until then, so that no pod starts on an empty volume. %s", sw.Outcome().Message)
		return f
	}
	f := found(claimLost, "Claim %s has no volume, since the restore or clone that was to give it one has ended without success.", v.ClaimName)
	f.saw("Its pod waits, and does not start on an empty volume. Run restore for it, with any source.")
	s.offerRestore(f, v)
	f.offer(option, "Let the claim get a new volume, on which its pod starts EMPTY.", s.kubectl(pvc.UnbarArgs(v.ClaimName)...))
	return f
}
