//go:build api && full

package swap

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

const files = stage.Files

func (s *scene) moveWeb() *v1alpha1.VolumeSwap {
	s.t.Helper()
	move, _ := s.NewMoveOf(stage.Web, v1alpha1.Auto, files)
	return move
}

// wantBackOn checks that the claim is in use on the volume of this ID, and that nothing of a swap is left.
func (s *scene) wantBackOn(id string) {
	s.t.Helper()
	s.WantServedWithEveryWrite(files)
	rig.OK(s.t, rig.Is("the volume", s.Volume(files).ID, id))
	s.WantStillOwned()
	s.WantTidy()
}

func TestDeploymentMovesWhileItIsScaledAndItsClaimIsApplied(t *testing.T) {
	for name, driver := range map[string]fakenode.Driver{"late binding": {}, "immediate": {Immediate: true}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, driver, 0)
			churn := s.RunWeb()
			churn.Replicas, churn.ApplyEvery, churn.ScaleEvery = []int32{3, 0, 1}, 20*time.Millisecond, 700*time.Millisecond
			stop := churn.Start(t)
			for range 2 {
				move, zone := s.NewMoveOf(stage.Web, v1alpha1.Auto, files)
				s.Succeeds(move)
				rig.OK(t, rig.Is("zone", s.Volume(files).Zone, zone))
			}
			stop()
			s.WantServedWithEveryWrite(files)
			s.WantStillOwned()
			s.WantTidy()
			rig.OK(t, churn.Apply(t.Context()))
		})
	}
}

func TestDeploymentMovesWithAllItsClaims(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.Create(s.Claim(files), s.Claim("logs"), s.Deployment("web", files, "logs"))
	s.AwaitUser(files)
	s.Fails(s.moveWeb(), "Mismatch", "mounts other claims")
	move, zone := s.NewMoveOf(stage.Web, v1alpha1.Auto, files, "logs")
	s.Succeeds(move)
	for _, claim := range []string{files, "logs"} {
		s.WantServedWithEveryWrite(claim)
		rig.OK(t, rig.Is("the zone of "+claim, s.Volume(claim).Zone, zone))
	}
	s.WantTidy()
}

// This test is not parallel, since it installs the tools.
func TestDeploymentIsCopiedColdThroughASecondClaim(t *testing.T) {
	product.InstallTools(t, shared.Cluster.Cluster)
	s := shared.newScene(t, fakenode.Driver{}, 0)
	s.RunWeb(func(claim *corev1.PersistentVolumeClaim) { claim.Spec.AccessModes[0] = corev1.ReadWriteOncePod })
	move, zone := s.NewMoveOf(stage.Web, v1alpha1.ByCopy, files)
	s.Succeeds(move)
	s.WantServedWithEveryWrite(files)
	rig.OK(t, errors.Join(rig.Is("zone", s.Volume(files).Zone, zone), rig.Is("cold", move.Status.Members[0].Copy.Cold, true)))
	s.WantTidy()
}

func TestDeploymentsBudgetCountsAllItsPodsBeforeAClaimIsDeleted(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	web := s.RunWeb().Deployment
	s.Change(web, func() { web.Spec.Replicas = new(int32(2)) })
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: s.Meta("web"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: web.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(1))},
	}
	s.Create(budget)
	eventually(t, func() error {
		return errors.Join(s.Get("web", budget), rig.Is("healthy pods", budget.Status.CurrentHealthy, 2))
	})
	before, _ := s.Bound(files)
	s.Fails(s.moveWeb(), "DisruptionBudget", "allows 1 of its pods to stop, and this needs 2")
	after, _ := s.Bound(files)
	rig.OK(t, errors.Join(rig.Is("the claim", after.UID, before.UID), rig.Is("whether it is deleted", after.DeletionTimestamp != nil, false)))

	move := s.moveWeb()
	move.Spec.Stop = v1alpha1.Delete
	s.Succeeds(move)
	s.WantServedWithEveryWrite(files)
}

