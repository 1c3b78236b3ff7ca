package rewrite_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestLatestTakesNewestReadySnapshotEveryTime(t *testing.T) {
	s := newScene(t, initial("latest"))
	claim := s.claim("data", 0)
	s.refuses(rig.Request(claim), "has no VolumeSnapshot", "latest-or-empty")

	byHand, _ := s.snapshot("by-hand", "data", 0, 2021)
	byHand.Labels = nil
	s.snapshot("old", "data", 0, 2020)
	unready, _ := s.snapshot("unready", "data", 0, 2022)
	unready.Status.ReadyToUse = new(false)
	ofSwap, _ := s.snapshot("of-swap", "data", 0, 2023)
	ofSwap.Labels[v1alpha1.SwapLabel] = "move-1"
	s.snapshot("other-member", "data", 1, 2024)
	s.startsFrom(claim, "by-hand-data-db-0")

	unready.Status.ReadyToUse = new(true)
	s.Remove(claim)
	s.startsFrom(s.claim("data", 0), "unready-data-db-0")
}

func TestLatestOrEmptyStartsEmptyOnlyWithNoSnapshot(t *testing.T) {
	s := newScene(t, initial("latest-or-empty"))
	empty := s.claim("data", 0)
	s.startsFrom(empty, "")
	s.snapshot("later", "data", 0, 2020)
	s.startsFrom(empty, "") // a retry

	snapshot, _ := s.snapshot("slow", "data", 1, 2020)
	snapshot.Status.ReadyToUse = new(false)
	waiting := s.claim("data", 1)
	s.refuses(rig.Request(waiting), "no VolumeSnapshot of claim data-db-1 is ready")
	snapshot.Status.ReadyToUse = new(true)
	s.Add()
	s.startsFrom(waiting, "slow-data-db-1")
}

func TestSeveralClaimsStartFromOneWholeSnapshot(t *testing.T) {
	s := newScene(t, initial("latest-or-empty"), "log")
	data, log := s.claim("data", 0), s.claim("log", 0)
	s.snapshot("half", "data", 0, 2022)
	s.refuses(rig.Request(data), "no named snapshot has a ready VolumeSnapshot of each")
	s.refuses(rig.Request(log), "no named snapshot has a ready VolumeSnapshot of each")

	s.snapshot("whole", "data", 0, 2020)
	s.snapshot("whole", "log", 0, 2020)
	s.startsFrom(data, "whole-data-db-0")
	s.snapshot("half", "log", 0, 2022) // becomes whole between the two claims
	s.startsFrom(log, "whole-log-db-0")

	s.Remove(data, log)
	s.startsFrom(s.claim("log", 0), "half-log-db-0")
	s.startsFrom(s.claim("data", 0), "half-data-db-0")
}

func TestMemberDoesNotStartHalfRestored(t *testing.T) {
	s := newScene(t, initial("safe"), "log")
	s.snapshot("safe", "data", 0, 2020)
	s.snapshot("other", "log", 0, 2020)
	data, log := s.claim("data", 0), s.claim("log", 0)
	s.startsFrom(data, "safe-data-db-0")
	for _, annotations := range []map[string]string{nil, {v1alpha1.InitialSnapshotAnnotation: "other"}} {
		s.set.Annotations = annotations
		s.Add()
		s.refuses(rig.Request(log), "so that they start alike")
	}

	// Deleting all claims would then give one its restored volume back, and the other an empty one.
	s.set.Annotations = map[string]string{v1alpha1.ReuseAnnotation: "true"}
	s.Add()
	s.refuses(rig.Request(log), "put it back", "starts UNLIKE the others")
}

// Were this refused, the remedy would be to delete the claim that has the member's data.
func TestNewClaimDoesNotFollowASiblingThatGotAnOldVolumeBack(t *testing.T) {
	s := newScene(t, initial("safe"), "log")
	s.snapshot("safe", "data", 0, 2020)
	data, log := s.claim("data", 0), s.claim("log", 0)
	s.startsFrom(data, "safe-data-db-0")

	pv := rig.PV(s.record(data).Name, rig.DriverName, "old", data, corev1.ReadWriteOnce)
	now := time.Now()
	data.Spec.VolumeName, s.set.Annotations = pv.Name, nil
	data.CreationTimestamp, log.CreationTimestamp, pv.CreationTimestamp = metav1.NewTime(now), metav1.NewTime(now), metav1.NewTime(now.Add(time.Second))
	s.Add(pv)
	s.refuses(rig.Request(log), "so that they start alike")

	pv.CreationTimestamp = metav1.NewTime(now.Add(-time.Hour))
	s.Add()
	s.startsFrom(log, "")
}
