//go:build api

package inspect_test

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestGuideWorkloads(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Create(s.Claim("files"), s.Deployment("grafana", "files"))
	s.AwaitUser("files")
	first, next := s.Volume("files"), s.guide("../guides/workloads")
	next().says("Snapshot nightly of deploy/grafana is ready", "Stops: every pod that uses files", "deploy/grafana Ready again", "!in Git")
	restored := s.Volume("files")
	rig.OK(t, errors.Join(rig.Is("the first write", restored.Writes[0], first.Writes[0]), rig.Is("a new disk", restored.ID != first.ID, true)))
	zone := map[bool]string{true: "b", false: "a"}[restored.Zone == "a"]
	next("ZONE="+zone).says("in zone "+zone, "Undo swap/deploy-grafana-move-")
	rig.OK(t, rig.Is("the disk after the undo", s.Volume("files").ID, restored.ID))
	next().says("deploy/grafana files nightly files-nightly", "The disk changed", first.ID, ": Healthy")
	rig.OK(t, rig.Is("generation", s.kubectl("get", "deployment", "grafana", "-o", "jsonpath={.metadata.generation}"), "1"))
	next().says()
	s.await("list deploy/grafana -o wide", "Protected", "72h")
}

func TestFollowingExplainMovesAStrandedDeployment(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Create(s.Claim("files"), s.Deployment("web", "files"))
	pod := s.AwaitUser("files")
	s.kubectl("drain", pod.Spec.NodeName, "--pod-selector=app=web")
	s.follow(s.await("explain deploy/web", ": WrongZone", "kubectl ordinal move deploy/web"), mends)
	s.await("explain deploy/web", ": Healthy")
	rig.OK(t, rig.Is("the pod of the first write", s.Volume("files").Writes[0].Pod, pod.UID))
}

func TestExplainShowsTheSwapThatHoldsADeployment(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	s.Create(s.Claim("files"), s.Deployment("web", "files"))
	s.AwaitUser("files")
	before, finish := s.Volume("files"), s.Hold(fakenode.Stopping)
	s.ordinal("move", "deploy/web", "--empty", "--yes", "--wait=false").says()
	s.await("explain deploy/web", ": SwapRunning", "to stop", "!ClaimTerminating", "!SwapRemoved")
	s.ordinal("list", "pvc/files").says("was deleted by a swap", "!DELETED")

	var swaps v1alpha1.VolumeSwapList
	rig.OK(t, s.API.List(t.Context(), &swaps, client.InNamespace(s.Namespace)))
	s.kubectl("delete", "volumeswap", swaps.Items[0].Name, "--wait=false")
	s.kubectl("patch", "volumeswap", swaps.Items[0].Name, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	finish()
	s.follow(s.await("explain pvc/files", ": SwapRemoved", "has ended without creating it again", "!has a swap's finalizer"), "Reserve the volume")
	rig.Eventually(t, func() error { return s.API.Create(t.Context(), s.Claim("files")) })
	s.AwaitUser("files")
	rig.OK(t, rig.Is("the disk", s.Volume("files").ID, before.ID))
	s.await("explain pvc/files", "!: SwapRemoved")
}

func TestReuseGivesAChartsClaimItsVolumeBack(t *testing.T) {
	s := newScene(t, fakenode.Driver{})
	web := s.Deployment("web", "files")
	web.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"}
	s.Create(s.Claim("files"), web)
	s.AwaitUser("files")
	old := s.Volume("files").ID
	uninstall := func() {
		s.await("list pvc/files", "Protected")
		s.kubectl("delete", "deploy/web", "pvc/files", "--ignore-not-found")
		s.await("list --kept", "Kept")
	}
	uninstall()
	s.Create(s.Claim("files")) // with no Deployment yet
	rig.OK(t, rig.Is("the disk", s.Volume("files").ID, old))

	uninstall()
	larger := s.Claim("files")
	larger.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Ti")
	s.Create(larger)
	s.follow(s.await("explain pvc/files", ": ReuseRefused", "so that it fits"), "Start the claim EMPTY")
	s.await("explain pvc/files", "!: ReuseRefused")
	s.Create(s.Deployment("web", "files"))
	rig.OK(t, rig.Is("whether the disk is new", s.Volume("files").ID != old, true))
}

func TestKeepForOnAClaimProtectsItsVolume(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true})
	s.Create(s.Claim("files"))
	s.Bound("files")
	s.kubectl("annotate", "pvc", "files", v1alpha1.ClaimKeepForAnnotation+"=5h")
	s.await("list pvc/files -o wide", "Protected", "5h")
	s.kubectl("annotate", "pvc", "files", v1alpha1.ClaimKeepForAnnotation+"-")
	s.await("list pvc/files", "Bound", "!Protected")
}
