package fakenode

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// DeletePod returns once that very pod has gone. kubectl delete can wait for ever on one that is replaced at once.
func (w *World) DeletePod(name string) {
	w.t.Helper()
	pod := &corev1.Pod{}
	rig.OK(w.t, w.Get(name, pod))
	rig.OK(w.t, w.API.Delete(w.t.Context(), pod))
	rig.Eventually(w.t, func() error {
		now := &corev1.Pod{}
		if err := w.Get(name, now); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		return rig.Is("pod "+name+" has gone", now.UID != pod.UID, true)
	})
}
