// Package retention reads and writes what csi-ordinal notes on a PV whose reclaim policy it has changed. It does no I/O.
package retention

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// format is the version of [Note] that this program writes, and the newest that it reads.
const format = 1

// Fallback is how long a volume is kept where nothing readable says.
const Fallback v1alpha1.Duration = "168h"

// Note is the value of [v1alpha1.KeepAnnotation]. While a PV has one, its reclaim policy is Retain.
type Note struct {
	Format int `json:"format"`
	// Policy is the PV's original reclaim policy.
	Policy corev1.PersistentVolumeReclaimPolicy `json:"policy"`
	// Claim is the claim that the volume has, or last had.
	Claim v1alpha1.Claim `json:"claim,omitzero"`
	// NamespaceUID is that of Claim's namespace. A later one of the same name is somebody else's.
	NamespaceUID types.UID `json:"namespaceUID,omitempty"`

	// For is set while keep-for protects the volume, and From is the kind of object that asked for it.
	For  v1alpha1.Duration `json:"for,omitempty"`
	From string            `json:"from,omitempty"`
	// FromUID is that object's. Another object of its name cannot end the protection by saying nothing.
	FromUID types.UID `json:"fromUID,omitempty"`
	// Reuse is set if a claim that comes from no claim template is to get the volume back. It outlasts the workload that asked.
	Reuse bool `json:"reuse,omitempty"`

	// Since and Until are set once the volume is kept.
	Since *metav1.MicroTime `json:"since,omitempty"`
	Until *metav1.Time      `json:"until,omitempty"`
	// ReplacedBy names the swap that took the volume from its claim. reuse passes such a volume over.
	ReplacedBy string `json:"replacedBy,omitempty"`
	// Offered is set while reuse has pointed the kept volume at a claim that has not bound it yet.
	Offered bool `json:"offered,omitempty"`
	// Wanted is set while something waits for the volume, and its time is up or short.
	Wanted bool `json:"wanted,omitempty"`
	// LeftBehind is set once the time is up for a volume whose original policy is not Delete.
	LeftBehind bool `json:"leftBehind,omitempty"`
	// AwaitsReady names the member that has not been Ready since a swap took this volume from it.
	AwaitsReady string `json:"awaitsReady,omitempty"`
	// HeldUp is set while the volume's time is up, and says why it is not deleted.
	HeldUp *HeldUp `json:"heldUp,omitempty"`

	// Probation is set on a bound volume that is kept should it lose its claim soon.
	Probation *Probation `json:"probation,omitempty"`
	// Promised is the end of the time for which the volume was kept when another member took it over.
	Promised *metav1.Time `json:"promised,omitempty"`

	// Swap is set while a swap works on the PV, and nothing else may.
	Swap *SwapRef `json:"swap,omitempty"`
}

// HeldUp is why a volume is not deleted.
type HeldUp struct {
	// Reason is one CamelCase word.
	Reason string `json:"reason"`
	// Message gives the cause, and what ends the wait.
	Message string `json:"message"`
}

// Probation keeps a volume for KeepFor if it loses its claim before Until.
type Probation struct {
	Until   metav1.Time       `json:"until"`
	KeepFor v1alpha1.Duration `json:"keepFor"`
	// Swap is the UID of the swap that began the probation.
	Swap types.UID `json:"swap,omitempty"`
}

// Pinned tells whether an admin has asked to keep pv's volume for good. A mistyped value counts as yes.
func Pinned(pv *corev1.PersistentVolume) bool {
	value, has := pv.Annotations[v1alpha1.PinAnnotation]
	return has && value != "false"
}

// What can ask for a volume's protection.
const (
	FromSet       = "StatefulSet"
	FromClaim     = "PersistentVolumeClaim"
	FromNamespace = "Namespace"
	FromClass     = "StorageClass"
	FromSwap      = "VolumeSwap"
)

