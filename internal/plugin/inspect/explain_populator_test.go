//go:build api

package inspect_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestExplainSaysWhyAPopulatorClaimIsPending(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := fakenode.Populated(s.Set("db", 1, "data"))
	set.Annotations = map[string]string{v1alpha1.ZonesAnnotation: "nowhere"}
	provision := s.Hold(fakenode.Creating)
	s.Create(set)
	s.follow(s.await("explain db-0", ": PopulatorRefused", "The populator says:", "asks for zone nowhere"), mends)
	s.await("explain db-0", ": ClaimPending", "through the scratch claim populate-", "which is Pending")
	provision()
	s.await("explain db-0", ": Healthy")
	s.await("history db-0", "which started empty", "!got from claim")
}

func TestExplainHelpsWithAnInitialSnapshotThatWasNotFollowed(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	s.ordinal("snapshot", "sts/db", "--name=nightly").says()
	s.kubectl("annotate", "statefulset/db", v1alpha1.InitialSnapshotAnnotation+"=nightyl")
	s.await("explain db-0", ": Healthy", "DriverNotWrapped", "restore gives it that snapshot")
	s.ordinal("use-populator", "sts/db", "--yes").says()
	s.kubectl("scale", "statefulset/db", "--replicas=2")
	s.await("explain db-1", ": PopulatorRefused", "snapshots of the set: nightly.")
}

func TestExplainNamesTheQuotaThatHasNoRoomForAScratchClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	s.kubectl("create", "quota", "claims", "--hard=persistentvolumeclaims=1")
	s.kubectl("wait", "quota/claims", "--for=jsonpath={.status.hard.persistentvolumeclaims}=1", "--timeout=2m")
	s.Create(fakenode.Populated(s.Set("db", 1, "data")))
	s.await("explain db-0", ": ClaimPending", "waits for the populator", "raise the quota")
	s.kubectl("patch", "quota", "claims", "-p", `{"spec":{"hard":{"persistentvolumeclaims":"2"}}}`)
	s.await("explain db-0", ": Healthy")
}

func TestExplainFindsAClaimThatWasBoundPastThePopulator(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	idle := rig.PV(s.Namespace+"-idle", s.Driver, "idle", nil, corev1.ReadWriteOnce)
	idle.Spec.StorageClassName = s.Namespace
	s.AddVolume(fakenode.Disk{ID: "idle", Zone: "a"})
	idle.Spec.NodeAffinity = rig.Affinity("a")
	s.Create(idle)
	s.kubectl("wait", "pv/"+idle.Name, "--for=jsonpath={.status.phase}=Available", "--timeout=2m")
	s.Run(fakenode.Populated(s.Set("db", 1, "data")))
	s.follow(s.await("explain db-0", ": NotPopulated", "the idle PV "+idle.Name), "accept it")
	s.await("explain db-0", ": Healthy")
}
