//go:build api

package stories

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// setKeepFor is what the user writes into the annotation keep-for.
const setKeepFor = "72h"

var (
	deletePod  = event{"delete the pod", (*run).deletePod}
	addKeepFor = event{"annotate the set with keep-for", func(r *run) { r.annotate(v1alpha1.KeepForAnnotation, setKeepFor) }}
	addReuse   = event{"annotate the set with reuse", func(r *run) { r.annotate(v1alpha1.ReuseAnnotation, "true") }}
	retainPVs  = event{"patch the member's PVs to Retain", (*run).retainPVs}
	uninstall  = event{"delete the set, its claims and the user's own", (*run).uninstall}

	// preparations come before the first swap.
	preparations = []event{addKeepFor, addReuse, retainPVs, retainPVs}
	// disruptions can take a member's pod or claims away.
	disruptions = []event{
		{"scale down", func(r *run) { r.scale(r.ordinal) }},
		{"scale down and up", func(r *run) {
			r.scale(r.ordinal)
			r.awaitQuiet(rest, func() bool { return false })
			r.scale(r.replicas)
		}},
		{"delete the set", (*run).deleteSet},
		{"replace the set by force", func(r *run) {
			r.deleteSet()
			r.createSet()
		}},
		{"replace the set, leaving orphans", (*run).orphanSet},
		{"delete one claim", func(r *run) { r.deleteClaims(r.claims[0]) }},
		{"delete the member's claims and pod", func(r *run) {
			r.deleteClaims(r.claims...)
			r.deletePod()
		}},
	}
	others = []event{
		deletePod, addKeepFor, addReuse, retainPVs, slowCollector, collectorCatchesUp,
		{"remove keep-for from the set", func(r *run) {
			r.promises.withdrawKeepFor()
			r.patchSet(`{"metadata": {"annotations": {%q: null}}}`, v1alpha1.KeepForAnnotation)
		}},
		{"fill the quota of claims", (*run).fillQuota},
		{"bring the member back", (*run).bringBack},
	}
	// afterwards make sense once a swap has kept a volume.
	afterwards = []event{
		{"bind each kept PV to an own claim, and delete that claim", func(r *run) { r.remove(r.bindKept()...) }},
		{"bind each kept PV to an own claim", func(r *run) { r.bindKept() }},
	}
)

func (r *run) remove(objects ...client.Object) {
	for _, object := range objects {
		rig.OK(r.t, client.IgnoreNotFound(r.API.Delete(r.t.Context(), object)))
	}
}

func (r *run) deletePod() { r.remove(&corev1.Pod{ObjectMeta: r.Meta(r.member())}) }

func (r *run) deleteClaims(names ...string) {
	if r.driver.fragile {
		return
	}
	r.giveUp(names...)
	for _, name := range names {
		r.remove(&corev1.PersistentVolumeClaim{ObjectMeta: r.Meta(name)})
	}
}

func (r *run) uninstall() {
	r.deleteSet()
	r.deleteClaims(r.claims...)
	r.remove(r.ownClaims...)
	r.collect()
}

func (r *run) patchSet(format string, args ...any) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
	rig.OK(r.t, client.IgnoreNotFound(r.API.Patch(r.t.Context(), &appsv1.StatefulSet{ObjectMeta: r.Meta("db")}, patch)))
}

func (r *run) annotate(key, value string) {
	r.patchSet(`{"metadata": {"annotations": {%q: %q}}}`, key, value)
}

func (r *run) scale(replicas int32) {
	if replicas <= r.ordinal && r.retention.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		r.giveUp(r.claims...)
	}
	r.patchSet(`{"spec": {"replicas": %d}}`, replicas)
}

func (r *run) deleteSet() {
	if r.retention.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		r.giveUp(r.claims...)
	}
	r.remove(r.DB.DeepCopy())
}

// createSet applies the manifest that the story began with, so annotations that were added since are missing.
func (r *run) createSet() {
	rig.OK(r.t, client.IgnoreAlreadyExists(r.API.Create(r.t.Context(), r.DB.DeepCopy())))
}

func (r *run) orphanSet() {
	orphan := client.PropagationPolicy(metav1.DeletePropagationOrphan)
	rig.OK(r.t, client.IgnoreNotFound(r.API.Delete(r.t.Context(), r.DB.DeepCopy(), orphan)))
	r.AwaitGone("db", &appsv1.StatefulSet{})
	r.createSet()
}

// retainPVs changes only a PV that reads Delete, since a patch to the value that it has does nothing.
func (r *run) retainPVs() {
	for _, pv := range r.pvs() {
		if pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && r.promises.behindMember(pv) {
			pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
			r.update(pv)
		}
	}
}

// update tells whether pv was stored. The user gives up if somebody else came between.
func (r *run) update(pv *corev1.PersistentVolume) bool {
	err := r.API.Update(r.t.Context(), pv)
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		rig.OK(r.t, err)
	}
	return err == nil
}

// bindKept is how a user looks inside kept volumes. It returns the claims that it has made.
func (r *run) bindKept() []client.Object {
	r.liftQuota()
	var made []client.Object
	for _, pv := range r.pvs() {
		if said := readNote(pv); said.Until == nil || said.Swap != nil || pv.Status.Phase != corev1.VolumeReleased {
			continue
		}
		claim := rig.ClaimFor(pv, r.Namespace, "look-inside-"+pv.Name)
		claim.UID, claim.Spec.StorageClassName = "", &pv.Spec.StorageClassName
		pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
		if !r.update(pv) {
			continue
		}
		// Admission may still know of the quota.
		fakenode.Eventually(r.t, func() error { return client.IgnoreAlreadyExists(r.API.Create(r.t.Context(), claim)) })
		made = append(made, claim)
	}
	r.ownClaims = append(r.ownClaims, made...)
	r.awaitQuiet(rest, func() bool { return len(made) == 0 })
	return made
}

func (r *run) quota() *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: r.Meta("full"), Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: resource.MustParse("0")},
	}}
}

func (r *run) fillQuota() {
	r.quotaFull = true
	rig.OK(r.t, client.IgnoreAlreadyExists(r.API.Create(r.t.Context(), r.quota())))
}

func (r *run) liftQuota() {
	if r.quotaFull {
		r.remove(r.quota())
	}
	r.quotaFull = false
}

// bringBack takes back whatever keeps the member from running.
func (r *run) bringBack() {
	r.liftQuota()
	r.createSet()
	r.scale(r.replicas)
}
