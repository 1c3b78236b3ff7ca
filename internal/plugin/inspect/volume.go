package inspect

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// A state is a record's, or a claim's or a PV's phase, or one of these.
type state string

const (
	stateProtected   state = "Protected"
	stateSwapping    state = "Swapping"
	stateTerminating state = "Terminating"
	stateKept              = state(v1alpha1.Kept)
	stateLeftBehind        = state(v1alpha1.LeftBehind)
	stateDeleted           = state(v1alpha1.Deleted)
	stateRefused           = state(v1alpha1.Refused)
)

// A volume is one disk as its claim, its PV and its record show it, or a claim that waits for one.
type volume struct {
	Namespace     string            `json:"namespace,omitempty"`
	Set           string            `json:"set,omitempty"`
	Member        string            `json:"member,omitempty"`
	Claim         string            `json:"claim,omitempty"`
	PV            string            `json:"pv,omitempty"`
	Driver        string            `json:"driver,omitempty"`
	ID            string            `json:"volumeID,omitempty"`
	Zone          string            `json:"zone,omitempty"`
	Bytes         int64             `json:"capacityBytes,omitempty"`
	Holder        string            `json:"holder,omitempty"`
	State         state             `json:"state"`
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

	ordinal int32
	// Each of these may be nil. claim is set only while it has the volume, or waits for one.
	claim  *corev1.PersistentVolumeClaim
	pv     *corev1.PersistentVolume
	note   *retention.Note
	record *v1alpha1.VolumeRecord
	holds  []*v1alpha1.VolumeHold
}

// join makes one volume of each claim, of each PV that has none, and of each record that has neither.
func (c *cluster) join() {
	pvs, records, asked := map[string]*corev1.PersistentVolume{}, map[string]*v1alpha1.VolumeRecord{}, map[types.UID]string{}
	for _, pv := range c.pvs {
		pvs[pv.Name] = pv
	}
	for _, record := range c.records {
		if records[record.Name] = record; record.Spec.Claim != nil && record.Status.PV == nil {
			asked[record.Spec.Claim.UID] = record.Name
		}
	}
	add := func(name string, claim *corev1.PersistentVolumeClaim) {
		c.volumes = append(c.volumes, &volume{claim: claim, pv: pvs[name], record: records[name]})
		delete(pvs, name)
		delete(records, name)
	}
	for _, claim := range c.claims {
		switch name := claim.Spec.VolumeName; {
		case volumes.Bound(claim, pvs[name]), pvs[name] == nil && claim.Status.Phase != corev1.ClaimPending:
			add(name, claim)
		case pvs[asked[claim.UID]] == nil:
			add(asked[claim.UID], claim)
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
	holds := indexHolds(c.holds)
	for _, v := range c.volumes {
		v.takeRecord(c.sees(pvKind))
		v.takePV()
		v.takeClaim()
		v.takeProtection()
		v.takeMember(c)
		v.holds = holds.on(v)
		if hold := cmp.Or(v.hold(v1alpha1.MountHold), v.hold(v1alpha1.AttachHold)); hold != nil {
			v.Holder = hold.Spec.Node
		}
	}
	// A request that made nothing matters only while its claim waits. reuse leaves one each time.
	c.volumes = slices.DeleteFunc(c.volumes, func(v *volume) bool {
		return !v.isDisk() && v.claim == nil && (v.State == stateDeleted || (v.State == stateRefused && c.sees(claimKind)))
	})
	slices.SortFunc(c.volumes, func(a, b *volume) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Set, b.Set), cmp.Compare(a.ordinal, b.ordinal),
			cmp.Compare(a.Claim, b.Claim), a.made().Compare(b.made().Time), cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.PV+a.ID, b.PV+b.ID))
	})
}

func (v *volume) takeRecord(seesPVs bool) {
	if v.record == nil {
		return
	}
	spec, status := v.record.Spec, v.record.Status
	v.Driver, v.ID, v.Zone, v.Bytes = spec.Driver, status.VolumeID, status.Zone, status.CapacityBytes
	v.State, v.KeptUntil, v.Source = state(status.State), status.KeptUntil, status.Source
	if spec.Claim != nil {
		v.Namespace, v.Claim = spec.Claim.Namespace, spec.Claim.Name
	}
	if !seesPVs && status.PV != nil && v.State != stateDeleted {
		v.PV = v.record.Name
	}
}

