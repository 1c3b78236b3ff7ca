package rollout

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Stage is how far Kubernetes has come with growing a claim.
type Stage string

// The stages. A rollout's status stores them.
const (
	// Unanswered means that no resizer has taken the claim up. A class may allow expansion though its driver has none.
	Unanswered Stage = "Unanswered"
	// Expanding means that the driver is at work on the volume or its file system.
	Expanding Stage = "Expanding"
	// Failing means that the driver has refused to expand the volume, which may pass.
	Failing Stage = "Failing"
	// Infeasible means that it never will.
	Infeasible Stage = "Infeasible"
	// FileSystem means that the volume has grown, and kubelet has not grown its file system.
	FileSystem Stage = "FileSystem"
	// Grown is the end.
	Grown Stage = "Grown"
)

// StageOf reads a claim that asks for size. cause is what the resizer or kubelet has reported, if anything.
// The file system of a claim that is not mounted grows at its next mount, so such a claim is grown once its volume is.
func StageOf(claim *corev1.PersistentVolumeClaim, size resource.Quantity, mounted bool) (stage Stage, cause string) {
	has := map[corev1.PersistentVolumeClaimConditionType]bool{}
	for _, c := range claim.Status.Conditions {
		has[c.Type] = c.Status == corev1.ConditionTrue
		if c.Type == corev1.PersistentVolumeClaimControllerResizeError || c.Type == corev1.PersistentVolumeClaimNodeResizeError {
			cause = c.Message
		}
	}
	status := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	// What the status says of an earlier, smaller request is not about this one.
	allocated, noted := claim.Status.AllocatedResources[corev1.ResourceStorage]
	stale := noted && allocated.Cmp(size) < 0
	switch {
	case claim.Status.Capacity.Storage().Cmp(size) >= 0:
		return Grown, ""
	case status == corev1.PersistentVolumeClaimControllerResizeInfeasible, status == corev1.PersistentVolumeClaimNodeResizeInfeasible:
		if stale {
			return Failing, cause
		}
		return Infeasible, cause
	case has[corev1.PersistentVolumeClaimControllerResizeError]:
		return Failing, cause
	case status == corev1.PersistentVolumeClaimNodeResizeInProgress && cause == "" && mounted:
		return Expanding, ""
	case has[corev1.PersistentVolumeClaimFileSystemResizePending], status == corev1.PersistentVolumeClaimNodeResizePending:
		if mounted {
			return FileSystem, cause
		}
		if !stale {
			return Grown, ""
		}
	case has[corev1.PersistentVolumeClaimResizing], status == corev1.PersistentVolumeClaimControllerResizeInProgress:
		return Expanding, ""
	}
	return Unanswered, ""
}

// Patience is how long each kind of silence has to last.
type Patience struct {
	// Error is for a driver's refusal, and Silence for a resizer or a kubelet that does nothing.
	Error, Silence time.Duration
}

// Growth is a claim that has been at one stage for some time.
type Growth struct {
	Stage  Stage
	Cause  string
	Lasted time.Duration
	// Restarted is true if the pod has been restarted for it.
	Restarted bool
}

// Next says whether the pod has to restart, or why the growth is given up. With neither, the rollout waits.
func (g Growth) Next(p Patience) (restart bool, whyGiveUp string) {
	cause := cmp.Or(g.Cause, "no reason was given")
	switch {
	case g.Stage == Infeasible, g.Stage == Failing && g.Lasted >= p.Error:
		return false, "the driver has refused to expand the volume: " + cause
	case g.Lasted < p.Silence:
	case g.Stage == Unanswered:
		return false, fmt.Sprintf("nothing has begun to expand the volume in %s", p.Silence)
	case g.Stage == FileSystem && g.Restarted:
		return false, "the file system has not grown after a restart: " + cause
	case g.Stage == FileSystem && g.Cause != "" && !strings.Contains(g.Cause, "FailedPrecondition"):
		// Any error but "it is in use" would also keep the next pod from mounting the volume.
		return false, "kubelet cannot grow the file system: " + cause
	case g.Stage == FileSystem:
		return true, ""
	}
	return false, ""
}
