package selftest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// Cleanup removes what the run of that name has left. All that it needs to know is in the cluster.
func Cleanup(ctx context.Context, s *session.Session, name string, o Options) error {
	r := newRun(s, name, o)
	var classes storagev1.StorageClassList
	if err := r.API.List(ctx, &classes, client.HasLabels{v1alpha1.SelftestLabel}); err != nil {
		return fmt.Errorf("list StorageClasses: %w", err)
	}
	runs := sift.Only(lookup.Pointers(classes.Items), func(c *storagev1.StorageClass) bool { return gate.Selftest{Copy: c}.Owns(c.Name) })
	if r.copy = sift.Named(runs, name); r.copy == nil {
		return fmt.Errorf("there is no selftest %.253q to remove; %s", name,
			text.Choices("selftests", sift.Map(runs, (*storagev1.StorageClass).GetName)))
	}
	question := fmt.Sprintf("Remove the namespace, StorageClass, volumes and snapshots of selftest %s, which began %s ago. "+
		"If it still runs, it will fail.",
		name, page.Age(r.copy.CreationTimestamp.Time))
	if err := s.Confirm(page.Line("", question), o.Yes); err != nil {
		return err
	}
	return r.cleanUp(ctx)
}

func (r *run) cleanupCommand() advice.Command {
	return r.Kubectl("ordinal", "selftest", "--cleanup", r.name)
}

func (r *run) evidence() gate.Selftest { return gate.Selftest{Copy: r.copy} }

// cleanUp removes the class last, so that it can be run again until it has succeeded.
func (r *run) cleanUp(ctx context.Context) error {
	r.begin("Removing everything")
	for _, stage := range []func(context.Context) error{
		r.removeSwaps,
		func(ctx context.Context) error {
			// Together, since some drivers delete a volume only after its snapshots, and others a snapshot only after its clones.
			volumesErr, snapshotsErr := r.removeVolumes(ctx), r.removeSnapshots(ctx)
			return cmp.Or(volumesErr, snapshotsErr)
		},
		r.removeNamespace,
		r.removePVs, // a slow driver may have finished another volume meanwhile
		r.removeRecords,
		r.removeClass,
	} {
		if err := r.await(ctx, stage); err != nil {
			r.progress.End()
			return advice.Errorf(r.cleanupCommand(), "not everything was removed (%v); go on with:", err)
		}
	}
	r.progress.End()
	if len(r.leftPVs) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(r.leftPVs))
	for _, name := range names {
		r.Warn(fmt.Sprintf("PV %s is left at Retain: %s", name, r.leftPVs[name]))
	}
	return advice.Errorf(r.Kubectl(append([]string{"delete", "pv"}, names...)...),
		"the volumes of %d PVs were not deleted; look at them in your storage, and then remove the PVs, "+
			"which touches no file, with:", len(names))
}

// dataless are the kinds whose deletion destroys no data, and so needs no gate.
type dataless interface {
	client.Object
	*v1alpha1.VolumeSwap | *appsv1.StatefulSet | *corev1.Pod | *v1alpha1.VolumeRecord | *storagev1.StorageClass
}

// remove returns nil if there are no objects, and otherwise deletes them and waits.
func remove[T dataless](ctx context.Context, c client.Writer, kind string, objects []T) error {
	for _, dataless := range objects {
		if dataless.GetDeletionTimestamp() != nil {
			continue
		}
		if err := c.Delete(ctx, dataless, client.Preconditions{UID: new(dataless.GetUID())}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("delete %s %s: %w", kind, dataless.GetName(), err)
		}
	}
	if len(objects) > 0 {
		return step.Waiting("%s %s to go", kind, objects[0].GetName())
	}
	return nil
}

// list reads the run's namespace. A kind that the cluster lacks has no objects.
func (r *run) list(ctx context.Context, into client.ObjectList) error {
	if err := r.API.List(ctx, into, client.InNamespace(r.name)); !lookup.KindMissing(err) {
		return err
	}
	return nil
}

// removeSwaps cancels one that is running. The controller needs the set and its claims to put everything back.
func (r *run) removeSwaps(ctx context.Context) error {
	var swaps v1alpha1.VolumeSwapList
	if err := r.list(ctx, &swaps); err != nil {
		return err
	}
	return remove(ctx, r.API, "VolumeSwap", lookup.Pointers(swaps.Items))
}

func (r *run) removeWorkloads(ctx context.Context) error {
	var sets appsv1.StatefulSetList
	var pods corev1.PodList
	if err := cmp.Or(r.list(ctx, &sets), r.list(ctx, &pods)); err != nil {
		return err
	}
	if err := remove(ctx, r.API, "StatefulSet", lookup.Pointers(sets.Items)); err != nil {
		return err
	}
	return remove(ctx, r.API, "pod", lookup.Pointers(pods.Items))
}

func (r *run) removeNamespace(ctx context.Context) error {
	namespace, err := lookup.Find[corev1.Namespace](ctx, r.API, "", r.name)
	if namespace == nil {
		return err
	}
	if namespace.DeletionTimestamp == nil {
		var claims corev1.PersistentVolumeClaimList
		var snapshots snapshotv1.VolumeSnapshotList
		if err := cmp.Or(r.list(ctx, &claims), r.list(ctx, &snapshots)); err != nil {
			return err
		}
		request := gate.SelftestNamespace{Run: r.evidence(), Namespace: namespace, Empty: len(claims.Items)+len(snapshots.Items) == 0}
		if err := obeyed(destroy.SelftestNamespace(ctx, r.API, request)); err != nil {
			return err
		}
	}
	return step.Waiting("namespace %s to go", r.name)
}

// removeRecords is for the records of a member's volumes, which would otherwise outlive those by weeks.
func (r *run) removeRecords(ctx context.Context) error {
	var records v1alpha1.VolumeRecordList
	if err := r.API.List(ctx, &records); err != nil && !lookup.KindMissing(err) {
		return err
	}
	return remove(ctx, r.API, "VolumeRecord", sift.Only(lookup.Pointers(records.Items), func(record *v1alpha1.VolumeRecord) bool {
		return record.Spec.Claim != nil && record.Spec.Claim.Namespace == r.name && r.leftPVs[record.Name] == ""
	}))
}

func (r *run) removeClass(ctx context.Context) error {
	class, err := lookup.Find[storagev1.StorageClass](ctx, r.API, "", r.name)
	if class == nil {
		return err
	}
	return remove(ctx, r.API, "StorageClass", []*storagev1.StorageClass{class})
}

// obeyed turns the gate's no into the end of a wait.
func obeyed(refusal *gate.Refusal, err error) error {
	if refusal != nil {
		return &stuckError{refusal.Message}
	}
	return err
}
