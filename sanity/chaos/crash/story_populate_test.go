//go:build api

package crash

import (
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

var populatorStories = []story{
	{name: "populate", tell: tellPopulate},
	{name: "populate-abandoned", tell: tellAbandoned, retain: true},
	{name: "populate-idle", tell: tellIdle},
	{name: "populate-reuse", tell: tellPopulatedReuse},
}

// tellPopulate recreates a set of two claims from its latest snapshot, in another zone.
// A newer snapshot appears once one claim is decided, so a second decision would show in the contents.
func tellPopulate(r *run) func() {
	r.DB.Spec = r.Set("db", 1, "data", "log").Spec
	again := fakenode.Populated(r.DB.DeepCopy())
	r.Run(r.DB)
	safe, zone := r.Snapshot(0), map[string]string{"a": "b", "b": "c", "c": "a"}[r.Volume(claimName).Zone]
	r.Create(r.plainClaim("other"))
	r.Bound("other")
	r.Delete(r.DB)
	r.AwaitGone(memberName, &corev1.Pod{})
	for _, name := range r.ClaimsOf(0) {
		_, pv := r.Bound(name)
		r.deleteClaim(name)
		r.AwaitGone(pv.Name, pv)
	}
	r.expired = true

	r.arm()
	finish := r.Hold(fakenode.Creating)
	again.Annotations = map[string]string{v1alpha1.InitialSnapshotAnnotation: "latest", v1alpha1.ZonesAnnotation: zone}
	r.Create(again)
	r.DB = again
	r.await("a decision", func(record v1alpha1.VolumeRecord) bool { return record.Spec.Decision != nil })
	for _, template := range []string{"data", "log"} {
		r.TakeSnapshot("newer-"+template, "other", map[string]string{
			v1alpha1.SnapshotLabel: "newer", v1alpha1.SetLabel: "db", v1alpha1.TemplateLabel: template, v1alpha1.OrdinalLabel: "0",
		})
	}
	r.deleteClaim("other")
	finish()
	r.AwaitReady(memberName)
	return func() {
		for _, name := range r.ClaimsOf(0) {
			r.WantContents(name, safe[name])
			_, pv := r.Bound(name)
			record := &v1alpha1.VolumeRecord{}
			rig.OK(r.t, errors.Join(r.Get(pv.Name, record),
				rig.Is("the zone of "+name, r.Volume(name).Zone, zone), rig.Is("what its record says that it restored", record.Restored(), "latest")))
		}
		r.wantNoRequest()
	}
}

// tellAbandoned deletes a claim whose volume has been made, on a class that would keep that volume.
func tellAbandoned(r *run) func() {
	r.arm()
	r.DB.Spec.Replicas = new(int32(0))
	r.Create(fakenode.Populated(r.DB))
	finish := r.Hold(fakenode.Provisioning)
	claim := r.plainClaim(claimName)
	claim.Spec.DataSourceRef = v1alpha1.MemberVolumeRef()
	r.Create(claim)
	scratch := r.awaitScratch()
	// This annotation makes the populator refuse the empty volume that it has begun, so the scratch claim gets to be bound.
	annotate(r.Scene, map[string]string{v1alpha1.InitialSnapshotAnnotation: "safe"})
	finish()
	r.Bound(scratch.Name)
	r.deleteClaim(claimName)
	r.AwaitBackend(nil, nil)
	return r.wantNoRequest
}

// tellIdle binds an idle PV to the scratch claim, as Kubernetes does if one becomes Available at that moment.
func tellIdle(r *run) func() {
	r.arm()
	finish := r.Hold(fakenode.Creating)
	r.Create(fakenode.Populated(r.DB))
	scratch := r.awaitScratch()
	idle := rig.PV(r.spare(), r.Driver, "idle", scratch, corev1.ReadWriteOnce)
	idle.Annotations = map[string]string{"pv.kubernetes.io/bound-by-controller": "yes", "pv.kubernetes.io/provisioned-by": r.Driver}
	idle.Spec.StorageClassName, idle.Spec.PersistentVolumeReclaimPolicy = r.Namespace, corev1.PersistentVolumeReclaimDelete
	r.AddVolume(fakenode.Disk{ID: "idle"})
	r.Create(idle)
	fakenode.Eventually(r.t, func() error {
		return rig.Is("whether the scratch claim has been replaced", r.awaitScratch().UID != scratch.UID, true)
	})
	finish()
	r.AwaitReady(memberName)
	return func() {
		rig.OK(r.t, rig.Is("whether the member has the idle volume", r.Volume(claimName).ID == "idle", false))
		fakenode.Eventually(r.t, func() error {
			now := &corev1.PersistentVolume{}
			rig.OK(r.t, r.Get(idle.Name, now))
			return rig.Is("whether the idle PV is reserved", now.Spec.ClaimRef != nil && now.Spec.ClaimRef.UID == "", true)
		})
		// Its owner deletes it, so that what is left can be checked for leaks.
		r.Change(idle, func() { idle.Spec.ClaimRef = rig.PV("", "", "", rig.Claim(r.Namespace, "gone")).Spec.ClaimRef })
		r.wantNoRequest()
	}
}

func tellPopulatedReuse(r *run) func() {
	fakenode.Populated(r.DB).Annotations = maps.Clone(reusing)
	again := r.DB.DeepCopy()
	r.Run(r.DB)
	_, pv := r.Bound(claimName)
	awaitNote(r.t, r.Scene, pv.Name, "protected", (*retention.Note).Reusable)
	r.wantNoRequest()
	removeSet(r.t, r.Scene, pv.Name)
	r.arm()
	r.DB = r.Run(again)
	awaitNote(r.t, r.Scene, pv.Name, "in use and protected", func(note *retention.Note) bool { return note.Reusable() && !note.Kept() })
	annotate(r.Scene, nil)
	r.WantTidy()
	return func() {
		r.WantEveryWrite(claimName)
		r.wantVolumes(1)
		r.wantNoRequest()
	}
}

// plainClaim needs no pod to get its volume. It is not created yet.
func (r *run) plainClaim(name string) *corev1.PersistentVolumeClaim {
	claim := rig.Claim(r.Namespace, name)
	claim.Annotations, claim.Spec.StorageClassName = map[string]string{"volume.kubernetes.io/selected-node": r.Node("a")}, &r.Namespace
	return claim
}

func (r *run) deleteClaim(name string) {
	r.t.Helper()
	r.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: r.Meta(name)})
	r.AwaitGone(name, &corev1.PersistentVolumeClaim{})
}

