//go:build api

package inspect_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// awaitNewClaimOn waits until old has been replaced, and wants its successor on the same PV.
func (s scene) awaitNewClaimOn(old *corev1.PersistentVolumeClaim) {
	s.t.Helper()
	now := &corev1.PersistentVolumeClaim{}
	rig.Eventually(s.t, func() error {
		return errors.Join(s.Get(old.Name, now), rig.Is("a new claim is bound", now.UID != old.UID && now.Status.Phase == corev1.ClaimBound, true))
	})
	rig.OK(s.t, rig.Is("the PV of "+old.Name, now.Spec.VolumeName, old.Spec.VolumeName))
}

func TestDeletedClaimsAreNamedAndTheirRescueWorks(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data", "wal"))
	data, _ := s.Bound("data-db-0")
	wal, _ := s.Bound("wal-db-0")
	s.kubectl("delete", "pvc", data.Name, wal.Name, "--wait=false")
	const summary = "Claims data-db-0, wal-db-0 are being deleted, and will go at the next restart"
	s.ordinal("list", "pvc/data-db-0").says("Terminating", summary, "is then DELETED", "reuse=true", "pv/"+wal.Spec.VolumeName)
	s.ordinal("list", "-o", "json").says(`"claimTerminating": true`, "!Repair")
	s.tenant().ordinal("explain", "db-0").says(summary, "cannot be seen")
	explained := s.ordinal("explain", "sts/db").says(summary, "is then DELETED", "use-populator sts/db", "!: Healthy")

	s.follow(explained, mends+"|Option")
	s.awaitNewClaimOn(data)
	s.awaitNewClaimOn(wal)
	s.await("explain db-0", ": Healthy")
}

func TestDeletedPVIsNamedAndItsRescueWorks(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Set("db", 1, "data")
	set.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
	s.Run(set)
	claim, pv := s.Bound("data-db-0")
	pod := s.AwaitReady("db-0")
	s.await("list", "Protected")
	s.kubectl("delete", "pv", pv.Name, "--wait=false")
	s.ordinal("list").says("Terminating", "!Protected", "a new claim starts EMPTY")
	explained := s.ordinal("explain", "db-0").says("PV "+pv.Name+" is being deleted", "!: Healthy")

	s.follow(explained, mends)
	s.await("list", "Protected", "!Terminating")
	s.await("history db-0", "never changed")
	rig.OK(t, rig.Is("the pod", s.AwaitReady("db-0").UID, pod.UID))

	s.Hold(fakenode.Provisioning)
	s.kubectl("delete", "pvc", claim.Name, "--wait=false")
	s.follow(s.ordinal("explain", "db-0").says("is then kept", "!annotate"), mends)
	s.awaitNewClaimOn(claim)
}

// mounting is a set that mounts the claim dbfiles by name.
func (s scene) mounting(annotations map[string]string) {
	s.t.Helper()
	claim, set := rig.Claim(s.Namespace, "dbfiles"), s.Set("db", 1)
	claim.Spec.StorageClassName, set.Annotations = &s.Namespace, annotations
	mountByName(&set.Spec.Template.Spec, claim.Name)
	s.Create(claim)
	s.Run(set)
}

func TestDeletedClaimOfNoMemberKeepsItsDiskAndIsBoundAgain(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.mounting(nil)
	old, _ := s.Bound("dbfiles")
	s.kubectl("delete", "pvc", old.Name, "--wait=false")
	s.follow(s.ordinal("explain", "db-0").says("Claim dbfiles is being deleted", "explain pv/"+old.Spec.VolumeName, "!reuse=true"), mends)
	s.DeletePod("db-0")
	s.await("list --kept", "LeftBehind")

	claim := rig.Claim(s.Namespace, old.Name)
	claim.Spec.StorageClassName, claim.Spec.VolumeName = &s.Namespace, old.Spec.VolumeName
	s.Create(claim)
	s.follow(s.await("explain pvc/dbfiles", "is Released"), mends+"|Option")
	s.awaitNewClaimOn(old)
	s.await("explain db-0", ": Healthy")
}

func TestKeepForCoversAClaimThatASetMountsByName(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.mounting(map[string]string{v1alpha1.KeepForAnnotation: "1h"})
	s.await("list sts/db", "dbfiles", "Protected")
	s.ordinal("explain", "sts/db").says(": Healthy")
}
