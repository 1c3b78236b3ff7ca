package swap

// This file has PutBack's choices for one claim. They do no I/O.

// target is the volume that PutBack puts behind a claim.
type target int

const (
	oldVolume target = iota
	newVolume
	// asItStands leaves the claim alone.
	asItStands
)

// targetOf gives a claim whose old PV has been deleted the new volume, since there is nothing else. But a deleted
// PV lasts as long as its claim, so a claim that still has that PV is left alone. So is one whose new volume is not complete.
func targetOf(oldDeleted, stillOnOld, newComplete bool) target {
	switch {
	case !oldDeleted:
		return oldVolume
	case stillOnOld || !newComplete:
		return asItStands
	}
	return newVolume
}

// newVolumeFacts is what decides the fate of a swap's new volume.
type newVolumeFacts struct {
	// given is true if the volume existed before the swap.
	given bool
	// exposed is true if a pod may have written to it.
	exposed bool
	// oldLost is true if somebody has deleted an old PV of the swap.
	oldLost bool
	// keptBefore is true if an earlier try of PutBack found a reason to keep the new volumes.
	keptBefore       bool
	namespaceLeaving bool
}

// mustKeep tells whether the volume may hold the only copy of some data.
func (f newVolumeFacts) mustKeep() bool {
	return f.exposed || f.oldLost || f.keptBefore || f.namespaceLeaving
}

// fate is what becomes of a new volume.
type fate int

const (
	deleted fate = iota
	// staysBound leaves the volume behind its claim, on probation.
	staysBound
	keptAside
	// givenBack leaves the volume as the swap found it.
	givenBack
)

// fate takes whether a claim is bound to the volume.
func (f newVolumeFacts) fate(bound bool) fate {
	switch {
	case !f.given && !f.mustKeep():
		return deleted
	case bound && !f.namespaceLeaving:
		return staysBound
	case !f.given || f.exposed:
		return keptAside
	}
	return givenBack
}
