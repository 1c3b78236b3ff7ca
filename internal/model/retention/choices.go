package retention

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Loss is what to do with a protected volume that has no claim, and is not kept yet.
type Loss int

const (
	// Wait is for a PV whose phase does not agree with its claimRef yet.
	Wait Loss = iota
	// StartKeeping starts the wait for expiry.
	StartKeeping
	// Unprotect gives the PV its own reclaim policy back, if the gate allows that.
	Unprotect
	// DropNote takes off a note that has nothing left to say.
	DropNote
)

// Released tells whether pv points at one particular claim, and so cannot be bound as it is.
func Released(pv *corev1.PersistentVolume) bool {
	return pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID != ""
}

// AfterLoss chooses for a PV whose claim does not exist.
func (n *Note) AfterLoss(pv *corev1.PersistentVolume) Loss {
	switch released := Released(pv); {
	case released && pv.Status.Phase != corev1.VolumeReleased, !released && pv.Status.Phase != corev1.VolumeAvailable:
		return Wait
	case n.For != "" || n.Probation != nil || n.Promised != nil || Pinned(pv):
	case !released:
		return Unprotect
	case n.Policy == corev1.PersistentVolumeReclaimRetain:
		return DropNote
	}
	return StartKeeping
}

// KeepLost starts the wait for expiry of a volume that has lost its claim outside a swap.
func (n *Note) KeepLost(pv *corev1.PersistentVolume, controllerNamespace string, now time.Time) {
	probation := n.Probation
	n.StartClock(now, n.Period())
	if probation != nil && now.Before(probation.Until.Time) {
		n.Probation = probation // reuse may give the volume back before the probation has ended
	}
	if Released(pv) {
		n.Withdraw(pv, controllerNamespace)
	} else {
		n.Write(pv) // an admin is giving it away by hand
	}
}

// GivenAway tells whether an admin has freed or reserved a kept volume by hand, so that it must not return to its tombstone.
// If an offer's claim binds another volume, Kubernetes clears the UID too. That is no gift: any later claim of that
// name would get the volume, whatever its namespace's UID.
func (n *Note) GivenAway(pv *corev1.PersistentVolume) bool {
	ref := pv.Spec.ClaimRef
	return ref == nil || (ref.UID == "" && (!n.Offered || ref.Namespace != n.Claim.Namespace || ref.Name != n.Claim.Name))
}

// Wish is what keep-for asks for one claim. The narrowest annotation wins.
type Wish struct {
	KeepFor v1alpha1.Duration
	From    string
	// There has, by kind, the UID of each object that exists and is not being deleted. Only such an object can take its keep-for back.
	There        map[string]types.UID
	NamespaceUID types.UID
	// Member is true if the claim is a StatefulSet's.
	Member bool
}

// LentTo tells whether claim is only borrowing a volume that is kept for another, as when somebody looks inside it.
func (n *Note) LentTo(claim v1alpha1.Claim, w Wish) bool {
	neverExpires := n.LeftBehind && n.Policy != corev1.PersistentVolumeReclaimRetain
	return (n.Kept() || neverExpires) && !w.Member && !n.KeptFor(claim, w.NamespaceUID)
}

// Contradicts tells whether w would change a keep-for that the note has.
func (n *Note) Contradicts(w Wish) bool {
	return n.For != "" && (w.KeepFor != n.For || w.From != n.From || (n.FromUID != "" && n.FromUID != w.There[w.From]))
}

// Follow brings the note's keep-for up to date. Only the object that asked for it can shorten it, and not while the claim is leaving.
// It tells whether that object was replaced by one without the annotation, as an operator does. That is nobody's decision.
func (n *Note) Follow(w Wish, claimLeaving bool) (replaced bool) {
	asker := w.There[n.From]
	replaced = n.For != "" && asker != "" && n.FromUID != "" && asker != n.FromUID && w.From != n.From
	if !n.Contradicts(w) || (asker != "" && !replaced && !claimLeaving) {
		n.For, n.From, n.FromUID = w.KeepFor, w.From, w.There[w.From]
	} else if w.KeepFor.Value() > n.For.Value() {
		n.For = w.KeepFor // longer is always safe
	}
	return replaced
}
