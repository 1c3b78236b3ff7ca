//go:build api

package operate_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func (s scene) wantSizes(count int, size string) {
	s.t.Helper()
	same(s.t, "the requests and capacities", perMember(count, "data-", func(name string) string {
		claim, _ := s.Bound(name)
		return claim.Spec.Resources.Requests.Storage().String() + " " + claim.Status.Capacity.Storage().String()
	}), slices.Repeat([]string{size + " " + size}, count))
}

// This test is not parallel, since the other tests expect no tools.
func TestGuideResize(t *testing.T) {
	product.InstallTools(t, shared)
	s := newScene(t, 2, "data")
	pvs, stops, next := s.pvs(2), s.watchStops(), s.guide("resize")
	next().succeeds("db-1: grows in place: data-db-1 from 1Gi to 200Gi", "This is a dry run")
	s.wantSizes(2, "1Gi")
	next("--yes").succeeds("[2/2] db-0: done, grown in place with no stop", "spec.resources.requests.storage: 200Gi")
	s.wantSizes(2, "200Gi")
	same(t, "the PVs", s.pvs(2), pvs)
	s.ordinal("undo", "sts/db", "--yes").fails("leaves no old volume")

	const stale = "gives a new member 1Gi of class "
	next().succeeds(stale, "data-db-0 has 200Gi")
	s.ordinal("explain", "sts/db").succeeds(stale)
	next("--yes").succeeds("has its new template")
	s.ordinal("list", "sts/db").succeeds("!gives a new member")
	same(t, "the stops", len(stops()), 0)

	next("--yes").succeeds("db-0: new volumes by copy", "kubelet has given no figure", "has its new template")
	s.wantSizes(2, "50Gi")
	s.wantAllWrites("data-db-0", "data-db-1")
	same(t, "the stops", stops(), []string{"db-1", "db-0"})
}

func TestResizeRestartsAPodOnlyForItsFileSystem(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, fakenode.Driver{GrowsOffline: true}, 2, "data")
	s.protect("db")
	pvs, stops := s.pvs(2), s.watchStops()
	s.ordinal("resize", "sts/db", "--size=2Gi", "--yes").succeeds("db-0: done, grown in place. Its pod was restarted")
	s.wantSizes(2, "2Gi")
	same(t, "the PVs", s.pvs(2), pvs)
	same(t, "the stops", stops(), []string{"db-1", "db-0"})
}

func TestResizeReplacesVolumesThatCannotGrow(t *testing.T) {
	t.Parallel()
	for says, prevent := range map[string]func(scene){
		"db-0: new volumes by snapshot": func(s scene) {
			class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
			s.Change(class, func() { class.AllowVolumeExpansion = nil })
		},
		"cannot grow in place, since nothing has begun to expand": func(s scene) { s.Hold(fakenode.Resizing) },
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, 1, "data")
			prevent(s)
			s.ordinal("resize", "sts/db", "--size=2Gi", "--yes").succeeds(says, "Downtime: ")
			s.wantSizes(1, "2Gi")
			s.wantAllWrites("data-db-0")
		})
	}
}

func TestResizeOfADeployment(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0, "data")
	s.Create(s.Claim("files"), s.Deployment("web", "files"))
	pod := s.AwaitUser("files").UID
	s.ordinal("resize", "deploy/web", "--size=2Gi", "--yes").
		succeeds("deploy/web: done, grown in place with no stop", "now change PVC files in Git", "storage from 1Gi to 2Gi")
	same(t, "the pod", s.AwaitUser("files").UID, pod)
	s.ordinal("resize", "pvc/files", "--size=3Gi", "--method=snapshot", "--yes").succeeds("Downtime: ", "storage from 2Gi to 3Gi")
	same(t, "the claim", s.shape("files"), s.Namespace+" 3Gi")
	s.wantAllWrites("files")
}

// newOwningScene has a set that deletes its claims with it, and a claim of a member that is scaled away.
func newOwningScene(t *testing.T) scene {
	s := scene{shared.NewWorld(t, fakenode.Driver{}), t, shared, shared.Kubeconfig}
	set := s.Set("db", 3, "data")
	set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete"}
	s.Run(set)
	s.kubectl("scale", "statefulset/db", "--replicas=2")
	s.kubectl("wait", "--for=delete", "--timeout=2m", "pod/db-2")
	return s
}

// wantNewTemplate checks that the set has taken its pods and claims back, and gives a new member 2Gi.
func (s scene) wantNewTemplate() {
	s.t.Helper()
	var set appsv1.StatefulSet
	rig.OK(s.t, s.Get("db", &set))
	s.kubectl("wait", "--timeout=2m", "--for=jsonpath={.metadata.ownerReferences[0].uid}="+string(set.UID),
		"pod/db-0", "pvc/data-db-0", "pvc/data-db-1")
	s.kubectl("scale", "statefulset/db", "--replicas=4")
	s.AwaitReady("db-3")
	same(s.t, "the new member's claim", s.shape("data-db-3"), s.Namespace+" 2Gi")
}

