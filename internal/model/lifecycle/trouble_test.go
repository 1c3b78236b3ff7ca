package lifecycle

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPodThatKubeletNeverRemovesKeepsTheNextFromStarting(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		phase corev1.PodPhase
		grace int64
		left  time.Duration
		stuck bool
	}{
		"ended, and past its grace period":   {corev1.PodSucceeded, 30, -time.Second, true},
		"ended, and within its grace period": {corev1.PodSucceeded, 30, time.Second, false},
		"confirmed":                          {corev1.PodSucceeded, 0, -time.Second, false},
		"still running":                      {corev1.PodRunning, 30, -time.Second, false},
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{Phase: c.phase}}
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(now.Add(c.left))), &c.grace
		if why := CannotStart(pod, now); (why != "") != c.stuck {
			t.Errorf("%s: the cause is %q, want stuck to be %t", name, why, c.stuck)
		}
	}
}