// SwapRef names a VolumeSwap.
type SwapRef struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// Read returns nil if pv has no note. A PV whose note cannot be read must be left alone.
func Read(pv *corev1.PersistentVolume) (*Note, error) {
	text, has := pv.Annotations[v1alpha1.KeepAnnotation]
	if !has {
		return nil, nil
	}
	note := &Note{}
	if err := json.Unmarshal([]byte(text), note); err != nil || note.Format < 1 || (note.Format == format && !note.sound()) {
		return nil, fmt.Errorf("annotation %s on PV %q is damaged; mend it, or remove it and leave the PV at Retain, "+
			"after which reuse passes the volume over", v1alpha1.KeepAnnotation, pv.Name)
	}
	if note.Format > format {
		return nil, fmt.Errorf("annotation %s on PV %q has format %d; run the newer csi-ordinal that wrote it", v1alpha1.KeepAnnotation, pv.Name, note.Format)
	}
	return note, nil
}

// sound is false for what this program never writes. A time that was misread as zero would delete the volume at once.
func (n *Note) sound() bool {
	plausible := func(t time.Time) bool { return t.Unix() > 0 && t.Year() < 9999 }
	policies := []corev1.PersistentVolumeReclaimPolicy{
		corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain, corev1.PersistentVolumeReclaimRecycle,
	}
	return slices.Contains(policies, n.Policy) && (n.For == "" || n.For.Value() > 0) &&
		(n.Since == nil || plausible(n.Since.Time)) && (n.Until == nil || plausible(n.Until.Time)) &&
		(n.Promised == nil || plausible(n.Promised.Time)) &&
		(n.Probation == nil || (plausible(n.Probation.Until.Time) && n.Probation.KeepFor.Value() > 0))
}

// Begin is [Read], but gives a PV with no note one that has its present policy.
func Begin(pv *corev1.PersistentVolume) (*Note, error) {
	note, err := Read(pv)
	if note == nil && err == nil {
		note = &Note{Policy: pv.Spec.PersistentVolumeReclaimPolicy}
	}
	return note, err
}

// Write puts the note on pv together with the policy Retain, so that one update does both.
func (n *Note) Write(pv *corev1.PersistentVolume) {
	n.Format = format
	text, _ := json.Marshal(n) // every field can be encoded
	metav1.SetMetaDataAnnotation(&pv.ObjectMeta, v1alpha1.KeepAnnotation, string(text))
	pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
}

// Kept tells whether the volume has lost its claim and waits for its expiry. A nil note says no.
func (n *Note) Kept() bool { return n != nil && n.Until != nil && !n.LeftBehind }

// Reusable tells whether a recreated claim should get the volume back, now or once it is kept.
func (n *Note) Reusable() bool {
	return n != nil && n.For != "" && n.ReplacedBy == "" && !n.LeftBehind
}

// Keep starts the wait for expiry. It points pv at a tombstone in the controller's namespace, so that nothing binds it by name.
func (n *Note) Keep(pv *corev1.PersistentVolume, controllerNamespace string, now time.Time, keepFor time.Duration) {
	n.StartClock(now, keepFor)
	n.Withdraw(pv, controllerNamespace)
}

// StartClock keeps the volume for keepFor from now, or for longer if keep-for or an earlier promise says so.
func (n *Note) StartClock(now time.Time, keepFor time.Duration) {
	until := metav1.NewTime(now.Add(max(keepFor, n.For.Value())))
	for _, promised := range []*metav1.Time{n.Promised, n.Until} {
		if until.Before(promised) {
			until = *promised
		}
	}
	n.Since, n.Until = new(metav1.NewMicroTime(now)), &until
	n.LeftBehind, n.Wanted, n.Swap, n.Probation, n.Promised, n.HeldUp = false, false, nil, nil, nil, nil
}

// Period is how long the volume is kept, unless a swap says.
func (n *Note) Period() time.Duration {
	if n.Probation != nil && n.Until == nil {
		return max(n.For.Value(), n.Probation.KeepFor.Value())
	}
	return cmp.Or(n.For, Fallback).Value()
}

// Margin is the least time that a volume has left when its member stops waiting for it.
func (n *Note) Margin() time.Duration { return n.Period() / 2 }

// Renew gives a kept pv at least keepFor more. Since stays, because reuse takes the volume that lost its claim last.
func (n *Note) Renew(pv *corev1.PersistentVolume, now time.Time, keepFor time.Duration) {
	if until := metav1.NewTime(now.Add(keepFor)); n.Until.Before(&until) {
		n.Until = &until
	}
	n.Wanted, n.HeldUp = false, nil
	n.Write(pv)
}

