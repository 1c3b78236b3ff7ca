//go:build api

package operate_test

import (
	"encoding/json"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// drafted is the spec that move would create with these flags.
func (s scene) drafted(flags ...string) v1alpha1.SwapSpec {
	s.t.Helper()
	var printed v1alpha1.VolumeSwap
	c := s.ordinal(append([]string{"move", "db-0", "--empty", "--dry-run", "-o", "json"}, flags...)...).succeeds()
	rig.OK(s.t, json.Unmarshal([]byte(c.stdout.String()), &printed))
	return printed.Spec
}

func TestPrepareHasItsOwnDeadlineUnlessOnlyDeadlineIsGiven(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	same(t, "by default", s.drafted().PrepareDeadline, "24h")
	same(t, "with --deadline", s.drafted("--deadline=5m").PrepareDeadline, "")
	same(t, "with both", s.drafted("--deadline=5m", "--prepare-deadline=3h").PrepareDeadline, "3h")
	same(t, "force", []bool{s.drafted().Force, s.drafted("--force").Force}, []bool{false, true})
	s.ordinal("move", "db-0", "--prepare-deadline=0").fails("--prepare-deadline must be")
}

func TestMemberThatIsScaledAwayMeanwhileIsNotCalledReady(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	for _, step := range []struct{ replicas, want, not string }{
		{"1", "Done: db-0 Ready again", "!db-1 Ready again"},
		{"0", "No pod has started on them", "!Ready again"},
	} {
		release := s.Hold(fakenode.Starting)
		c := s.ordinal("restore", "sts/db", "--from", "safe", "--yes").shows("\nStarting db-0")
		s.kubectl("scale", "sts/db", "--replicas="+step.replicas)
		release()
		c.succeeds(step.want, step.not)
	}
}

func TestOnAClusterThatIsInstalledDifferently(t *testing.T) {
	t.Parallel()
	cluster := rig.Must(fakenode.Start(fakenode.Options{}))(t)
	t.Cleanup(cluster.Stop)
	rig.OK(t, cluster.ApplyKustomize("../../../deploy"))
	s := sceneOn(t, cluster, fakenode.Driver{}, 1, "data")
	operator, tenant := s.as("operator"), s.as("tenant", "get,list", "statefulsets,persistentvolumeclaims,volumeswaps")
	s.kubectl("create", "clusterrolebinding", "viewer", "--clusterrole=ordinal-viewer", "--serviceaccount="+s.Namespace+":operator")
	s.kubectl("create", "rolebinding", "viewer", "--clusterrole=ordinal-viewer", "--serviceaccount="+s.Namespace+":tenant", "-n", "csi-ordinal")
	move := []string{"move", "db-0", "--empty", "--dry-run"}

	t.Run("controller in another namespace", func(t *testing.T) {
		operator.t, tenant.t = t, t
		operator.ordinal(move...).fails("no controller installed")
		s.Create(&coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: v1alpha1.ControllerName},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new("elsewhere"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NewMicroTime(time.Now())),
			},
		})
		operator.ordinal(move...).succeeds()
		tenant.ordinal(move...).succeeds() // this user may look only in the usual namespace

		// A controller that moves leaves its Lease behind.
		s.Create(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.ControllerNamespace, Name: v1alpha1.ControllerName}})
		operator.ordinal(move...).succeeds()
		tenant.ordinal(move...).succeeds()
		holdLease := func(holder string) {
			s.kubectl("patch", "lease", v1alpha1.ControllerName, "-n", "default", "-p", `{"spec": {"holderIdentity": "`+holder+`"}}`)
		}
		holdLease("")
		operator.ordinal(move...).fails("in namespace default", "manifests --image IMAGE -n default |")
		holdLease("elsewhere")
	})

	t.Run("older CRD", func(t *testing.T) {
		s := s
		s.t = t
		const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
		s.kubectl("patch", "crd", "volumeswaps.csi-ordinal.io", "--type=json", "-p",
			`[{"op":"remove","path":"`+spec+`/force"},{"op":"remove","path":"`+spec+`/prepareDeadline"}]`)
		rig.Eventually(t, func() error { return rig.Is("prepareDeadline", s.drafted().PrepareDeadline, "") })
		s.ordinal(move...).succeeds("the deadline of 30m also bounds Prepare", "!unknown field")
		s.ordinal(append(move, "--deadline=1h")...).succeeds("!older")
		s.ordinal(append(move, "--prepare-deadline=1h")...).fails("does not know --prepare-deadline")
		s.ordinal(append(move, "--force")...).fails("does not know --force")
	})
}

func TestDoubtGetsTheCommandWithForceAndThePlanWarns(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	zone := s.otherZone("data-db-0")
	s.kubectl("patch", "sts/db", "--type=merge", "-p",
		`{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null},"template":{"spec":{"schedulerName":"another"}}}}`)
	s.DeletePod("db-0")
	rig.Eventually(t, func() error { return s.Get("db-0", &corev1.Pod{}) })
	c := s.ordinal("move", "db-0", "--zone", zone, "--empty", "--dry-run").fails("cannot tell whether db-0 can run", "--force -n ")
	s.paste(c, "").succeeds("Warning: The checks cannot tell", "data-db-0: an EMPTY volume; 1Gi of StorageClass "+s.Namespace)
}

func TestCancelledMoveSaysThatItsSnapshotsAreKept(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	release := s.Hold(fakenode.Snapshotting)
	s.ordinal("move", "db-0", "--zone", s.otherZone("data-db-0"), "--yes", "--wait=false").succeeds("for 7d at least")
	rig.Eventually(t, func() error { return rig.Is("snapshots", len(s.parts()), 1) })
	c := s.ordinal("undo", "db-0", "--yes").shows("any snapshot that the move has taken, until its member is Ready on its original volume")
	release()
	c.succeeds("Cancelled swap/")
}