func TestDeploymentsMoveNeedsQuotaForThreeClaims(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.RunWeb()
	quota := &corev1.ResourceQuota{ObjectMeta: s.Meta("claims")}
	quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: resource.MustParse("2")}
	s.Create(quota)
	move := s.moveWeb()
	s.Fails(move, "Quota", "3 is needed")
	rig.OK(t, rig.Is("where it failed", move.Status.Failure.Step, v1alpha1.StepCheck))

	s.Change(quota, func() { quota.Spec.Hard[corev1.ResourcePersistentVolumeClaims] = resource.MustParse("3") })
	eventually(t, func() error {
		return errors.Join(s.Get(quota.Name, quota), rig.Is("the limit in force", quota.Status.Hard.Name("persistentvolumeclaims", "").Value(), 3))
	})
	_, old := s.Bound(files)
	s.Succeeds(s.moveWeb())
	record := &v1alpha1.VolumeRecord{}
	rig.OK(t, s.Get(old.Name, record))
	rig.OK(t, rig.Is("the claim in the old volume's record", record.Spec.Claim.Name, files))
}

func TestDeploymentsClaimShrinksOnlyWithNoReplicas(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	web := s.RunWeb(func(claim *corev1.PersistentVolumeClaim) {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
	}).Deployment
	old, smaller := s.Volume(files).ID, v1alpha1.CustomSource{Empty: true, Sizes: map[string]v1alpha1.Size{files: "1Gi"}}.Source()
	s.Fails(s.NewSwapOf(stage.Web, smaller, files), "can shrink only while nothing runs on it")
	scale := func(replicas int32) {
		s.Change(web, func() { web.Spec.Replicas = &replicas })
		eventually(t, func() error {
			var pods corev1.PodList
			s.List(&pods)
			return rig.Is("pods", len(pods.Items), int(replicas))
		})
	}

	// An autoscaler comes between Stop and Switch.
	scale(0)
	swap := s.NewSwapOf(stage.Web, smaller, files)
	s.Freeze(swap, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool { return stored.Status.ClaimsHeld })
	scale(1)
	s.Thaw()
	s.AwaitFailure(swap, "can shrink only while nothing runs on it")
	s.wantBackOn(old)

	scale(0)
	s.Succeeds(s.NewSwapOf(stage.Web, smaller, files))
	claim, _ := s.Bound(files)
	rig.OK(t, rig.Is("size", claim.Spec.Resources.Requests.Storage().String(), "1Gi"))
}

func TestDeploymentGetsItsClaimBackWhereverItsMoveIsCancelled(t *testing.T) {
	for name, at := range map[string]stage.Point{
		"before the claim is deleted": func(_ *v1alpha1.VolumeSwap, w stage.Write) bool {
			return w.Method == http.MethodDelete && w.Name == files
		},
		"while its pod still runs": func(_ *v1alpha1.VolumeSwap, w stage.Write) bool { return w.Resource == "pods" },
		"before the second claim":  func(_ *v1alpha1.VolumeSwap, w stage.Write) bool { return strings.HasSuffix(w.Name, "-old") },
		"after the final snapshot": func(swap *v1alpha1.VolumeSwap, _ stage.Write) bool {
			return swap.Status.Step == v1alpha1.StepCopy && swap.Status.Claims[0].NewVolume != nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fakenode.Driver{Immediate: true}, 0)
			churn := s.RunWeb()
			old, move := s.Volume(files).ID, s.moveWeb()
			churn.ApplyEvery = 20 * time.Millisecond
			stop := churn.Start(t)
			s.Freeze(move, at)
			s.Delete(move)
			s.Thaw()
			s.AwaitGone(move.Name, move)
			stop()
			s.wantBackOn(old)
			s.AwaitBackend([]string{old}, nil)
		})
	}
}

func TestDeploymentComesBackWhenItsFinalSnapshotHangs(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.RunWeb()
	old, move := s.Volume(files).ID, s.moveWeb()
	move.Spec.Deadline, move.Spec.PrepareDeadline = "15s", "5m"
	s.Freeze(move, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool { return stored.Status.ClaimsHeld })
	finish := s.Hold(fakenode.Snapshotting)
	s.Thaw()
	s.AwaitFailure(move, "Deadline")
	s.WantServedWithEveryWrite(files)
	finish()
	s.wantBackOn(old)
}

func TestCancelComesTooLateOnceAPodMayRunOnTheNewVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	churn := s.RunWeb()
	move, zone := s.NewMoveOf(stage.Web, v1alpha1.Auto, files)
	s.Freeze(move, claimComesBack)
	rig.OK(t, churn.Apply(t.Context()))
	s.AwaitUser(files)
	s.Delete(move)
	s.Thaw()
	s.AwaitGone(move.Name, move)
	s.WantServedWithEveryWrite(files)
	rig.OK(t, rig.Is("zone", s.Volume(files).Zone, zone))
}

