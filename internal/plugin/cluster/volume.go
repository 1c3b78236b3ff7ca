package cluster

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// A Volume is one disk as its claim, its PV and its record show it, or a claim that waits for one.
type Volume struct {
	Namespace     string            `json:"namespace,omitempty"`
	Set           string            `json:"set,omitempty"`
	Member        string            `json:"member,omitempty"`
	ClaimName     string            `json:"claim,omitempty"`
	PVName        string            `json:"pv,omitempty"`
	Driver        string            `json:"driver,omitempty"`
	ID            string            `json:"volumeID,omitempty"`
	Zone          string            `json:"zone,omitempty"`
	Node          string            `json:"node,omitempty"`
	Bytes         int64             `json:"capacityBytes,omitempty"`
	Holder        string            `json:"holder,omitempty"`
	State         v1alpha1.State    `json:"state"`
	ReclaimPolicy string            `json:"reclaimPolicy,omitempty"`
	KeepFor       v1alpha1.Duration `json:"keepFor,omitempty"`
	KeptUntil     *metav1.Time      `json:"keptUntil,omitempty"`
	Source        *v1alpha1.Source  `json:"source,omitempty"`

	ClaimTerminating bool                 `json:"claimTerminating,omitempty"`
	PVTerminating    bool                 `json:"pvTerminating,omitempty"`
	Pinned           bool                 `json:"pinned,omitempty"`
	HeldUp           *retention.HeldUp    `json:"heldUp,omitempty"`
	Probation        *retention.Probation `json:"probation,omitempty"`
	// KeptFrom is the claim that the volume is kept for, while another claim has bound it.
	KeptFrom *v1alpha1.Claim `json:"keptFrom,omitempty"`

	lifecycle.VolumeObjects `json:"-"`
	Holds                   []*v1alpha1.VolumeHold `json:"-"`
	// Tenures are the claims that have had the volume, oldest first.
	Tenures  []Tenure `json:"-"`
	ordinal  int32
	topology []v1alpha1.Segments
}

// JoinVolumes makes one volume of each claim, of each PV that has none, and of each record that has neither.
func (c *Cluster) JoinVolumes(now time.Time) {
	pvs, records, requested := sift.ByName(c.PVs), sift.ByName(c.Records), map[types.UID]string{}
	for _, record := range c.Records {
		if record.Spec.Claim != nil && record.Status.PV == nil {
			requested[record.Spec.Claim.UID] = record.Name
		}
	}
	holds := indexHolds(c.Holds)
	c.indexPods()
	add := func(name string, claim *corev1.PersistentVolumeClaim) {
		objects := lifecycle.VolumeObjects{Claim: claim, PV: pvs[name], Record: records[name]}
		c.Volumes = append(c.Volumes, c.describe(objects, holds, now))
		delete(pvs, name)
		delete(records, name)
	}
	for _, claim := range c.Claims {
		switch name := claim.Spec.VolumeName; {
		case volumes.Bound(claim, pvs[name]), pvs[name] == nil && claim.Status.Phase != corev1.ClaimPending:
			add(name, claim)
		case pvs[requested[claim.UID]] == nil:
			add(requested[claim.UID], claim)
		default:
			add("", claim)
		}
	}
	for name := range pvs {
		add(name, nil)
	}
	for name := range records {
		add(name, nil)
	}
	// A request that made nothing matters only while its claim waits. reuse leaves one each time.
	c.Volumes = slices.DeleteFunc(c.Volumes, func(v *Volume) bool {
		return !v.IsDisk() && v.Claim == nil && (v.State == v1alpha1.Deleted || (v.State == v1alpha1.Refused && c.Sees(Claims)))
	})
	slices.SortFunc(c.Volumes, func(a, b *Volume) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Set, b.Set), cmp.Compare(a.ordinal, b.ordinal),
			cmp.Compare(a.ClaimName, b.ClaimName), a.Made().Compare(b.Made().Time), cmp.Compare(a.rank(), b.rank()),
			cmp.Compare(a.PVName+a.ID, b.PVName+b.ID))
	})
}

// describe fills a volume in from its record, its PV and its claim. Each overrules those before it.
func (c *Cluster) describe(objects lifecycle.VolumeObjects, holds holdIndex, now time.Time) *Volume {
	v := &Volume{VolumeObjects: objects}
	if v.Record != nil {
		v.readRecord(c.Sees(PVs))
	}
	if v.PV != nil {
		v.readPV()
	}
	v.State = lifecycle.StateOf(v.VolumeObjects)
	if v.Note != nil {
		v.readNote(now)
	}
	if v.Claim != nil {
		v.readClaim()
	}
	v.findMember(c.Sets)
	v.readTenures()
	v.Holds = holds.on(v)
	if hold := cmp.Or(v.Hold(v1alpha1.MountHold), v.Hold(v1alpha1.AttachHold)); hold != nil {
		v.Holder = hold.Spec.Node
	}
	return v
}

func (v *Volume) readRecord(seesPVs bool) {
	spec, status := v.Record.Spec, v.Record.Status
	v.Driver, v.ID, v.Bytes = spec.Driver, status.VolumeID, status.CapacityBytes
	v.locate(status.Topology, status.Zone)
	v.KeptUntil, v.Source = status.KeptUntil, status.Source
	if spec.Claim != nil {
		v.Namespace, v.ClaimName = spec.Claim.Namespace, spec.Claim.Name
	}
	if !seesPVs && status.PV != nil && status.State != v1alpha1.Deleted {
		v.PVName = v.Record.Name
	}
}

