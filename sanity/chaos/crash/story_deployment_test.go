//go:build api

package crash

import (
	"errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// In each of these an autoscaler changes the Deployment's replicas, and a GitOps loop applies its claim.
var (
	deploymentStories = []story{
		{name: "deployment-restore", claim: stage.Files, tell: tellDeploymentRestore},
		{name: "deployment-undo", claim: stage.Files, tell: tellDeploymentUndo},
		{name: "deployment-move", claim: stage.Files, tell: tellDeploymentMove(v1alpha1.BySnapshot)},
		{name: "deployment-cancel", claim: stage.Files, tell: tellDeploymentCancel},
	}
	deploymentCopy = story{name: "deployment-copy", claim: stage.Files, tell: tellDeploymentMove(v1alpha1.ByCopy)}
)

// succeedsUnderChurn returns once swap has succeeded, and the Deployment is seen not to have been edited.
func (r *run) succeedsUnderChurn(churn rig.Churn, swap *v1alpha1.VolumeSwap) {
	stop := churn.Start(r.t)
	r.arm()
	r.Succeeds(swap)
	stop()
}

func tellDeploymentRestore(r *run) func() {
	churn := r.RunWeb()
	safe, old := r.TakeSnapshot("safe", stage.Files, nil).Writes, r.Volume(stage.Files).ID
	r.succeedsUnderChurn(churn, r.NewSwapOf(stage.Web, v1alpha1.SwapSource{VolumeSnapshots: map[string]string{stage.Files: "safe"}}, stage.Files))
	return func() {
		r.WantServedFrom(stage.Files, safe, old)
		r.WantStillOwned()
		r.wantVolumes(2)
	}
}

func tellDeploymentUndo(r *run) func() {
	churn := r.RunWeb()
	_, first := r.Bound(stage.Files)
	r.Succeeds(r.NewSwapOf(stage.Web, fromEmpty, stage.Files))
	contents, old := r.Volumes()[first.Spec.CSI.VolumeHandle].Writes, r.Volume(stage.Files).ID
	r.succeedsUnderChurn(churn, r.NewSwapOf(stage.Web, v1alpha1.SwapSource{Volumes: map[string]string{stage.Files: first.Name}}, stage.Files))
	return func() {
		r.WantServedFrom(stage.Files, contents, old)
		r.WantStillOwned()
		r.wantVolumes(2)
	}
}

func tellDeploymentMove(method v1alpha1.Method) func(*run) func() {
	return func(r *run) func() {
		churn := r.RunWeb()
		move, zone := r.NewMoveOf(stage.Web, method, stage.Files)
		r.succeedsUnderChurn(churn, move)
		return func() {
			r.WantServedWithEveryWrite(stage.Files)
			r.WantStillOwned()
			r.wantVolumes(2)
			rig.OK(r.t, errors.Join(rig.Is("zone", r.Volume(stage.Files).Zone, zone), rig.Is("method", move.Status.Method, method)))
		}
	}
}

// tellDeploymentCancel cancels a move at the last moment: the new volume is reserved, and the deleted claim is about to be let go.
func tellDeploymentCancel(r *run) func() {
	churn := r.RunWeb()
	old := r.Volume(stage.Files).ID
	move, _ := r.NewMoveOf(stage.Web, v1alpha1.BySnapshot, stage.Files)
	stop := churn.Start(r.t)
	r.Freeze(move, func(stored *v1alpha1.VolumeSwap, w stage.Write) bool {
		return stored.Status.Switching && w.Name == stage.Files
	})
	r.CancelFrozen(move)
	r.arm()
	r.AwaitGone(move.Name, move)
	stop()
	return func() {
		r.WantServedWithEveryWrite(stage.Files)
		r.WantStillOwned()
		r.AwaitBackend([]string{old}, nil)
	}
}