// Offer points a kept pv at the claim that is to get it back.
func (n *Note) Offer(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) {
	n.Offered = true
	n.Write(pv)
	Point(pv, v1alpha1.ClaimFor(claim))
}

// Withdraw points a kept pv at its tombstone, and leaves its expiry as it is.
func (n *Note) Withdraw(pv *corev1.PersistentVolume, controllerNamespace string) {
	n.Offered = false
	n.Write(pv)
	Point(pv, Tombstone(pv, controllerNamespace))
}

// KeptFor tells whether the volume was last claim's, or an earlier claim's of the same name in the same namespace.
func (n *Note) KeptFor(claim v1alpha1.Claim, namespace types.UID) bool {
	return n.Claim.Name == claim.Name && (n.NamespaceUID == namespace || n.Offered)
}

// Bind notes the claim that the volume has now, and ends the wait for expiry.
// A volume that was kept for another member keeps its time as a promise.
func (n *Note) Bind(claim v1alpha1.Claim, namespace types.UID) {
	if n.Kept() && !n.KeptFor(claim, namespace) {
		n.Promised = n.Until
	}
	n.Reuse = n.Reuse && n.Claim.Name == claim.Name
	n.Claim, n.NamespaceUID = claim, namespace
	n.Since, n.Until, n.HeldUp = nil, nil, nil
	n.ReplacedBy, n.AwaitsReady = "", ""
	n.Offered, n.Wanted, n.LeftBehind = false, false, false
}

// EndProbation forgets a probation and a promise that have passed, and returns the time until the next one does, or zero.
// Without keep-for a probation stays in the note, since it also says how long to keep a volume whose claim is just going.
func (n *Note) EndProbation(now time.Time) time.Duration {
	if n.Probation != nil && now.Before(n.Probation.Until.Time) {
		return n.Probation.Until.Sub(now)
	}
	if n.For != "" {
		n.Probation = nil
	}
	if n.Promised != nil && now.Before(n.Promised.Time) {
		return n.Promised.Sub(now)
	}
	n.Promised = nil
	return 0
}

// Inherit gives a volume what protected the one that it replaces: the stricter reclaim policy, and keep-for.
// old is the note on oldPV.
func (n *Note) Inherit(oldPV *corev1.PersistentVolume, old *Note) {
	if old.Policy == corev1.PersistentVolumeReclaimRetain || Pinned(oldPV) {
		n.Policy = corev1.PersistentVolumeReclaimRetain
	}
	n.For, n.From, n.FromUID, n.Reuse = old.For, old.From, old.FromUID, old.Reuse
}

// Tombstone is a claim that can never exist, since it has the PV's own UID.
func Tombstone(pv *corev1.PersistentVolume, controllerNamespace string) v1alpha1.Claim {
	return v1alpha1.Claim{Namespace: controllerNamespace, Name: "kept", UID: pv.UID}
}

// LastClaim is the claim that a Released PV had. note may be nil.
func LastClaim(pv *corev1.PersistentVolume, note *Note) v1alpha1.Claim {
	switch {
	case note != nil && note.Claim.Name != "":
		return note.Claim
	case pv.Spec.ClaimRef == nil:
		return v1alpha1.Claim{}
	}
	return ClaimOf(pv.Spec.ClaimRef)
}

// Point sets pv's claimRef. With no UID that reserves the PV for the claim's name.
func Point(pv *corev1.PersistentVolume, claim v1alpha1.Claim) {
	if ref := pv.Spec.ClaimRef; ref != nil && ClaimOf(ref) == claim {
		return
	}
	pv.Spec.ClaimRef = claim.Reference()
	// With this annotation, Kubernetes may clear the whole claimRef, which offers the volume to anyone.
	// Spelt out, because the package with this constant would link every API group into the proxy.
	delete(pv.Annotations, "pv.kubernetes.io/bound-by-controller")
}

// ClaimOf is a claimRef without the parts that do not identify a claim.
func ClaimOf(ref *corev1.ObjectReference) v1alpha1.Claim {
	return v1alpha1.Claim{Namespace: ref.Namespace, Name: ref.Name, UID: ref.UID}
}
