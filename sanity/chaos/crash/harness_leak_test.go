//go:build api

package crash

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// wantNoLeak checks that all that is left of a story is in use, or is kept and will expire.
func (r *run) wantNoLeak() {
	r.t.Helper()
	r.WantTidy()
	fakenode.Eventually(r.t, func() error {
		return errors.Join(r.leakedVolume(), r.leakedSnapshot(), r.leakedMover(), r.unfinishedSwap())
	})
}

func (r *run) leakedVolume() error {
	var pvs corev1.PersistentVolumeList
	problems := []error{r.API.List(r.t.Context(), &pvs)}
	var accounted []string
	for _, pv := range pvs.Items {
		if !r.owns(&pv) {
			continue
		}
		accounted = append(accounted, pv.Spec.CSI.VolumeHandle)
		note, err := retention.Read(&pv)
		record := &v1alpha1.VolumeRecord{}
		problems = append(problems, err, r.Get(pv.Name, record))
		switch {
		case pv.Status.Phase == corev1.VolumeBound && slices.Contains(append(r.ClaimsOf(0), r.claim()), pv.Spec.ClaimRef.Name):
			problems = append(problems, rig.Is("the state of bound "+pv.Name, record.Status.State, v1alpha1.Created))
		case note.Kept() && note.Swap == nil:
			problems = append(problems, rig.Is("the state of kept "+pv.Name, record.Status.State, v1alpha1.Kept))
		case note != nil && note.LeftBehind && (r.story.retain || pv.Name == r.spare()):
			problems = append(problems, rig.Is("the state of retained "+pv.Name, record.Status.State, v1alpha1.LeftBehind))
		default:
			problems = append(problems, fmt.Errorf("PV %s is neither bound nor kept: %s, with the note %+v", pv.Name, pv.Status.Phase, note))
		}
	}
	slices.Sort(accounted)
	return errors.Join(append(problems, rig.Is("the backend's volumes", fmt.Sprint(slices.Sorted(maps.Keys(r.Volumes()))), fmt.Sprint(accounted)))...)
}

func (r *run) leakedSnapshot() error {
	var all snapshotv1.VolumeSnapshotList
	r.List(&all)
	for _, snapshot := range all.Items {
		if snapshot.Labels[v1alpha1.SwapLabel] != "" && snapshot.Annotations[v1alpha1.KeptUntilAnnotation] == "" {
			return fmt.Errorf("the swap's snapshot %s will never expire", snapshot.Name)
		}
	}
	return rig.Is("the backend's snapshots", len(r.Snapshots()), len(all.Items))
}

func (r *run) leakedMover() error {
	var pods corev1.PodList
	var secrets corev1.SecretList
	r.List(&pods, client.HasLabels{v1alpha1.MoverLabel})
	r.List(&secrets, client.HasLabels{v1alpha1.MoverLabel})
	return errors.Join(rig.Is("the movers", len(pods.Items), 0), rig.Is("their Secrets", len(secrets.Items), 0))
}

func (r *run) unfinishedSwap() error {
	var all v1alpha1.VolumeSwapList
	problems := []error{r.API.List(r.t.Context(), &all, client.InNamespace(r.Namespace))}
	for _, swap := range all.Items {
		problems = append(problems, rig.Is("the step of "+swap.Name, swap.Status.Step, v1alpha1.StepDone), rig.Is("its finalizers", len(swap.Finalizers), 0))
	}
	return errors.Join(problems...)
}
