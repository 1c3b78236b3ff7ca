package controller

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestTaintCoversOnlyHoldsThatAreSurelyOlder(t *testing.T) {
	now := time.Now()
	taint := seenTaint{node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "100"}}, seen: now}
	for name, c := range map[string]struct {
		version  string
		admitted time.Duration
		want     bool
	}{
		"older":                            {"99", -time.Hour, true},
		"newer, from a clock that is slow": {"101", -time.Hour, false},
		"newer, from another etcd":         {"7", time.Second, false},
		"a version that is no number":      {"", -time.Hour, false},
	} {
		hold := &v1alpha1.VolumeHold{ObjectMeta: metav1.ObjectMeta{ResourceVersion: c.version}}
		hold.Spec.Admissions = []v1alpha1.Admission{
			{Time: metav1.NewTime(now.Add(-time.Hour))}, {Time: metav1.NewTime(now.Add(c.admitted))},
		}
		if got := taint.covers(hold); got != c.want {
			t.Errorf("%s: covers = %v, want %v", name, got, c.want)
		}
	}
}
