//go:build api

package populator

import (
	"errors"
	"net/http"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// refuse keeps the controller's writes of one kind from the API server, until Thaw.
func (s *scene) refuse(method, resource string) {
	s.Intercept(func(w stage.Write) stage.Verdict {
		if w.Method == method && w.Resource == resource {
			return stage.Refuse
		}
		return stage.Pass
	})
}

func (s *scene) awaitVolumes(count int) {
	s.t.Helper()
	fakenode.Eventually(s.t, func() error { return rig.Is("the backend's volumes", len(s.Volumes()), count) })
}

// The first claim's volume gets its PV only after that claim has gone, and the second's before. The class would keep both.
func claimGoesHalfway(s *scene) {
	finish := s.Hold(fakenode.Provisioning)
	s.Create(s.claim("files"))
	s.awaitVolumes(1)
	scratch := s.awaitScratch()
	s.deleteClaim("files")
	s.AwaitGone(scratch.Name, scratch)

	s.refuse(http.MethodPatch, "persistentvolumes")
	finish()
	s.Create(s.claim("files"))
	s.Bound(s.awaitScratch().Name)
	s.deleteClaim("files")
	s.Create(s.claim("files"))
	s.awaitVolumes(3) // so the populator is no longer about to hand the second volume over
	s.Thaw()
	s.wantOnly([]string{"files"})
}

func scratchGoesHalfway(s *scene) {
	s.refuse(http.MethodPatch, "persistentvolumes")
	s.Create(s.DB)
	scratch, _ := s.Bound(s.awaitScratch().Name)
	first := s.Volume(scratch.Name).ID
	s.Delete(scratch)
	s.awaitVolumes(2)
	s.Thaw()
	s.AwaitReady("db-0")
	rig.OK(s.t, rig.Is("whether it has the first volume", s.Volume(claimName).ID == first, false))
	s.wantOnly([]string{claimName})
}

func snapshotIsAskedHalfway(s *scene) {
	finish := s.Hold(fakenode.Provisioning)
	s.Create(s.DB)
	scratch := s.awaitScratch()
	s.Change(s.DB, func() { annotate(s.DB, "initial-snapshot", "safe") })
	s.awaitEvent(claimName, "CreateRefused", "may exist and be empty")
	finish()
	s.Bound(scratch.Name)
	s.wantPending(claimName)
	s.removeSet()
	s.wantOnly(nil)
}

func snapshotIsReplacedHalfway(s *scene) {
	s.Run(s.DB)
	s.Snapshot(0)
	s.Create(s.claim("other"))
	s.wantOnly([]string{claimName, "other"})
	s.removeSet()
	s.refuse(http.MethodPost, "persistentvolumeclaims")
	s.Create(annotate(s.DB, "initial-snapshot", "safe"))
	s.awaitEvent(claimName, "Restoring", "safe-"+claimName)

	snapshot := &snapshotv1.VolumeSnapshot{}
	rig.OK(s.t, s.Get("safe-"+claimName, snapshot))
	labels := snapshot.Labels
	s.Delete(snapshot)
	s.AwaitGone(snapshot.Name, snapshot)
	s.TakeSnapshot("safe-"+claimName, "other", labels)
	s.Thaw()
	s.awaitEvent(claimName, "CreateRefused", "deleted or replaced since")

	// Once a later claim has its volume, the populator has seen the new snapshot, and has had time to use it.
	s.Create(s.claim("later"))
	s.Bound("later")
	s.wantPending(claimName)
	s.awaitVolumes(2)
}

// Kubernetes passes over a reserved PV that is too small, and a provisioner would then make an empty disk.
func pvIsReservedHalfway(s *scene) {
	finish := s.Hold(fakenode.Creating)
	s.Create(s.DB)
	scratch := s.awaitScratch()
	pv := s.idlePV()
	pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: s.Namespace, Name: claimName}
	pv.Spec.Capacity[corev1.ResourceStorage] = resource.MustParse("1Mi")
	s.Create(pv)
	s.awaitEvent(claimName, "CreateRefused", "while a PV is reserved for it")
	finish()
	s.Bound(scratch.Name)
	s.wantPending(claimName)

	s.Change(pv, func() { pv.Spec.Capacity[corev1.ResourceStorage] = resource.MustParse("1Gi") })
	s.nudge(claimName)
	rig.OK(s.t, rig.Is("the volume", s.Volume(claimName).ID, "idle"))
	s.wantOnly([]string{claimName})
}

