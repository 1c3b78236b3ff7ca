//go:build e2e && full

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var restarting = &driver{ID: "restarting", Wrapped: true}

func TestProxyOutlivesARestartOfItsDriver(t *testing.T) {
	t.Parallel()
	s := newScene(t, restarting)
	first, v := s.startFirstWriter()

	before := s.driverPods()
	for _, pod := range before {
		s.killContainer(pod, "driver")
	}

	s.create(newWriter("second", "n2", "data"))
	s.awaitRefusal("second", "n1")
	s.delete("pod/first")
	second, _ := s.awaitWriting("second", "data")
	s.wantTurns(v, first, second)
	s.create(newClaim("later", restarting.immediateClass()))
	s.awaitVolume("later")

	// The sidecars exit when they lose their socket, so this also shows that they never did.
	for i, pod := range s.driverPods() {
		for _, now := range containers(pod) {
			if was := container(before[i], now.Name); now.Name != "driver" && now.ContainerID != was.ContainerID {
				t.Errorf("%s in %s restarted with the driver", now.Name, pod.Name)
			}
		}
	}
}

// killContainer sends SIGKILL, and waits until kubelet has started the container again.
func (s *scene) killContainer(pod corev1.Pod, name string) {
	s.t.Helper()
	id := container(pod, name).ContainerID
	lab(s.t, "node", pod.Spec.NodeName, "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", strings.TrimPrefix(id, "containerd://"))
	eventually(s.t, name+" in "+pod.Name+" runs again", func() error {
		var now corev1.Pod
		must(s.t, api.Get(s.t.Context(), client.ObjectKeyFromObject(&pod), &now))
		if status := container(now, name); status.ContainerID == id || status.State.Running == nil {
			return fmt.Errorf("%s is %s", status.ContainerID, &status.State)
		}
		return nil
	})
}
