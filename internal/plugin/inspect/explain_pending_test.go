//go:build api

package inspect_test

import (
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestExplainReplacesAClaimFromAnEarlierTemplate(t *testing.T) {
	for name, c := range map[string]struct {
		class *string
		says  string
	}{
		"a class that does not exist": {new("nosuch"), `StorageClass "nosuch" does not exist`},
		"no class, and no default":    {nil, "has no StorageClass, so nothing makes a volume for it"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{})
			set := s.Set("db", 1, "data")
			set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = c.class
			s.Create(set)
			s.await("explain db-0", ": ClaimPending", c.says, "!kubectl")
			s.kubectl("delete", "sts", "db", "--cascade=foreground")
			s.Create(s.Set("db", 1, "data"))
			explained := s.await("explain db-0", ": ClaimStale", "has never had a volume", `and the template for 1Gi of class "`+s.Namespace)
			s.follow(explained, mends)
			s.await("explain db-0", ": Healthy")
			s.paste(remedies.Steps(explained.stdout)[0].Command).fails() // the claim has data by now
			s.ordinal("explain", "db-0").says(": Healthy")
		})
	}
}

func TestExplainLeavesAClaimThatWasMadeForARestore(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Set("db", 1, "data")
	claim := rig.ClaimOf(set, "data", 0)
	claim.Spec.StorageClassName = new("nosuch")
	claim.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Name: "nightly"}
	s.Create(claim, set)
	s.await("explain db-0", ": ClaimPending", "!kubectl")
}

func TestExplainFreesAClaimFromANodeThatHasGone(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	set := s.Set("db", 1, "data")
	claim := s.claim("data-db-0")
	claim.Annotations = map[string]string{"volume.kubernetes.io/selected-node": "retired"}
	provision := s.Hold(fakenode.Creating)
	s.Create(claim, set)
	s.follow(s.await("explain db-0", "for node retired, which no longer exists"), mends)
	provision()
	s.await("explain db-0", ": Healthy")
}

func TestExplainPrintsAWholePVForALostClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	claim, pv := s.Bound("data-db-0")
	s.paste("kubectl ordinal snapshot db-0 --name safe").says()
	s.await("history db-0 -o wide", "Bound:")
	s.kubectl("delete", "pv", pv.Name, "--wait=false")
	s.kubectl("patch", "pv", pv.Name, "-p", `{"metadata":{"finalizers":null}}`)
	explained := s.await("explain db-0", ": ClaimLost", "has lost its PV "+pv.Name, "snapshots: safe")
	stranger := rig.Claim("default", s.Namespace)
	stranger.Spec.StorageClassName, stranger.Spec.VolumeName = &s.Namespace, pv.Name
	s.Create(stranger)

	s.follow(explained, mends)
	s.await("explain db-0", ": Healthy", pv.Spec.CSI.VolumeHandle)
	_, again := s.Bound("data-db-0")
	rig.OK(t, rig.Is("the claim of the new PV", again.Spec.ClaimRef.UID, claim.UID))
	rig.OK(t, rig.Is("whether it has the old zone", equality.Semantic.DeepEqual(again.Spec.NodeAffinity, pv.Spec.NodeAffinity), true))
	s.paste("kubectl ordinal restore db-0 --from safe").says("Ready again")
}

func TestExplainRestoresALostClaim(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	_, pv := s.Bound("data-db-0")
	s.TakeSnapshot("safe", "data-db-0", nil)
	s.kubectl("delete", "pv", pv.Name, "--wait=false")
	s.kubectl("patch", "pv", pv.Name, "-p", `{"metadata":{"finalizers":null}}`)
	s.follow(s.await("explain db-0", ": ClaimLost", "restore db-0 --from latest"), "restore the newest snapshot")
	s.await("explain db-0", ": Healthy")
}

func TestExplainLetsAMemberStartEmptyAfterItsFirstRestoreHasFailed(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Run(s.Set("db", 1, "data"))
	s.TakeSnapshot("safe", "data-db-0", nil)
	provision := s.Hold(fakenode.Creating)
	s.paste("kubectl ordinal restore db-1 --from-snapshot safe --wait=false").says()
	s.await("explain pvc/data-db-1", ": SwapRunning")
	s.kubectl("scale", "sts/db", "--replicas=2")
	s.kubectl("delete", "volumeswaps", "--all")
	provision()
	s.follow(s.await("explain db-1", ": ClaimLost", "does not start on an empty volume"), "starts EMPTY")
	s.await("explain db-1", ": Healthy")
}

func TestExplainSaysHowAKeptVolumeThatIsTooSmallComesBackOrIsLeft(t *testing.T) {
	for step, sameDisk := range map[string]bool{"Delete the set": true, "Start the set's new claims EMPTY": false} {
		t.Run(step, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{})
			sized := func(size string) *appsv1.StatefulSet {
				set := s.Set("db", 1, "data")
				set.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
				set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse(size)
				return set
			}
			s.Run(sized("1Gi"))
			id := s.Volume("data-db-0").ID
			s.await("list", "Protected")
			s.kubectl("delete", "sts/db", "pvc/data-db-0")
			provision := s.Hold(fakenode.Creating) // as a proxy does for a claim that has a kept volume
			s.Create(sized("2Gi"))
			s.follow(s.await("explain db-0", ": ReuseRefused"), step)
			if sameDisk {
				s.Create(sized("1Gi"))
			} else {
				provision()
			}
			s.await("explain db-0", ": Healthy")
			rig.OK(t, rig.Is("whether it is on its old disk", s.Volume("data-db-0").ID == id, sameDisk))
		})
	}
}
