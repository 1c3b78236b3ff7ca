//go:build api && full

package swap

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// The tools image changes every swap in a cluster, so these have a cluster of their own.
func TestEndOfACopy(t *testing.T) {
	t.Parallel()
	own := rig.Must(startCluster(fakenode.Options{}))(t)
	t.Cleanup(own.stop)
	product.InstallTools(t, own.Cluster.Cluster)
	held, attached, cold := fakenode.Driver{Holds: true}, fakenode.Driver{Attaches: true}, fakenode.Driver{Profile: "mounts-once=true"}
	for name, c := range map[string]struct {
		driver fakenode.Driver
		test   func(*scene)
	}{
		"holds take the place of kubelet's confirmation":              {held, switchesUnconfirmed},
		"with no hold, kubelet has to confirm the stop":               {attached, awaitsConfirmation},
		"Switch waits for the movers":                                 {fakenode.Driver{}, awaitsMovers},
		"Switch waits for movers with holds":                          {held, awaitsMovers},
		"Switch waits for movers with attachments":                    {attached, awaitsMovers},
		"a deadline keeps a verified copy":                            {held, deadlineKeepsCopy},
		"a dead source node keeps a verified copy":                    {held, deadNodeKeepsCopy},
		"a cancel waits for a cold sender, and keeps a verified copy": {cold, cancelAwaitsColdSender},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.test(own.newScene(t, c.driver, 2).run())
		})
	}
}

func (s *scene) newCopy() *v1alpha1.VolumeSwap {
	move, _ := s.NewMove(0)
	move.Spec.From = v1alpha1.CustomSource{Current: true, Method: v1alpha1.ByCopy}.Source()
	return move
}

// stallMovers creates move, and returns once its copy is verified. Its movers do not end until letGo is called.
func (s *scene) stallMovers(move *v1alpha1.VolumeSwap) (letGo func()) {
	name, release := move.Name, make(chan func(), 1)
	stall := sync.OnceFunc(func() { release <- s.Hold(fakenode.Stopping) })
	s.Intercept(func(w stage.Write) stage.Verdict {
		stored := &v1alpha1.VolumeSwap{}
		if w.Method == http.MethodDelete && w.Resource == "pods" && s.Get(name, stored) == nil && stored.Status.Step == v1alpha1.StepCopy {
			stall()
		}
		return stage.Pass
	})
	s.Create(move)
	s.Await(move, "it to wait for its movers", func() bool {
		return len(release) > 0 && !strings.Contains(move.Outcome().Message, "final pass")
	})
	return <-release
}

func (s *scene) movers() []corev1.Pod {
	var pods corev1.PodList
	s.List(&pods, client.HasLabels{v1alpha1.MoverLabel})
	return pods.Items
}

func switchesUnconfirmed(s *scene) {
	before, move, confirm := s.State(), s.newCopy(), s.Hold(fakenode.Confirming)
	s.Create(move)
	s.AwaitStep(move, v1alpha1.StepStart)
	confirm()
	s.AwaitSuccess(move)
	s.WantEveryWrite("data-db-0")
	s.WantSwapped(before, 0)
}

func awaitsConfirmation(s *scene) {
	move, confirm := s.newCopy(), s.Hold(fakenode.Confirming)
	s.Create(move)
	s.wantStopToWait(move, "pod db-0 to stop")
	confirm()
	s.AwaitSuccess(move)
}

func awaitsMovers(s *scene) {
	before, move := s.State(), s.newCopy()
	letGo := s.stallMovers(move)
	s.letWrite("data-db-1")
	rig.OK(s.t, s.Get(move.Name, move))
	rig.OK(s.t, rig.Is("the step", move.Status.Step, v1alpha1.StepCopy))
	rig.OK(s.t, rig.Is("the number of movers", len(s.movers()), 2))
	letGo()
	s.AwaitSuccess(move)
	s.WantEveryWrite("data-db-0")
	s.WantSwapped(before, 0)
}

// wantCopyKept lets a swap that is being put back end.
func (s *scene) wantCopyKept(move *v1alpha1.VolumeSwap, letGo func(), reason string) {
	s.AwaitStep(move, v1alpha1.StepPutBack)
	copied := &corev1.PersistentVolume{}
	rig.OK(s.t, s.Get(move.Status.Claims[0].NewVolume.Name, copied))
	letGo()
	s.AwaitFailure(move, reason)
	s.awaitKept(copied)
	s.wantOnDisk(copied)
}

func deadlineKeepsCopy(s *scene) {
	move := s.newCopy()
	move.Spec.Deadline, move.Spec.PrepareDeadline = "8s", "10m"
	s.wantCopyKept(move, s.stallMovers(move), "deadline")
}

func deadNodeKeepsCopy(s *scene) {
	move, node := s.newCopy(), &corev1.Node{}
	letGo := s.stallMovers(move)
	rig.OK(s.t, s.Get(move.Status.Members[0].Copy.SourceNode, node))
	dead := node.DeepCopy()
	dead.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	rig.OK(s.t, s.API.Status().Patch(s.t.Context(), dead, client.MergeFrom(node)))
	s.wantCopyKept(move, letGo, "is not Ready")
}

func cancelAwaitsColdSender(s *scene) {
	move, pod, copied := s.newCopy(), &corev1.Pod{}, &corev1.PersistentVolume{}
	letGo := s.stallMovers(move)
	s.Delete(move)
	s.Await(move, "PutBack to wait for a mover", func() bool {
		return move.Status.Step == v1alpha1.StepPutBack && strings.Contains(move.Outcome().Message, "to go")
	})
	rig.OK(s.t, s.Get("db-0", pod))
	rig.OK(s.t, rig.Is("the pod of db-0", pod.UID, move.Status.Members[0].PodUID))
	rig.OK(s.t, s.Get(move.Status.Claims[0].NewVolume.Name, copied))
	letGo()
	s.AwaitGone(move.Name, move)
	s.WantEveryWrite("data-db-0")
	s.awaitKept(copied)
}
