//go:build api

package operate_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// The stories take turns, since only one world can be the migrated driver.
func TestMigratedInTreeVolume(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]func(scene){
		"moves out of a cordoned zone, and is restored":   movesAndIsRestored,
		"is held while a killed plugin's snapshot is cut": isHeldAndTidiedUp,
		"moves with its Deployment":                       movesWithItsDeployment,
		"is out of other claims' reach":                   isOutOfReach,
	} {
		t.Run(name, func(t *testing.T) { story(sceneOn(t, shared, fakenode.Driver{InTree: true}, 1, "data")) })
	}
}

func TestInTreeSnapshotSaysThatItNeedsTheController(t *testing.T) {
	s := sceneOn(t, shared, fakenode.Driver{InTree: true}, 1, "data")
	holdLease := func(holder string) {
		spec := fmt.Sprintf(`{"spec": {"holderIdentity": %q, "leaseDurationSeconds": 60, "renewTime": %q}}`, holder, time.Now().UTC().Format(metav1.RFC3339Micro))
		s.kubectl("patch", "lease", v1alpha1.ControllerName, "-n", v1alpha1.ControllerNamespace, "--type=merge", "-p", spec)
	}
	stopController()
	defer func() {
		holdLease("")
		stopController = rig.Must(product.StartController(shared))(t)
	}()
	s.ordinal("snapshot", "db-0").fails("has an in-tree PV", "no controller installed", "kubectl ordinal manifests")
	holdLease("an-older-controller")
	s.ordinal("snapshot", "db-0", "--timeout", "1s").fails("made no second PV", "older than this plugin", "was not taken")
	same(t, "snapshots", len(s.parts()), 0)
	s.awaitNoStandIn("data-db-0")
}

func movesAndIsRestored(s scene) {
	old, zone := s.Volume("data-db-0").ID, s.otherZone("data-db-0")
	operator := s.as("operator")
	for _, role := range []string{"ordinal-viewer", "ordinal-operator"} {
		s.kubectl("create", "clusterrolebinding", s.Namespace+role, "--clusterrole="+role, "--serviceaccount="+s.Namespace+":operator")
	}
	operator.ordinal("snapshot", "db-0", "--name", "safe").succeeds("Snapshot safe of db-0 is ready")
	saved := s.Snapshots()["snapshot-"+string(s.parts()[0].UID)].Writes
	s.ordinal("list", "--snapshots").succeeds("data-db-0", "!stand-in")

	s.Cordon(s.AwaitReady("db-0").Spec.NodeName)
	s.ordinal("restore", "db-0", "--from", "safe", "--yes").fails("names an in-tree provisioner")
	s.paste(s.ordinal("move", "db-0", "--zone", zone, "--yes").fails("names an in-tree provisioner"), "").succeeds()
	s.ordinal("move", "db-0", "--zone", zone, "--yes").succeeds("of StorageClass " + s.Namespace + "-csi")
	same(s.t, "zone", s.Volume("data-db-0").Zone, zone)
	s.wantToBeginWith(s.Volumes()[old].Writes)
	for _, v := range s.parts() {
		same(s.t, "whether "+v.Name+" expires", v.Annotations[v1alpha1.KeptUntilAnnotation] != "", v.Labels[v1alpha1.SwapLabel] != "")
	}

	s.ordinal("restore", "db-0", "--from", "safe", "--yes").succeeds()
	s.wantToBeginWith(saved)
	s.awaitNoStandIn("data-db-0")
}

