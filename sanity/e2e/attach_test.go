//go:build e2e && full

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var (
	staging = &driver{ID: "staging", Wrapped: true, DriverFlags: []string{"--stage", "--block"}}

	// Like a cloud's disks: attached first, to a node whose ID is not its name.
	attaching = &driver{
		ID: "attaching", Wrapped: true, AttachRequired: true, Profile: "detach-fences=true",
		DriverFlags: []string{"--attach", "--stage", "--node-id=i-$(NODE_NAME)"},
	}

	bareAttaching = &driver{ID: "bare-attaching", AttachRequired: true, DriverFlags: attaching.DriverFlags}
)

func TestAttachingDriverHandsAVolumeOverAsItDoesBare(t *testing.T) {
	t.Parallel()
	onEach(t, []*driver{bareAttaching, attaching}, handOverAttachedVolume)
}

func handOverAttachedVolume(t *testing.T, d *driver) {
	s := newScene(t, d)
	first, v := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitWarning("second", "Multi-Attach", 1)

	s.delete("pod/first")
	second, _ := s.awaitWriting("second", "data")
	s.wantTurns(v, first, second)
	for _, method := range []string{"ControllerPublishVolume", "NodeStageVolume", "NodePublishVolume"} {
		s.wantCallers(method, "i-n1", "i-n2")
	}
	for _, method := range []string{"NodeUnpublishVolume", "NodeUnstageVolume", "ControllerUnpublishVolume"} {
		s.wantCallers(method, "i-n1")
	}
	s.wantNoRefusal()
}

func TestSecondNodeIsRefusedBeforeItStages(t *testing.T) {
	t.Parallel()
	s := newScene(t, staging)
	first, v := s.startFirstWriter()
	s.create(newWriter("second", "n2", "data"))
	s.awaitRefusal("second", "n1")
	s.wantCallers("NodeStageVolume", "n1")

	s.delete("pod/first")
	second, _ := s.awaitWriting("second", "data")
	s.wantTurns(v, first, second)
}

func TestBlockVolumeIsGuardedAndKeepsItsData(t *testing.T) {
	t.Parallel()
	s := newScene(t, staging)
	claim := newClaim("data", staging.name())
	claim.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	s.create(claim, newBlockPod("first", "n1"))
	s.awaitRunning("first")
	const text = "written on n1"
	s.kubectl("exec", "first", "--", "sh", "-c", `printf %s "$0" | dd of=/dev/data conv=fsync`, text)

	s.create(newBlockPod("second", "n2"))
	s.awaitRefusal("second", "n1")

	s.delete("pod/first")
	s.awaitRunning("second")
	if got := s.kubectl("exec", "second", "--", "head", "-c", fmt.Sprint(len(text)), "/dev/data"); got != text {
		t.Errorf("the device on n2 starts with %q, want %q", got, text)
	}
}

// newBlockPod idles on node, with the claim "data" as /dev/data.
func newBlockPod(name, node string) *corev1.Pod {
	pod := newWriter(name, node, "data")
	container := &pod.Spec.Containers[0]
	container.Command, container.VolumeMounts = nil, nil
	container.VolumeDevices = []corev1.VolumeDevice{{Name: "data", DevicePath: "/dev/data"}}
	return pod
}

// wantCallers fails unless the driver served the method for the claim "data" on these nodes, in this order.
func (s *scene) wantCallers(method string, want ...string) {
	s.t.Helper()
	var got []string
	for _, call := range s.calls(method, "data") {
		got = append(got, call.Node)
	}
	if got = slices.Compact(got); !slices.Equal(got, want) {
		s.t.Errorf("%s reached the driver for %s, want %s", method, strings.Join(got, ", "), strings.Join(want, ", "))
	}
}