func TestUpdateTemplateLosesNoPodAndNoClaim(t *testing.T) {
	t.Parallel()
	s := newOwningScene(t)
	pods, pvs := s.podUIDs(2), s.pvs(3)
	s.kubectl("label", "statefulset/db", "from=git", "--field-manager=gitops")
	s.ordinal("resize", "sts/db", "--size=2Gi", "--update-template", "--yes").succeeds("has its new template", "in Git")
	managers := s.kubectl("get", "statefulset/db", "-o", "jsonpath={.metadata.managedFields[*].manager}")
	if !strings.Contains(managers, "gitops") {
		t.Errorf("the set's fields are managed by %s, want gitops among them", managers)
	}
	s.wantNewTemplate()
	same(t, "the pods", s.podUIDs(2), pods)
	same(t, "the PVs", s.pvs(3), pvs)
}

func TestUpdateTemplateKeepsWhenScaledAtWork(t *testing.T) {
	t.Parallel()
	s := scene{shared.NewWorld(t, fakenode.Driver{}), t, shared, shared.Kubeconfig}
	set := s.Set("db", 2, "data")
	set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
		WhenDeleted: "Delete", WhenScaled: "Delete",
	}
	s.Run(set)
	pods, pvs := s.podUIDs(2), s.pvs(2)
	s.ordinal("resize", "sts/db", "--size=2Gi", "--update-template", "--yes").succeeds("has its new template")
	s.kubectl("wait", "--timeout=2m", "--for=jsonpath={.metadata.ownerReferences[0].kind}=StatefulSet", "pvc/data-db-0", "pvc/data-db-1")
	same(t, "the pods", s.podUIDs(2), pods)
	same(t, "the PVs", s.pvs(2), pvs)
	s.kubectl("scale", "statefulset/db", "--replicas=1")
	s.kubectl("wait", "--for=delete", "--timeout=2m", "pvc/data-db-1")
	same(t, "the PV that stays", s.pvs(1), pvs[:1])
}

func TestKilledUpdateOfATemplateHasPrintedItsMending(t *testing.T) {
	t.Parallel()
	s := newOwningScene(t)
	pods, pvs := s.podUIDs(2), s.pvs(3)
	// The plugin reaches the API server through a gate, which holds up the creation of the new set.
	gate := rig.Must(shared.Through(func(reply http.ResponseWriter, request *http.Request, api http.Handler) {
		if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/statefulsets") && !request.URL.Query().Has("dryRun") {
			<-t.Context().Done()
			return
		}
		api.ServeHTTP(reply, request)
	}))(t)
	t.Cleanup(gate.Close)
	gated := s
	gated.kubeconfig = gate.Kubeconfig
	killed, process := gated.shell("env XDG_CACHE_HOME=" + t.TempDir() +
		" kubectl-ordinal resize sts/db --size=2Gi --update-template --yes -n " + s.Namespace)
	killed.shows("If this is interrupted")
	s.kubectl("wait", "--for=delete", "--timeout=2m", "statefulset/db")
	rig.OK(t, process.Kill())
	killed.ends(-1, "!has its new template")

	s.paste(killed, "").succeeds()
	s.wantNewTemplate()
	same(t, "the pods", s.podUIDs(2), pods)
	same(t, "the PVs", s.pvs(3), pvs)
}

func TestUpdateTemplateRefusals(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	refused := func(user scene, phrase string) {
		t.Helper()
		user.ordinal("resize", "sts/db", "--size=2Gi", "--update-template", "--yes").fails("nothing was changed", phrase)
	}
	s.kubectl("annotate", "statefulset/db", v1alpha1.InitialSnapshotAnnotation+"=nightly")
	refused(s, `names snapshot "nightly"`)
	s.kubectl("annotate", "statefulset/db", v1alpha1.InitialSnapshotAnnotation+"-")

	owner := strings.TrimSpace(s.kubectl("create", "configmap", "operator", "-o", "jsonpath={.metadata.uid}"))
	setOwners := func(owners string) {
		s.kubectl("patch", "statefulset/db", "--type=merge", "-p", `{"metadata": {"ownerReferences": `+owners+`}}`)
	}
	setOwners(`[{"apiVersion": "v1", "kind": "ConfigMap", "name": "operator", "uid": "` + owner + `"}]`)
	refused(s, "it belongs to ConfigMap operator")
	setOwners("null")

	const read = "statefulsets,pods,persistentvolumeclaims,volumeswaps,volumerollouts"
	refused(s.as("deleter", "get,list,delete", read), "the new set would be refused")
	refused(s.as("creator", "get,list,create", read), "the set could not be deleted")

	defer s.Hold(fakenode.Snapshotting)()
	s.ordinal("move", "db-0", "--yes", "--wait=false").succeeds()
	refused(s, "is working on sts/db")
	s.wantSizes(1, "1Gi")
}

func TestResizeDoesNotShrinkAClaimThatSomebodyHasGrownFurther(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	pvs, release := s.pvs(2), s.Hold(fakenode.Resizing)
	resizing := s.ordinal("resize", "sts/db", "--size=2Gi", "--yes").shows("[1/2] db-1")
	s.kubectl("patch", "pvc/data-db-0", "-p", `{"spec": {"resources": {"requests": {"storage": "3Gi"}}}}`)
	release()
	resizing.succeeds("db-0: skipped")
	same(t, "the PV of db-0", s.pv("data-db-0"), pvs[0])
}
