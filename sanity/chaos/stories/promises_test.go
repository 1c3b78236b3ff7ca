//go:build api

package stories

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// kind is a way in which the product says that it keeps a volume.
type kind string

const (
	// kept lasts for its time, or until the volume is back behind its member's claim.
	kept kind = "it is kept"
	// inPlace is said by each swap of the volume that it leaves the member. It lasts until the user gives the claim up.
	inPlace     kind = "a swap leaves it to the member"
	onProbation kind = "it is on probation"
	// protected and retained pass to the volume that a swap puts in this one's place.
	protected kind = "keep-for protects it"
	retained  kind = "its reclaim policy is Retain"
)

// lag is more than a change to a PV takes to be heard.
const lag = time.Minute

// forGood is later than any story's end.
var forGood = time.Now().AddDate(1, 0, 0)

type subject struct {
	pv   string
	kind kind
}

type promise struct {
	until time.Time
	// swap and claim are set for inPlace.
	swap, claim string
}

// note is what a PV's annotation says. It is decoded here, so that the product's reading of it plays no part.
type note struct {
	Until      *time.Time
	For        v1alpha1.Duration
	Swap       *struct{ Name string }
	LeftBehind bool
	Probation  *struct {
		Until   time.Time
		KeepFor v1alpha1.Duration
	}
}

func readNote(pv *corev1.PersistentVolume) note {
	var said note
	_ = json.Unmarshal([]byte(pv.Annotations[v1alpha1.KeepAnnotation]), &said) // a PV without a note says nothing
	return said
}

// storage is a driver's backend.
type storage interface {
	Volumes() map[string]fakenode.Disk
	Snapshots() map[string]fakenode.Disk
}

// promises is what the product has said of one member's data, in PVs and in swaps, less what the user has
// released it from.
type promises struct {
	storage storage
	claims  []string

	mu   sync.Mutex
	made map[subject]promise
	// volumes has each PV's volume ID, and contents what each volume held when it was last read.
	volumes  map[string]string
	contents map[string][]fakenode.Write
	// snapshots has the ID of the user's snapshot of each claim. Only the user may do away with one.
	snapshots map[string]string
	// givenUp has the claims that the user has asked Kubernetes to delete, be it through the set.
	givenUp   map[string]bool
	withdrawn bool
	// folders has each PV's folder. forfeited has the folders that the user has had the driver delete.
	folders   map[string]string
	forfeited map[string]bool
	started   map[types.UID]bool
	broken    []string
}

func newPromises(storage storage, claims []string) *promises {
	return &promises{
		storage: storage, claims: claims, made: map[subject]promise{},
		volumes: map[string]string{}, contents: map[string][]fakenode.Write{}, snapshots: map[string]string{},
		folders: map[string]string{}, forfeited: map[string]bool{},
		givenUp: map[string]bool{}, started: map[types.UID]bool{},
	}
}

func (p *promises) behindMember(pv *corev1.PersistentVolume) bool {
	return pv.Status.Phase == corev1.VolumeBound && pv.Spec.ClaimRef != nil && slices.Contains(p.claims, pv.Spec.ClaimRef.Name)
}

// hearPV takes each version of a PV, in order.
func (p *promises) hearPV(pv *corev1.PersistentVolume) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.volumes[pv.Name], p.folders[pv.Name] = pv.Spec.CSI.VolumeHandle, folderOf(pv)
	said := readNote(pv)
	if !p.behindMember(pv) {
		earlier := p.made[subject{pv.Name, kept}]
		if said.Until != nil && said.Swap == nil && said.Until.After(earlier.until) {
			p.made[subject{pv.Name, kept}] = promise{until: *said.Until}
		}
		return
	}
	delete(p.made, subject{pv.Name, kept})
	if said.Swap != nil {
		return // the swap speaks for it
	}
	// Both times run from the loss of the claim, which came after this version of the PV.
	heard := time.Now().Add(-lag)
	if said.For != "" && !p.withdrawn {
		p.made[subject{pv.Name, protected}] = promise{until: heard.Add(said.For.Value())}
	}
	if said.Probation != nil {
		ends := []time.Time{said.Probation.Until, heard.Add(said.Probation.KeepFor.Value())}
		p.made[subject{pv.Name, onProbation}] = promise{until: slices.MinFunc(ends, time.Time.Compare)}
	}
	if pv.Annotations[v1alpha1.KeepAnnotation] == "" && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		p.made[subject{pv.Name, retained}] = promise{until: forGood}
	}
}

