//go:build api && full

package swap

import (
	"context"
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

var soleClaim = v1alpha1.Workload{Kind: v1alpha1.ClaimWorkload, Name: files}

// podOf mounts the claim files. Its owner does not exist, and is of a kind that the garbage collector does not know.
func (s *scene) podOf(name, apiVersion, kind string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: s.Meta(name), Spec: s.Deployment(name, files).Spec.Template.Spec}
	if kind != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "owner", UID: "owner", Controller: new(true)}}
	}
	return pod
}

func TestSharedClaimMovesWithEveryWorkloadThatMountsIt(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.RunWeb()
	set := s.Set("db", 1)
	set.Spec.Template.Spec = s.Deployment("db", files).Spec.Template.Spec
	s.Run(set)
	s.Fails(s.moveWeb(), "StatefulSet db also uses claim files", "pvc/files")

	move, zone := s.NewMoveOf(soleClaim, v1alpha1.Auto, files)
	s.Succeeds(move)
	s.WantServedWithEveryWrite(files)
	rig.OK(t, rig.Is("the node of the set's pod", s.AwaitReady("db-0").Spec.NodeName, s.Node(zone)))
	s.WantTidy()
}

func TestUnusedClaimMovesThoughAPodThatHasEndedNamesIt(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	pod := s.podOf("once", "", "")
	s.Create(s.Claim(files), pod)
	s.AwaitUser(files)
	move, _ := s.NewMoveOf(soleClaim, v1alpha1.Auto, files)
	s.Fails(move, "pod once uses claim files and has no controller")
	s.Change(pod, func() { pod.Finalizers = []string{"example.com/stays"} })
	s.Delete(pod)
	eventually(t, func() error {
		return errors.Join(s.Get("once", pod), rig.Is("its phase", pod.Status.Phase, corev1.PodSucceeded))
	})

	move, zone := s.NewMoveOf(soleClaim, v1alpha1.Auto, files)
	s.Succeeds(move)
	moved := s.Volume(files)
	rig.OK(t, errors.Join(stage.StartsWith(moved, s.Acknowledged(files)), rig.Is("zone", moved.Zone, zone)))
	rig.OK(t, rig.Is("whether a pod was seen Ready", move.Status.Ready != nil, false))
}

func TestClaimOfASetsTemplateIsNotSwappedAlone(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	s.Fails(s.NewSwapOf(v1alpha1.Workload{Kind: v1alpha1.ClaimWorkload, Name: "data-db-0"}, fromEmpty, "data-db-0"), "belongs to db-0")
}

func TestPodWhoseOwnerReusesItsNameIsHeldLikeAMember(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.Create(s.Claim(files))
	// The owner creates the pod whenever there is none.
	go wait.UntilWithContext(t.Context(), func(ctx context.Context) {
		_ = s.API.Create(ctx, s.podOf("kafka-0", "core.strimzi.io/v1beta2", "StrimziPodSet"))
	}, 100*time.Millisecond)
	s.AwaitReady("kafka-0")
	move, zone := s.NewMoveOf(v1alpha1.Workload{Kind: v1alpha1.PodWorkload, Name: "kafka-0"}, v1alpha1.Auto, files)
	s.Succeeds(move)
	s.WantServedWithEveryWrite(files)
	rig.OK(t, errors.Join(rig.Is("zone", s.Volume(files).Zone, zone), rig.Is("whether its claim was held", move.Status.ClaimsHeld, false)))
	s.WantTidy()
}

func TestSwapNamesEitherASetOrAWorkload(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 1).run()
	both, neither := s.NewSwap(fromEmpty, 0), s.NewSwap(fromEmpty, 0)
	both.Spec.Workload, neither.Spec.StatefulSet = &stage.Web, ""
	for _, swap := range []*v1alpha1.VolumeSwap{both, neither} {
		if err := s.API.Create(t.Context(), swap); !apierrors.IsInvalid(err) {
			t.Errorf("create a swap with the spec %+v = %v, want it to be invalid", swap.Spec, err)
		}
	}
}

func TestSharedClaimIsNotMovedAwayFromOneOfItsUsers(t *testing.T) {
	s := newScene(t, fakenode.Driver{}, 0)
	s.RunWeb()
	pinned := s.Deployment("pinned", files)
	pinned.Spec.Template.Spec.NodeSelector[corev1.LabelHostname] = s.AwaitUser(files).Spec.NodeName
	s.Create(pinned)
	s.awaitPods(2)
	s.Create(s.Deployment("yet-another", files))
	s.awaitPods(3)
	move, _ := s.NewMoveOf(soleClaim, v1alpha1.Auto, files)
	s.Fails(move, "pod pinned-", "mounts the claim too")
}

func (s *scene) awaitPods(count int) {
	s.t.Helper()
	eventually(s.t, func() error {
		var pods corev1.PodList
		s.List(&pods)
		return rig.Is("the Ready pods", len(sift.Only(lookup.Pointers(pods.Items), lifecycle.PodReady)), count)
	})
}

func TestSharedClaimIsNotTakenFromASetThatWouldNotComeBack(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 0)
	set := s.Set("db", 2)
	set.Spec.PodManagementPolicy, set.Spec.Template.Spec = appsv1.OrderedReadyPodManagement, s.Deployment("db", files).Spec.Template.Spec
	s.Create(s.Claim(files))
	s.Run(set)
	defer s.Hold(fakenode.Starting)()
	s.DeletePod("db-0")
	move, _ := s.NewMoveOf(soleClaim, v1alpha1.Auto, files)
	s.Fails(move, "db-0 is not Ready, so db-1 would not come back")
}
