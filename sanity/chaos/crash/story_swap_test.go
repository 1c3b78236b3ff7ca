//go:build api

package crash

import (
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// The one member of a story's set, and its claim.
const (
	memberName = "db-0"
	claimName  = "data-db-0"
)

// story is something that a user does.
type story struct {
	name string
	// tell calls arm where the writes that are points begin. It returns the check of the outcome.
	tell func(*run) (check func())
	// claim is the story's claim, if that is not claimName.
	claim string
	// retain gives the class the reclaim policy Retain.
	retain bool
	// available sends a copy to a PV that was made by hand.
	available bool
	// raced is a write that Kubernetes may make before the controller does, in this story alone.
	raced string
}

var (
	restore = story{name: "restore", tell: tellRestore}
	undo    = story{name: "undo", tell: tellUndo}
	stories = []story{
		restore, undo,
		{name: "move", tell: tellMove},
		{name: "cancel", tell: tellCancel},
		{name: "keep", tell: tellKeep},
		{name: "keep-retained", tell: tellKeep, retain: true},
		{name: "reuse", tell: tellReuse},
	}
)

func tellRestore(r *run) func() {
	r.Run(r.DB)
	safe := r.Snapshot(0)[claimName]
	before := r.State()
	r.arm()
	r.Succeeds(r.NewSwap(v1alpha1.SwapSource{Snapshot: "safe"}, 0))
	return func() {
		r.WantContents(claimName, safe)
		r.WantSwapped(before, 0)
		r.wantVolumes(2)
	}
}

// tellMove goes on to the expiry of what the move has kept.
func tellMove(r *run) func() {
	r.Run(r.DB)
	before := r.State()
	move, zone := r.NewMove(0)
	r.arm()
	r.Succeeds(move)
	r.WantSwapped(before, 0)
	r.wantVolumes(2)
	var own snapshotv1.VolumeSnapshotList
	r.List(&own, client.HasLabels{v1alpha1.SwapLabel})
	rig.OK(r.t, r.leakedSnapshot())
	for _, snapshot := range own.Items {
		r.Change(&snapshot, func() { snapshot.Annotations[v1alpha1.KeptUntilAnnotation] = time.Now().UTC().Format(time.RFC3339) })
		r.AwaitGone(snapshot.Name, &snapshotv1.VolumeSnapshot{})
	}
	old := before.PVs[claimName].Name
	r.endKeep(old)
	r.AwaitGone(old, &corev1.PersistentVolume{})
	return func() {
		r.WantEveryWrite(claimName)
		volume := r.Volume(claimName)
		rig.OK(r.t, rig.Is("zone", volume.Zone, zone))
		r.AwaitBackend([]string{volume.ID}, nil)
	}
}

func tellUndo(r *run) func() {
	r.Run(r.DB)
	first := r.State()
	r.Succeeds(r.NewSwap(v1alpha1.SwapSource{Empty: true}, 0))
	r.WantSwapped(first, 0)
	before, wanted := r.State(), first.PVs[claimName]
	contents := r.Volumes()[wanted.Spec.CSI.VolumeHandle].Writes
	r.arm()
	r.Succeeds(r.NewSwap(v1alpha1.SwapSource{Volumes: map[string]string{claimName: wanted.Name}}, 0))
	return func() {
		r.WantContents(claimName, contents)
		r.WantSwapped(before, 0)
		r.AwaitBackend(before.Volumes, nil)
	}
}

// tellCancel cancels a move at the last moment, when there is most to put back: the claim is on the new volume.
func tellCancel(r *run) func() {
	r.Run(r.DB)
	before := r.State()
	move, _ := r.NewMove(0)
	r.Freeze(move, func(stored *v1alpha1.VolumeSwap, w stage.Write) bool {
		claim := &corev1.PersistentVolumeClaim{}
		return stored.Status.Switching && r.Get(claimName, claim) == nil && claim.UID != stored.Spec.Replaces[claimName] && w.Resource == "volumeswaps"
	})
	r.Delete(move)
	r.arm()
	r.AwaitGone(move.Name, move)
	return func() {
		r.WantEveryWrite(claimName)
		r.WantPutBack(before)
	}
}

func (r *run) wantVolumes(count int) {
	r.t.Helper()
	fakenode.Eventually(r.t, func() error { return rig.Is("the backend's volumes", len(r.Volumes()), count) })
}