func (r *run) awaitScratch() *corev1.PersistentVolumeClaim {
	r.t.Helper()
	var found corev1.PersistentVolumeClaimList
	fakenode.Eventually(r.t, func() error {
		r.List(&found, client.HasLabels{v1alpha1.PopulatesLabel})
		return rig.Is("the scratch claims", len(found.Items), 1)
	})
	return &found.Items[0]
}

// requests are the records that have the populator's decisions for claims that are not bound yet.
func (r *run) requests() []v1alpha1.VolumeRecord {
	r.t.Helper()
	var all v1alpha1.VolumeRecordList
	rig.OK(r.t, r.API.List(r.t.Context(), &all, client.MatchingFields{"spec.claim.namespace": r.Namespace}))
	return slices.DeleteFunc(all.Items, func(record v1alpha1.VolumeRecord) bool { return !strings.HasPrefix(record.Name, "populate-") })
}

func (r *run) await(what string, in func(v1alpha1.VolumeRecord) bool) {
	r.t.Helper()
	fakenode.Eventually(r.t, func() error {
		return rig.Is("whether a request has "+what, slices.ContainsFunc(r.requests(), in), true)
	})
}

func (r *run) wantNoRequest() {
	r.t.Helper()
	fakenode.Eventually(r.t, func() error { return rig.Is("the populator's requests", len(r.requests()), 0) })
}
