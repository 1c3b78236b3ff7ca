//go:build e2e && full

package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func init() {
	powerStories["RebootedNodeGetsItsBlockVolumeBack"] = rebootedNodeGetsItsBlockVolumeBack
}

func rebootedNodeGetsItsBlockVolumeBack(t *testing.T, next func()) {
	s := newScene(t, staging)
	claim := newClaim("data", staging.name())
	claim.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
	s.create(claim, newBlockPod("user", "n3"))
	s.awaitRunning("user")
	const text = "written before the crash"
	s.kubectl("exec", "user", "--", "sh", "-c", `printf %s "$0" | dd of=/dev/data conv=fsync`, text)
	v := s.awaitVolume("data")

	next() // n3 is off
	// Loop devices are the machine's, so the lab has to take them away with the node.
	eventually(t, "the volume has no loop device", func() error {
		if devices := lab(t, "exec", "losetup", "--associated", labFile("storage", staging.name(), "volumes", v.id, "data")); devices != "" {
			return fmt.Errorf("it has %s", devices)
		}
		return nil
	})

	for range 3 {
		next()
	}
	eventually(t, "the pod reads its device again", func() error {
		got, err := admin.Kubectl("exec", "--namespace", s.namespace, "user", "--", "head", "-c", fmt.Sprint(len(text)), "/dev/data")
		if err == nil && got != text {
			t.Fatalf("the device starts with %q, want %q", got, text)
		}
		return err
	})
	s.wantHolder(v, "n3")
	s.wantNoRefusal()
}