func (v *Volume) readPV() {
	pv, identity := v.PV, volumes.Identity(v.PV)
	v.Note, _ = retention.Read(pv) // one that cannot be read has its own Event
	v.PVName, v.Driver, v.ID, v.Bytes = pv.Name, identity.Driver, identity.ID, pv.Spec.Capacity.Storage().Value()
	v.locate(volumes.Topology(pv), v.Zone)
	v.Zone = cmp.Or(v.Zone, pv.Labels[corev1.LabelTopologyZone], pv.Labels[corev1.LabelFailureDomainBetaZone])
	v.ReclaimPolicy, v.Pinned, v.KeptUntil = string(pv.Spec.PersistentVolumeReclaimPolicy), retention.Pinned(pv), nil
	if ref := pv.Spec.ClaimRef; ref != nil && ref.UID != pv.UID && (v.ClaimName == "" || pv.Status.Phase == corev1.VolumeBound) {
		v.Namespace, v.ClaimName = ref.Namespace, ref.Name
	}
}

// readNote reads what keeps the volume: keep-for, a probation, the gate's refusal, or the time of another claim.
func (v *Volume) readNote(now time.Time) {
	note := v.Note
	v.ReclaimPolicy = string(note.Policy)
	if v.Claim != nil || note.ReplacedBy == "" { // a swap has its own time
		v.KeepFor = note.For
	}
	if v.ClaimName == "" {
		v.Namespace, v.ClaimName = note.Claim.Namespace, note.Claim.Name
	}
	if v.State == v1alpha1.Kept {
		v.KeptUntil = note.Until
	}
	if note.Probation != nil && !note.Kept() && now.Before(note.Probation.Until.Time) {
		v.Probation = note.Probation
	}
	switch {
	case v.KeptForAnotherClaim():
		v.KeptUntil, v.KeptFrom = note.Until, &v1alpha1.Claim{Namespace: note.Claim.Namespace, Name: note.Claim.Name}
	case note.Kept():
		v.HeldUp = note.HeldUp
	case note.Promised != nil && now.Before(note.Promised.Time):
		v.KeptUntil = note.Promised
	}
}

func (v *Volume) readClaim() {
	claim := v.Claim
	v.Namespace, v.ClaimName = claim.Namespace, claim.Name
	v.ClaimTerminating, v.PVTerminating = claim.DeletionTimestamp != nil, v.PV != nil && v.PV.DeletionTimestamp != nil
	if claim.Status.Phase == corev1.ClaimBound {
		v.PVName, v.Bytes = claim.Spec.VolumeName, cmp.Or(v.Bytes, claim.Status.Capacity.Storage().Value())
	}
	if source := claim.Spec.DataSource; v.Source == nil && source != nil && source.Kind == "VolumeSnapshot" {
		v.Source = &v1alpha1.Source{VolumeSnapshot: source.Name}
	}
}

// findMember goes by the live sets, and by the record where they do not say.
func (v *Volume) findMember(sets []*appsv1.StatefulSet) {
	var stored *v1alpha1.Member
	if v.Record != nil && v.Record.Spec.Claim != nil && v.Record.Spec.Claim.Name == v.ClaimName {
		stored = v.Record.Spec.Member
	}
	claim := cmp.Or(v.Claim, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: v.ClaimName}})
	if slot := member.Owner(claim, sets); slot != nil && (v.Claim != nil || stored == nil) {
		stored = slot.Stored()
	}
	if stored != nil {
		v.Set, v.Member, v.ordinal = stored.Set, stored.Name, stored.Ordinal
	}
}

// Hold is nil if the volume has none of this kind.
func (v *Volume) Hold(kind v1alpha1.HoldKind) *v1alpha1.VolumeHold {
	return sift.First(v.Holds, func(h *v1alpha1.VolumeHold) bool { return h.Spec.Kind == kind })
}

// IsDisk is false for a claim or a request that no volume has answered.
func (v *Volume) IsDisk() bool { return v.ID != "" || v.PVName != "" }

// HasClaim tells whether a claim has the volume, or waits for one.
func (v *Volume) HasClaim() bool { return v.Claim != nil }

// Made is when the volume is first known to have been there.
func (v *Volume) Made() metav1.Time {
	switch {
	case v.Record != nil && len(v.Record.Status.Timeline) > 0:
		return v.Record.Status.Timeline[0].Time
	case v.PV != nil:
		return v.PV.CreationTimestamp
	case v.Claim != nil:
		return v.Claim.CreationTimestamp
	}
	return v.Record.CreationTimestamp
}

// rank puts a claim's present volume after another of the same second.
func (v *Volume) rank() int {
	if v.Claim != nil {
		return 1
	}
	return 0
}

// Title names the volume in a sentence, as exactly as can be seen.
func (v *Volume) Title() string {
	if v.ID != "" {
		return "volume " + v.ID
	}
	return "PV " + v.PVName
}

// LocalVolumes are those that are, or were, in the namespace that was read.
func (c *Cluster) LocalVolumes() []*Volume {
	return sift.Only(c.Volumes, func(v *Volume) bool { return c.Namespace == "" || v.Namespace == c.Namespace })
}
