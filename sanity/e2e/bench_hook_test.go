//go:build e2e && full

package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/figure"
)

// timeHeld notes, by the node's clock, when it is taken and when it is released.
const timeHeld = `read -r from _ </proc/uptime; echo quiet; cat >/dev/null; read -r to _ </proc/uptime; echo $from $to >/tmp/held`

// BenchmarkHookPause times a hook on a member with two claims. The driver's time to cut is that of two VolumeSnapshots
// that are created by hand in the same round, until both have a creationTime.
func BenchmarkHookPause(b *testing.B) {
	s := newScene(b, unwrapped)
	set := newSet(1, unwrapped.name(), nil)
	set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim("wal", unwrapped.name()))
	mounts := &set.Spec.Template.Spec.Containers[0].VolumeMounts
	*mounts = append(*mounts, corev1.VolumeMount{Name: "wal", MountPath: "/wal"})
	s.create(set)
	s.awaitWriting("db-0", "data-db-0")

	var pause, beyond figure.Series
	cut := figure.Series{Name: "the driver's time to cut"}
	for round := range 9 {
		plain := s.timeToCut(fmt.Sprint("plain-", round), "data-db-0", "wal-db-0")
		_, err := s.try("snapshot", "db-0", "--hook", timeHeld)
		must(b, err)
		var from, to float64
		_, err = fmt.Sscan(s.kubectl("exec", "db-0", "--", "cat", "/tmp/held"), &from, &to)
		must(b, err)
		cut.Add(plain)
		pause.Add(to - from)
		beyond.Add(to - from - plain)
	}
	figure.Figure{What: "Pause under a hook", Unit: "s", Ours: pause, Beside: []figure.Series{cut}}.Save(b)
	figure.Figure{What: "Pause under a hook, beyond the driver's time to cut", Unit: "s", Ours: beyond, Target: figure.AtMost(1)}.Save(b)
}

// timeToCut is in seconds. It returns once the snapshots are ready.
func (s *scene) timeToCut(name string, claims ...string) float64 {
	start := time.Now()
	for _, claim := range claims {
		s.create(s.newSnapshot(claim+"-"+name, claim))
	}
	for _, claim := range claims {
		must(s.t, wait.PollUntilContextTimeout(s.t.Context(), 20*time.Millisecond, patience, true, func(context.Context) (bool, error) {
			var v snapshotv1.VolumeSnapshot
			err := s.get(claim+"-"+name, &v)
			return snapshots.Cut(&v), err
		}))
	}
	took := time.Since(start)
	for _, claim := range claims {
		s.awaitSnapshot(claim + "-" + name)
	}
	return took.Seconds()
}

// BenchmarkPostgreSQLWithoutAHook counts what TestEveryHookedSnapshotOfABusyPostgreSQLRestores would get without its hook.
func BenchmarkPostgreSQLWithoutAHook(b *testing.B) {
	s := newScene(b, bare)
	s.startBusyPostgres()
	good := 0.0
	for i, outcome := range s.restorePostgres("--allow-skew") {
		if outcome.err == nil {
			good++
		} else {
			b.Logf("snapshot %d: %v", i, outcome.err)
		}
	}
	what := fmt.Sprintf("Sound restores of a busy PostgreSQL, of %d snapshots without a hook", postgresSnapshots)
	figure.Figure{What: what, Unit: "snapshots", Ours: figure.Series{Samples: []float64{good}}}.Save(b)
}