func (v *volume) takePV() {
	if v.pv == nil {
		return
	}
	pv, identity := v.pv, volumes.Identity(v.pv)
	v.note, _ = retention.Read(pv) // one that cannot be read has its own Event
	v.PV, v.Driver, v.ID, v.Bytes = pv.Name, identity.Driver, identity.ID, pv.Spec.Capacity.Storage().Value()
	v.Zone = cmp.Or(v.Zone, placement.DescribeZones(volumes.Topology(pv), ""), pv.Labels[corev1.LabelTopologyZone], pv.Labels[corev1.LabelFailureDomainBetaZone])
	v.State, v.ReclaimPolicy, v.KeptUntil = state(pv.Status.Phase), string(pv.Spec.PersistentVolumeReclaimPolicy), nil
	if ref := pv.Spec.ClaimRef; ref != nil && ref.UID != pv.UID && (v.Claim == "" || pv.Status.Phase == corev1.VolumeBound) {
		v.Namespace, v.Claim = ref.Namespace, ref.Name
	}
	if v.note == nil {
		if pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
			v.State = stateLeftBehind
		}
		return
	}
	if v.ReclaimPolicy = string(v.note.Policy); v.claim != nil || v.note.ReplacedBy == "" { // a swap has its own time
		v.KeepFor = v.note.For
	}
	if v.Claim == "" {
		v.Namespace, v.Claim = v.note.Claim.Namespace, v.note.Claim.Name
	}
	switch {
	case v.claim != nil, lent(pv, v.note):
	case v.note.Swap != nil:
		v.State = stateSwapping
	case v.note.Kept():
		v.State, v.KeptUntil = stateKept, v.note.Until
	case v.note.LeftBehind:
		v.State = stateLeftBehind
	}
}

func (v *volume) takeClaim() {
	claim := v.claim
	if claim == nil {
		return
	}
	v.Namespace, v.Claim = claim.Namespace, claim.Name
	v.ClaimTerminating, v.PVTerminating = claim.DeletionTimestamp != nil, v.pv != nil && v.pv.DeletionTimestamp != nil
	swapping := v.note != nil && v.note.Swap != nil // a swap deletes claims on purpose
	switch {
	case v.State == stateRefused, v.State == stateLeftBehind && v.pv == nil:
	case claim.Status.Phase == corev1.ClaimBound && (v.ClaimTerminating || v.PVTerminating) && !swapping:
		v.State = stateTerminating
	case claim.Status.Phase == corev1.ClaimBound && v.KeepFor != "":
		v.State = stateProtected
	default:
		v.State = state(claim.Status.Phase)
	}
	if claim.Status.Phase == corev1.ClaimBound {
		v.PV, v.Bytes = claim.Spec.VolumeName, cmp.Or(v.Bytes, claim.Status.Capacity.Storage().Value())
	}
	if source := claim.Spec.DataSource; v.Source == nil && source != nil && source.Kind == "VolumeSnapshot" {
		v.Source = &v1alpha1.Source{VolumeSnapshot: source.Name}
	}
}

// takeMember goes by the live sets, and by the record where they do not say.
func (v *volume) takeMember(c *cluster) {
	var stored *v1alpha1.Member
	if v.record != nil && v.record.Spec.Claim != nil && v.record.Spec.Claim.Name == v.Claim {
		stored = v.record.Spec.Member
	}
	claim := cmp.Or(v.claim, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: v.Claim}})
	if slots := member.Match(claim, c.sets); len(slots) == 1 && (v.claim != nil || stored == nil) {
		stored = slots[0].Stored()
	}
	if stored != nil {
		v.Set, v.Member, v.ordinal = stored.Set, stored.Name, stored.Ordinal
	}
}

func (v *volume) identity() volumes.Volume { return volumes.Volume{Driver: v.Driver, ID: v.ID} }

func (v *volume) hold(kind v1alpha1.HoldKind) *v1alpha1.VolumeHold {
	return sift.First(v.holds, func(h *v1alpha1.VolumeHold) bool { return h.Spec.Kind == kind })
}

// isDisk is false for a claim or a request that no volume has answered.
func (v *volume) isDisk() bool { return v.ID != "" || v.PV != "" }

// unclaimed tells whether the volume has lost its claim and may still exist.
func (v *volume) unclaimed() bool {
	return slices.Contains([]state{stateKept, stateLeftBehind, state(corev1.VolumeReleased), state(corev1.VolumeFailed)}, v.State)
}

// made is when the volume is first known to have been there.
func (v *volume) made() metav1.Time {
	switch {
	case v.record != nil && len(v.record.Status.Timeline) > 0:
		return v.record.Status.Timeline[0].Time
	case v.pv != nil:
		return v.pv.CreationTimestamp
	case v.claim != nil:
		return v.claim.CreationTimestamp
	}
	return v.record.CreationTimestamp
}

// rank puts a claim's present volume after another of the same second.
func (v *volume) rank() int {
	if v.claim != nil {
		return 1
	}
	return 0
}

// title names the volume in a sentence, as exactly as can be seen.
func (v *volume) title() string {
	if v.ID != "" {
		return "volume " + v.ID
	}
	return "PV " + v.PV
}