func isHeldAndTidiedUp(s scene) {
	s.kubectl("annotate", "namespace", s.Namespace, v1alpha1.KeepForAnnotation+"=1h")
	s.kubectl("scale", "sts/db", "--replicas=0")
	release := s.Hold(fakenode.Snapshotting)
	c, process := s.shell("kubectl-ordinal snapshot db-0 --name last -n " + s.Namespace)
	c.shows("waiting for data-db-0-last")
	rig.OK(s.t, process.Kill())

	standIn, second := s.Bound(*s.parts()[0].Spec.Source.PersistentVolumeClaimName)
	s.ordinal("list", "-o", "json").succeeds("data-db-0", "!"+standIn.Name, "!"+second.Name)
	s.kubectl("delete", "pvc", "data-db-0", "--wait=false")
	rig.Eventually(s.t, func() error {
		var claim corev1.PersistentVolumeClaim
		return errors.Join(s.Get("data-db-0", &claim), rig.Is("finalizers", strings.Join(claim.Finalizers, " "), v1alpha1.SourceFinalizer))
	})
	rig.OK(s.t, s.Get(second.Name, second))
	same(s.t, "the second PV's keep note", second.Annotations[v1alpha1.KeepAnnotation], "")

	release()
	s.awaitNoStandIn("")
	same(s.t, "the second PV's record", s.kubectl("get", "volumerecord", second.Name, "--ignore-not-found"), "")
	same(s.t, "disks", len(s.Volumes()), 1)
}

func isOutOfReach(s scene) {
	claim, _ := s.Bound("data-db-0")
	elsewhere := claim.DeepCopy()
	elsewhere.Namespace = s.cluster.NewWorld(s.t, fakenode.Driver{}).Namespace
	foreign := standin.Claim(elsewhere, "any", resource.MustParse("1Mi"))
	own := standin.Claim(claim, "any", resource.MustParse("1Mi"))
	own.Finalizers = []string{"tenant.example/stay"}
	s.Create(foreign, own)
	rig.Eventually(s.t, func() error {
		refusal := s.kubectl("get", "pvc", "-n", foreign.Namespace, foreign.Name, "-o", "yaml")
		return rig.Is(refusal, strings.Contains(refusal, "has been deleted or replaced"), true)
	})
	same(s.t, "the other namespace's PV", s.kubectl("get", "pv", foreign.Spec.VolumeName, "--ignore-not-found"), "")

	// Once the real claim has gone, its disk may be given to another namespace.
	s.Bound(own.Name)
	s.kubectl("delete", "sts/db", "--cascade=foreground")
	s.kubectl("delete", "pvc", claim.Name, "--wait=false")
	s.kubectl("patch", "pvc", claim.Name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	rig.Eventually(s.t, func() error {
		return rig.Is("the second PV", s.kubectl("get", "pv", own.Spec.VolumeName, "--ignore-not-found"), "")
	})
}

func (s scene) wantToBeginWith(want []fakenode.Write) {
	s.t.Helper()
	if got := s.Volume("data-db-0").Writes; len(want) == 0 || len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		s.t.Errorf("the volume has %v, want it to begin with %v", got, want)
	}
}

// awaitNoStandIn waits until the namespace has only these claims, and no second PV.
func (s scene) awaitNoStandIn(claims string) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		owners := s.kubectl("get", "pv", "-l", v1alpha1.SecondPVLabel, "-o", "jsonpath={.items[*].spec.claimRef.namespace}")
		return errors.Join(
			rig.Is("claims", s.kubectl("get", "pvc", "-o", "jsonpath={.items[*].metadata.name}"), claims),
			rig.Is("whether a second PV is left", slices.Contains(strings.Fields(owners), s.Namespace), false))
	})
}

func movesWithItsDeployment(s scene) {
	s.Create(s.Claim("files"), s.Deployment("web", "files"))
	s.AwaitUser("files")
	old, zone := s.Volume("files").ID, s.otherZone("files")
	s.paste(s.ordinal("move", "deploy/web", "--zone", zone, "--yes").fails("names an in-tree provisioner"), "").succeeds()
	s.ordinal("move", "deploy/web", "--zone", zone, "--yes").succeeds("spec.storageClassName")
	moved, written := s.Volume("files"), s.Volumes()[old].Writes
	same(s.t, "zone", moved.Zone, zone)
	same(s.t, "the writes from before the move", moved.Writes[:len(written)], written)
}
