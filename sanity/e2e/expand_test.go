//go:build e2e && full

package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestVolumeGrowsUnderARunningPod(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	first, v := s.startFirstWriter()
	s.kubectl("patch", "pvc", "data", "--patch", `{"spec": {"resources": {"requests": {"storage": "16Mi"}}}}`)
	eventually(t, "the claim has grown", func() error {
		var claim corev1.PersistentVolumeClaim
		must(t, s.get("data", &claim))
		if size := claim.Status.Capacity.Storage().String(); size != "16Mi" {
			return fmt.Errorf("it has %s", size)
		}
		return nil
	})
	s.wantTurns(v, first)
}