func TestDeletedDeploymentLeavesItsClaimOnTheOldVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	web := s.RunWeb().Deployment
	old, move := s.Volume(files).ID, s.moveWeb()
	s.Freeze(move, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool { return stored.Status.Step == v1alpha1.StepCopy })
	s.Delete(&appsv1.Deployment{ObjectMeta: web.ObjectMeta})
	s.Thaw()
	s.AwaitFailure(move, `Deployment "web" was deleted`)
	s.Create(s.Deployment("web", files))
	s.WantServedWithEveryWrite(files)
	rig.OK(t, rig.Is("the volume", s.Volume(files).ID, old))
}

func TestClaimOfARemovedSwapStaysUntilAVolumeIsReservedForIt(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	churn := s.RunWeb()
	_, pv := s.Bound(files)
	swap := s.NewSwapOf(stage.Web, fromEmpty, files)
	s.Freeze(swap, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool {
		return stored.Status.Step == v1alpha1.StepSwitch
	})
	churn.Start(t)
	s.Delete(swap)
	s.Change(swap, func() { swap.Finalizers = nil })
	s.Thaw()
	eventually(t, func() error {
		events, err := s.cluster.Kubectl("get", "events", "--namespace", s.Namespace, "--field-selector=involvedObject.name="+files)
		return errors.Join(err, rig.Is("whether an Event says what to do", strings.Contains(events, "its swap ended halfway"), true))
	})
	claim := &corev1.PersistentVolumeClaim{}
	rig.OK(t, errors.Join(s.Get(files, claim), rig.Is("the claim", claim.UID, swap.Spec.Replaces[files])))
	s.Change(pv, func() { retention.Point(pv, v1alpha1.Claim{Namespace: s.Namespace, Name: files}) })
	s.WantServedWithEveryWrite(files)
}

func TestDeploymentMovesThoughGitNamesTheOldVolumeAndIsFirst(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	churn := s.RunWeb()
	_, old := s.Bound(files)
	move, zone := s.NewMoveOf(stage.Web, v1alpha1.Auto, files)
	s.Freeze(move, claimComesBack)
	churn.Claim.Spec.VolumeName = old.Name
	rig.OK(t, churn.Apply(t.Context()))
	// From here on, the tool is quicker than the controller's shortest pause.
	applying, stop := context.WithCancel(t.Context())
	defer stop()
	go wait.UntilWithContext(applying, func(ctx context.Context) { _ = churn.Apply(ctx) }, 15*time.Millisecond)
	s.Thaw()
	s.AwaitSuccess(move)
	s.WantServedWithEveryWrite(files)
	rig.OK(t, rig.Is("zone", s.Volume(files).Zone, zone))
}

func claimComesBack(stored *v1alpha1.VolumeSwap, w stage.Write) bool {
	return stored.Status.Switching && w.Method == http.MethodPost && w.Name == files
}

func TestClaimThatAToolCreatesAgainGetsItsOwnersBack(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	churn := s.RunWeb()
	claim, _ := s.Bound(files)
	owners := []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Name: "web", UID: churn.Deployment.UID}}
	s.Change(claim, func() { claim.OwnerReferences = owners })
	move := s.moveWeb()
	s.Freeze(move, claimComesBack)
	rig.OK(t, churn.Apply(t.Context()))
	s.Thaw()
	s.AwaitSuccess(move)
	claim, _ = s.Bound(files)
	rig.OK(t, rig.Is("whether the claim has its owners", slices.Equal(claim.OwnerReferences, owners), true))
}

func TestClaimWithAStuckExpansionIsNotSwappedUnderItsPods(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.RunWeb()
	defer s.Hold(fakenode.Resizing)()
	claim, _ := s.Bound(files)
	s.Change(claim, func() { claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi") })
	s.Fails(s.moveWeb(), "before its expansion has finished only while nothing runs on it")
}

func TestDeploymentThatIsUpdatedDuringItsMoveStartsOnItsData(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	web, move := s.RunWeb().Deployment, s.moveWeb()
	s.Freeze(move, func(stored *v1alpha1.VolumeSwap, _ stage.Write) bool { return stored.Status.Step == v1alpha1.StepCopy })
	s.Change(web, func() { web.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "NEW"}} })
	s.Thaw()
	s.AwaitSuccess(move)
	s.WantServedWithEveryWrite(files)
}
