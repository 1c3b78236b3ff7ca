//go:build api

package operate_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// newZoneScene starts what fill creates in a zone that no other test has, whose one node is "doomed".
func newZoneScene(t *testing.T, fill func(scene)) (s scene, zone string) {
	s = scene{shared.NewWorld(t, fakenode.Driver{}), t, shared, shared.Kubeconfig}
	zone, others := s.Namespace+"-doomed", []string{s.Node("a"), s.Node("b"), s.Node("c")}
	s.AddNode("doomed", zone)
	s.kubectl(append([]string{"cordon"}, others...)...)
	fill(s)
	s.kubectl(append([]string{"uncordon"}, others...)...)
	return s, zone
}

func (s scene) runBarePod(name string) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}, Spec: s.Deployment(name, name).Spec.Template.Spec}
	s.Create(s.Claim(name), pod)
	s.AwaitReady(name)
}

// This test is not parallel, since it restarts the controller.
func TestGuideEvacuate(t *testing.T) {
	s, zone := newZoneScene(t, func(s scene) {
		for _, name := range []string{"db", "queue"} {
			s.Run(s.Set(name, 2, "data"))
			s.protect(name)
		}
		s.Create(s.Claim("grafana"), s.Deployment("grafana", "grafana"))
		s.AwaitUser("grafana")
		s.runBarePod("debug")
		s.runBarePod("unused")
		s.kubectl("delete", "pod", "unused")
	})
	stops, next := s.watchStops(), s.guide("evacuate", "us-east-1a", zone)
	const bare = "pvc/debug: pod debug uses claim debug and has no controller"
	next().succeeds("/sts/db", "/sts/queue", "/deploy/grafana", "/pvc/unused", "queue-1: new volumes by snapshot",
		bare, "This is a dry run")
	next().succeeds("cordoned")

	release := s.Hold(fakenode.Stopping)
	running := next("--yes")
	s.awaitSwapAt("db-1", v1alpha1.StepStop)
	s.restartController(release)
	next().succeeds("db-evacuate-")
	running.fails("/db-0: done. Downtime: ", "/deploy/grafana: done", "/pvc/unused: done",
		"still tied to zone "+zone, "above: "+s.Namespace+"/pvc/debug.")
	moved := []string{"data-db-0", "data-db-1", "data-queue-0", "data-queue-1", "grafana", "unused"}
	for _, claim := range moved {
		same(t, "whether "+claim+" is still in the zone", s.Volume(claim).Zone == zone, false)
	}
	s.wantAllWrites(moved...)
	same(t, "the stops", slices.Sorted(slices.Values(stops())), []string{"db-0", "db-1", "queue-0", "queue-1"})
	swaps := s.swaps()
	same(t, "the swaps", len(swaps), len(moved))
	for _, sw := range swaps {
		atOnce := len(slices.DeleteFunc(slices.Clone(swaps), func(other v1alpha1.VolumeSwap) bool {
			return sw.CreationTimestamp.Before(&other.CreationTimestamp) || !sw.CreationTimestamp.Before(other.Status.Ended)
		}))
		same(t, fmt.Sprintf("whether %d swaps at once are within --parallel", atOnce), atOnce <= 3, true)
	}

	s.kubectl("delete", "pod", "debug")
	s.paste(s.ordinal("evacuate", "--zone", zone, "-A", "--yes").succeeds("/pvc/debug: done", "!sts/db"), "").succeeds("drained")
	next().succeeds("drained")
}

func TestEvacuateLeavesToDrainWhatCanRunElsewhere(t *testing.T) {
	t.Parallel()
	s, zone := newZoneScene(t, func(s scene) { s.Run(s.Set("db", 1, "data")) })
	s.AddNode("neighbour", zone)
	s.ordinal("evacuate", "--node", s.Node("doomed"), "--yes").succeeds("No volume ties a workload of namespace")

	s.Cordon(s.Node("neighbour"))
	release := s.Hold(fakenode.Snapshotting)
	started := s.ordinal("evacuate", "--node", s.Node("doomed"), "--yes", "--wait=false").succeeds("/sts/db")
	s.awaitSwapAt("db-0", v1alpha1.StepPrepare)
	s.paste(started, "").succeeds("is paused")
	release()
	s.awaitRollout("Done 1/1")
	same(t, "whether the volume is still in the zone", s.Volume("data-db-0").Zone == zone, false)
}

func TestEvacuateNamesAWorkloadThatCannotLeave(t *testing.T) {
	t.Parallel()
	s, zone := newZoneScene(t, func(s scene) {
		set := s.Set("db", 1, "data")
		set.Spec.Template.Spec.NodeSelector[rig.ZoneKey] = s.Namespace + "-doomed"
		s.Run(set)
	})
	s.ordinal("evacuate", "--zone", zone, "--yes").fails("Cannot move: "+s.Namespace+"/sts/db: no node outside zone "+zone, "still tied")
	same(t, "the rollouts", len(s.rollouts()), 0)
}
