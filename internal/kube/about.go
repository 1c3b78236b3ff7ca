package kube

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// LastSeen is when an Event last happened, whichever of the two Event APIs wrote it.
func LastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
}

// AboutClaim is where Events about a claim go. It is nil for a nil claim.
func AboutClaim(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	if claim == nil {
		return nil
	}
	return v1alpha1.ClaimFor(claim).Reference()
}

// AboutPV is where Events about a PersistentVolume go. It is nil for a nil pv.
func AboutPV(pv *corev1.PersistentVolume) *corev1.ObjectReference {
	if pv == nil {
		return nil
	}
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolume", Name: pv.Name, UID: pv.UID}
}
