package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// PurgeOptions are the flags of purge.
type PurgeOptions struct {
	Yes     bool
	Timeout time.Duration
}

// Purge deletes the targets' volumes that have lost their claim, and the snapshots that a swap keeps. It waits until the volumes have gone.
func (s Session) Purge(ctx context.Context, targets []string, o PurgeOptions) error {
	c, err := s.read(ctx, s.Namespace, cluster.Pods, cluster.Swaps, cluster.Snapshots)
	if err != nil {
		return err
	}
	if !c.Sees(cluster.PVs, cluster.Records) {
		return errors.New("PVs and records cannot be listed: csi-ordinal is not installed, or you lack its admin role")
	}
	var d doomed
	var problems error
	for _, typed := range targets {
		problems = also(problems, s.choose(ctx, c, &d, typed))
	}
	if len(d.volumes)+len(d.snapshots) > 0 {
		if err := s.Confirm(d.question(problems), o.Yes); err != nil {
			return also(err, problems)
		}
	}
	for _, request := range d.snapshots {
		problems = also(problems, s.purgeSnapshot(ctx, request.Snapshot))
	}
	for _, v := range d.volumes {
		problems = also(problems, s.purge(ctx, v, o.Timeout))
	}
	if len(d.spared) > 0 && len(d.snapshots) == 0 {
		s.Suggest(s.KubectlIn(c.Namespace, append([]string{"ordinal", "purge"}, sift.Unique(d.spared)...)...),
			"The snapshots that a move took stay until their time is up. To delete them now:")
	}
	return problems
}

func (d doomed) question(problems error) string {
	var p page.Page
	for _, v := range d.volumes {
		p.Prose("", fmt.Sprintf("PV %s is %s: %s, %s, last of claim %s/%s.", v.PVName, v.State, v.Title(), size(v.Bytes), v.Namespace, v.ClaimName))
		if v.Note != nil && v.Note.AwaitsReady != "" {
			p.Prose("Warning: ", v.Note.AwaitsReady+" has not been Ready since the swap, so this may be its last good volume.")
		}
	}
	for _, request := range d.snapshots {
		item := describeSnapshot(request.Snapshot)
		p.Prose("", fmt.Sprintf("VolumeSnapshot %s is a move's snapshot of claim %s, taken %s.", item.VolumeSnapshot, item.Claim, page.Moment(item.Taken.Time)))
		if waits := request.Snapshot.Annotations[v1alpha1.AwaitsReadyAnnotation]; waits != "" {
			p.Prose("Warning: ", waits+" has not been Ready since the swap, so this may be the last copy of its data.")
		}
	}
	if problems != nil {
		p.Prose("Left out: ", problems.Error()+".")
	}
	p.Prose("", "This deletes the above at the backend, with all data. It cannot be undone.")
	return p.String()
}

// purgeSnapshot reads again, since a restore may have begun, or a user may have taken the snapshot over, while the question was open.
func (s Session) purgeSnapshot(ctx context.Context, shown *snapshotv1.VolumeSnapshot) error {
	now := &view{Cluster: cluster.Cluster{Namespace: shown.Namespace}}
	now.Read(ctx, s.API, cluster.Snapshots, cluster.Swaps, cluster.Claims)
	snapshot := sift.Named(now.Snapshots, shown.Name)
	if snapshot == nil || snapshot.UID != shown.UID {
		return fmt.Errorf("VolumeSnapshot %s has changed since it was shown, so it was left alone", shown.Name)
	}
	switch refusal, err := destroy.Snapshot(ctx, s.API, gate.PurgeSnapshot{Snapshot: snapshot, WantedBy: now.reader(snapshot)}); {
	case err != nil:
		return fmt.Errorf("delete VolumeSnapshot %s: %w", shown.Name, err)
	case refusal != nil:
		return fmt.Errorf("VolumeSnapshot %s was not purged: %s", shown.Name, refusal.Message)
	}
	page.Printf(s.Out, "Deleted VolumeSnapshot %s.", shown.Name)
	return nil
}

// also is errors.Join on one line.
func also(first, second error) error {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	return fmt.Errorf("%w. Also, %w", first, second)
}

// checkAsShown refuses a volume that has had a claim, or new writes, while the question was open.
func (s Session) checkAsShown(ctx context.Context, v *volume) error {
	now, err := lookup.Find[corev1.PersistentVolume](ctx, s.API, "", v.PVName)
	if err != nil {
		return fmt.Errorf("read PV %s: %w", v.PVName, err)
	}
	if now == nil || now.Annotations[v1alpha1.KeepAnnotation] != v.PV.Annotations[v1alpha1.KeepAnnotation] || !equality.Semantic.DeepEqual(now.Spec.ClaimRef, v.PV.Spec.ClaimRef) {
		return fmt.Errorf("PV %s has changed since it was shown, so it was left alone", v.PVName)
	}
	return nil
}

func (s Session) purge(ctx context.Context, v *volume, timeout time.Duration) error {
	if err := s.checkAsShown(ctx, v); err != nil {
		return err
	}
	// The UID keeps the request from reaching a later PV of this name.
	record := v.Record.DeepCopy()
	delete(v.Record.Annotations, v1alpha1.PurgeAnnotation)
	metav1.SetMetaDataAnnotation(&record.ObjectMeta, v1alpha1.PurgeAnnotation, string(v.PV.UID))
	if err := s.API.Patch(ctx, record, client.MergeFrom(v.Record)); err != nil {
		return fmt.Errorf("ask to purge PV %s: %w", v.PVName, err)
	}
	var answer v1alpha1.Entry
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		now, err := lookup.Find[v1alpha1.VolumeRecord](ctx, s.API, "", record.Name)
		if err != nil {
			return false, err
		}
		if now == nil || now.Status.State == v1alpha1.Deleted {
			answer = v1alpha1.Entry{}
			return true, nil
		}
		answer = answerIn(now)
		return answer.Reason == v1alpha1.PurgeRefused, nil
	})
	switch {
	case err == nil && answer.Reason == v1alpha1.PurgeRefused:
		return fmt.Errorf("PV %s was not purged: %s", v.PVName, answer.Message)
	case err == nil:
		page.Printf(s.Out, "Deleted %s and PV %s.", v.Title(), v.PVName)
		return nil
	case answer.Reason == v1alpha1.Purged:
		return fmt.Errorf("PV %s is purged, and its driver has not deleted %s yet; the PV's Events say why: %w", v.PVName, v.Title(), err)
	}
	return fmt.Errorf("wait for the purge of PV %s: %w; the request stands until the controller answers, or you remove the annotation %s from its VolumeRecord",
		v.PVName, err, v1alpha1.PurgeAnnotation)
}

// answerIn is the controller's last answer, once it has taken the request off. A refusal that repeats adds no entry.
func answerIn(record *v1alpha1.VolumeRecord) v1alpha1.Entry {
	if _, waits := record.Annotations[v1alpha1.PurgeAnnotation]; !waits {
		for _, e := range slices.Backward(record.Status.Timeline) {
			if e.Reason == v1alpha1.Purged || e.Reason == v1alpha1.PurgeRefused {
				return e
			}
		}
	}
	return v1alpha1.Entry{}
}
