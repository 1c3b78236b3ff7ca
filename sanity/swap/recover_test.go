//go:build api && full

package swap

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// recoverByHand runs the manual's procedure, as it is printed there.
func (s *scene) recoverByHand(swap *v1alpha1.VolumeSwap) (string, error) {
	s.t.Helper()
	_, section, _ := strings.Cut(string(rig.Must(os.ReadFile("../../docs/reference/swap.md"))(s.t)), "\n## Recover with kubectl alone\n")
	_, block, _ := strings.Cut(section, "```sh\n")
	script, _, found := strings.Cut(block, "```")
	rig.OK(s.t, rig.Is("whether the manual has the procedure", found, true))
	cmd := exec.CommandContext(s.t.Context(), "sh", "-c", script)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.cluster.Kubeconfig, "KUBECACHEDIR="+s.t.TempDir(), "NAMESPACE="+s.Namespace, "SWAP="+swap.Name)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// This test has the cluster to itself, since it stops the controller.
func TestKubectlAloneBringsMemberBack(t *testing.T) {
	places := append(placesOfMove(t, v1alpha1.StepSwitch), place{v1alpha1.StepStop, 2}, place{v1alpha1.StepStop, last}, place{v1alpha1.StepSwitch, last})
	var frozen, recovered, ended sync.WaitGroup
	removed, back := make(chan struct{}), make(chan struct{})
	for _, p := range places {
		frozen.Add(1)
		recovered.Add(1)
		isFrozen, isRecovered := sync.OnceFunc(frozen.Done), sync.OnceFunc(recovered.Done)
		ended.Go(func() {
			defer isFrozen()
			defer isRecovered()
			t.Run(p.String(), func(t *testing.T) {
				s := shared.newScene(t, fakenode.Driver{Immediate: p.nth%2 == 0}, 1).run()
				before := s.State()
				move, _ := s.NewMove(0)
				s.Freeze(move, s.at(p))
				isFrozen()
				<-removed
				s.Thaw()

				if out, err := s.recoverByHand(move); err != nil {
					t.Fatalf("%v:\n%s", err, out)
				}
				s.WantEveryWrite("data-db-0")
				_, pv := s.Bound("data-db-0")
				rig.OK(t, rig.Is("PV", pv.UID, before.PVs["data-db-0"].UID))
				s.AwaitGone(move.Name, move)
				isRecovered()

				<-back
				eventually(t, func() error {
					_, pv := s.Bound("data-db-0")
					return rig.Is("reclaim policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
				})
				s.WantEveryWrite("data-db-0")
			})
		})
	}
	frozen.Wait()
	shared.stopController()
	close(removed)
	recovered.Wait()
	err := shared.startController()
	close(back)
	ended.Wait()
	rig.OK(t, err)
}

func TestRecoveryRefusesSwapThatHasStarted(t *testing.T) {
	s := newScene(t, fakenode.Driver{Immediate: true}, 1).run()
	before := s.State()
	swap := s.NewSwap(fromEmpty, 0)
	s.Succeeds(swap)
	if out, err := s.recoverByHand(swap); err == nil || !strings.Contains(out, "new writes") {
		t.Errorf("the procedure ended with %v and said %q, want it to refuse", err, out)
	}
	s.WantSwapped(before, 0)
}

// This test has the cluster to itself too.
func TestKubectlAloneBringsADeploymentBack(t *testing.T) {
	s := shared.newScene(t, fakenode.Driver{}, 0)
	s.RunWeb()
	old, move := s.Volume(files).ID, s.moveWeb()
	s.Freeze(move, func(stored *v1alpha1.VolumeSwap, w stage.Write) bool {
		return stored.Status.Step == v1alpha1.StepCopy && w.Resource == "volumesnapshots"
	})
	shared.stopController()
	s.Thaw()
	out, err := s.recoverByHand(move)
	rig.OK(t, shared.startController())
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	s.WantServedWithEveryWrite(files)
	rig.OK(t, rig.Is("the volume", s.Volume(files).ID, old))
}