// nudge spares the wait for Kubernetes' next look at a Pending claim.
func (s *scene) nudge(name string) {
	s.t.Helper()
	patch := client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"labels":{"nudged":"yes"}}}`))
	rig.OK(s.t, s.API.Patch(s.t.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: s.Meta(name)}, patch))
}

func idlePVBindsClaim(s *scene) {
	pv := s.idlePV()
	s.Create(pv)
	s.awaitPhase(pv, corev1.VolumeAvailable)
	s.refuse(http.MethodPost, "persistentvolumeclaims") // the populator might otherwise win the race
	s.DB.Spec.Template.Spec.NodeSelector[rig.ZoneKey] = "a"
	s.Create(annotate(s.DB, "initial-snapshot", "safe"))
	s.awaitEvent(claimName, "NotPopulated", "the idle PV "+pv.Name)
	s.Thaw()
	s.wantOnly(nil, "idle")
}

// Under late binding Kubernetes gives a claim no idle PV by itself, so the test binds the two as Kubernetes would.
func idlePVBindsScratch(s *scene) {
	finish := s.Hold(fakenode.Creating)
	s.Create(s.DB)
	scratch, pv := s.awaitScratch(), s.idlePV()
	pv.Annotations["pv.kubernetes.io/bound-by-controller"] = "yes"
	pv.Spec.ClaimRef = rig.PV("", "", "", scratch).Spec.ClaimRef
	s.Create(pv)
	s.awaitEvent(claimName, "ScratchFailed", "the idle PV "+pv.Name)
	finish()
	s.AwaitReady("db-0")
	rig.OK(s.t, rig.Is("whether the member has the idle volume", s.Volume(claimName).ID == "idle", false))
	fakenode.Eventually(s.t, func() error {
		now := &corev1.PersistentVolume{}
		rig.OK(s.t, s.Get(pv.Name, now))
		return errors.Join(rig.Is("whether it is reserved", now.Spec.ClaimRef != nil && now.Spec.ClaimRef.UID == "", true),
			rig.Is("its policy", now.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimDelete))
	})
	s.wantOnly([]string{claimName}, "idle")
}

// Its volume would be handed over, and the quota would then count only the real claim's size.
func scratchIsEnlarged(s *scene) {
	s.refuse(http.MethodPost, "persistentvolumeclaims")
	claim := s.claim("files")
	s.Create(claim)
	class := &storagev1.StorageClass{}
	rig.OK(s.t, s.Get(s.Namespace, class))
	scratch := pvc.Populating(claim, class)
	scratch.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Ti")
	s.Create(scratch)
	s.awaitEvent("files", "ScratchFailed", "does not ask for what was decided")
	s.Thaw()
	_, pv := s.Bound("files")
	rig.OK(s.t, rig.Is("the size", pv.Spec.Capacity.Storage().String(), "1Gi"))
	s.wantOnly([]string{"files"})
}

// A date has eight hexadecimal digits too.
func usersClaimHasSimilarName(s *scene) {
	claim := s.claim("populate-20260131-files")
	claim.Spec.DataSourceRef, claim.Annotations = nil, map[string]string{v1alpha1.ClaimKeepForAnnotation: "1h"}
	s.Create(claim)
	_, pv := s.Bound(claim.Name)
	fakenode.Eventually(s.t, func() error {
		rig.OK(s.t, s.Get(pv.Name, pv))
		return rig.Is("its policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	})
}

func provisionerComesFirst(s *scene) {
	s.Create(annotate(s.DB, "initial-snapshot", "safe"))
	s.awaitEvent(claimName, "NotPopulated", "ignored its dataSourceRef")
	s.wantOnly([]string{claimName})
}

// The populator's volume is begun before any PV shows that the class has only one folder. Deleting it would delete the other's files.
func sharesFolder(s *scene) {
	finish := s.Hold(fakenode.Provisioning)
	s.refuse(http.MethodPatch, "persistentvolumes")
	plain := s.claim("plain")
	plain.Spec.DataSourceRef = nil
	s.Create(plain, s.claim("files"))
	scratch := s.awaitScratch()
	s.awaitVolumes(2)
	finish()
	s.Bound("plain")
	_, pv := s.Bound(scratch.Name)
	s.awaitEvent("files", "CreateRefused", "share one folder")
	s.Thaw()
	s.wantPending("files")

	s.deleteClaim("files")
	fakenode.Eventually(s.t, func() error {
		rig.OK(s.t, s.Get(pv.Name, pv))
		return rig.Is("the claim of the volume that is left behind", pv.Spec.ClaimRef.Name, "kept")
	})
	rig.OK(s.t, rig.Is("its policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain))
	s.wantOnly([]string{"plain"}, pv.Spec.CSI.VolumeHandle)
}