// hearSwap takes each status of a swap as it is stored.
func (p *promises) hearSwap(swap *v1alpha1.VolumeSwap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.started[swap.UID] {
		return
	}
	p.started[swap.UID] = swap.Status.Step == v1alpha1.StepStart
	for _, claim := range swap.Status.Claims {
		old := subject{claim.OldVolume.Name, inPlace}
		switch {
		case p.started[swap.UID]:
			p.switched(swap, claim)
		case !p.givenUp[claim.Name]:
			p.made[old] = promise{until: forGood, swap: swap.Name, claim: claim.Name}
		case p.made[old].swap != swap.Name:
			delete(p.made, old)
		}
	}
}

// switched passes what was said of a claim's old volume to its new one, and keeps the old one for the swap's time.
func (p *promises) switched(swap *v1alpha1.VolumeSwap, claim v1alpha1.SwapClaim) {
	from, to := claim.OldVolume.Name, claim.NewVolume.Name
	for _, passed := range []kind{inPlace, protected, retained} {
		said, has := p.made[subject{from, passed}]
		if has && (passed != inPlace || !p.givenUp[claim.Name]) {
			p.made[subject{to, passed}] = said
		}
	}
	for _, ended := range []kind{inPlace, protected, onProbation} {
		delete(p.made, subject{from, ended})
	}
	p.made[subject{from, kept}] = promise{until: keptUntil(swap)}

	volumes := p.storage.Volumes()
	copied, known := volumes[p.volumes[to]]
	if !swap.Spec.From.Data().Current || !known {
		return
	}
	if copied.Unfinished {
		p.broken = append(p.broken, fmt.Sprintf("%s gave the member PV %s, which is an unfinished copy", swap.Name, to))
	}
	if err := stage.StartsWith(copied, volumes[p.volumes[from]].Writes); err != nil {
		p.broken = append(p.broken, fmt.Sprintf("%s said that PV %s is a copy of PV %s, but %v", swap.Name, to, from, err))
	}
}

// keptUntil is the earliest time at which a volume that swap has kept may expire.
func keptUntil(swap *v1alpha1.VolumeSwap) time.Time {
	return swap.CreationTimestamp.Add(swap.Spec.KeepFor.Value())
}

// giveUp is for a user who asks for claims to be deleted. holding is the swap that has stopped the member, if any.
// The volumes behind the claims are then still owed for that swap's time.
func (p *promises) giveUp(holding *v1alpha1.VolumeSwap, claims ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, claim := range claims {
		p.givenUp[claim] = true
		delete(p.snapshots, claim)
	}
	for about, said := range p.made {
		switch {
		case about.kind != inPlace || !slices.Contains(claims, said.claim):
		case holding != nil && holding.Name == said.swap:
			said.until = keptUntil(holding)
			p.made[about] = said
		default:
			delete(p.made, about)
		}
	}
}

func folderOf(pv *corev1.PersistentVolume) string {
	if pv.Spec.CSI == nil {
		return ""
	}
	return pv.Spec.CSI.VolumeAttributes["subdir"]
}

func (p *promises) forfeit(folder string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forfeited[folder] = true
}

// withdrawKeepFor is for a user who removes that annotation. Notes lag behind it, so none is believed from then on.
func (p *promises) withdrawKeepFor() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.withdrawn = true
	for about := range p.made {
		if about.kind == protected {
			delete(p.made, about)
		}
	}
}

func (p *promises) noteSnapshot(claim, id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.snapshots[claim] = id
}

// check reads all that is promised now. It returns the number of promises, and those that are broken.
func (p *promises) check() (checked int, broken []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	volumes, snapshots := p.storage.Volumes(), p.storage.Snapshots()
	broken = slices.Clone(p.broken)
	for about, said := range p.made {
		id, known := p.volumes[about.pv]
		if !known || p.forfeited[p.folders[about.pv]] || time.Now().After(said.until) {
			continue
		}
		checked++
		volume, exists := volumes[id]
		if !exists {
			broken = append(broken, fmt.Sprintf("the volume of PV %s is destroyed, though %s", about.pv, about.kind))
		} else if err := stage.StartsWith(volume, p.contents[id]); err != nil {
			broken = append(broken, fmt.Sprintf("PV %s is overwritten, though %s: %v", about.pv, about.kind, err))
		}
	}
	for claim, id := range p.snapshots {
		checked++
		if snapshots[id].ID == "" {
			broken = append(broken, fmt.Sprintf("the user's snapshot of claim %s is destroyed", claim))
		}
	}
	for id, volume := range volumes {
		p.contents[id] = volume.Writes
	}
	slices.Sort(broken)
	return checked, broken
}
