//go:build e2e && full

package e2e

import (
	"bytes"
	"fmt"
	"net"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

func moverAddress(pod *corev1.Pod) string {
	return net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(moverapi.Port))
}

func TestThirdPodCannotReadFromOrWriteToAMover(t *testing.T) {
	withTools(t, toolsImage)
	h := holdCopyAt(t, v1alpha1.StepStop)
	sender, receiver := h.mover("send"), h.mover("receive")

	// The third pod is a real mover with another key, as another swap's would be.
	key := bytes.Repeat([]byte{7}, moverapi.KeySize)
	third := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "third"}, Spec: writerSpec()}
	third.Spec.Containers[0].Image = toolsImage
	third.Spec.Containers[0].Command = []string{"sh", "-c", "mkdir /tmp/own && touch /tmp/own/planted && exec ordinal-mover --key=/data/key --source=data-db-0=/tmp/own"}
	third.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "other"}}}}
	h.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "other"}, Data: map[string][]byte{"key": key}}, third)
	third = h.awaitRunning("third")
	stranger, err := moverapi.NewClient(key)
	must(t, err)

	eventually(t, "the third pod has failed to write to the receiver", func() error {
		status, err := stranger.Wait(t.Context(), moverAddress(third), moverapi.Job{Task: moverapi.Final, Receiver: moverAddress(&receiver)})
		if err == nil && (status.Failure == nil || status.Failure.Cause != moverapi.Unreachable) {
			err = fmt.Errorf("its job is %+v", status)
		}
		return err
	})
	if status, err := stranger.Do(t.Context(), moverAddress(&sender), moverapi.Job{Task: moverapi.Final, Receiver: moverAddress(third)}); err == nil {
		t.Errorf("the sender took a job to copy to the third pod: %+v", status)
	}
	if files := h.kubectl("exec", receiver.Name, "--", "ls", "/target/0"); files != "log\n" {
		t.Errorf("the new volume has %q, want only the member's log", files)
	}
	h.delete("pod/third")
	h.wantEnd()
	if _, err := h.move(); err != nil {
		t.Errorf("the third pod has ended the move: %v", err)
	}
}

// The lab enforces no NetworkPolicy, so a node drops the packets as one would.
func TestCopyIsRefusedBeforeAnythingStopsIfPacketsAreDropped(t *testing.T) {
	withTools(t, toolsImage)
	for name, node := range map[string]string{"FromTheController": "n2", "BetweenTheMovers": "n3"} {
		t.Run(name, func(t *testing.T) {
			s := newSwapScene(t, wrapped)
			s.startMemberOn("n2")
			lab(t, "node", node, "nft", fmt.Sprintf("add table ip movers; add chain ip movers forward { type filter hook forward priority 0; }; "+
				"add rule ip movers forward iifname eth0 tcp dport %d drop", moverapi.Port))
			t.Cleanup(func() { lab(t, "node", node, "nft", "delete table ip movers") })
			s.wantRefusedUndisturbed([]string{"--zone", zoneB, "--method", "copy"}, "(Network)", "NetworkPolicy", strconv.Itoa(moverapi.Port))
		})
	}
}

func TestImageThatCannotBePulledEndsACopyButNoRestore(t *testing.T) {
	withTools(t, "localhost/missing:lab")
	s := newSwapScene(t, wrapped)
	s.startMemberOn("n2")
	s.wantRefusedUndisturbed([]string{"--method", "copy"}, "(NoTools)", "localhost/missing:lab", "correct --tools-image")

	s.ordinal("snapshot", "db-0", "--name", "early")
	said, err := s.try("restore", "db-0", "--from", "early")
	must(t, err)
	wantSaid(t, said, "were not mounted on trial")
	s.wantNothingLeft()
	s.delete("volumesnapshots", "--all")
}
