// Package capture takes a named snapshot of members, which is one VolumeSnapshot of each of their claims, and deletes
// older snapshots of the same series.
package capture

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/quiesce"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
)

// Options are the flags of the verb snapshot.
type Options struct {
	Name, Class string
	Retain      snapshots.Retention
	AllowSkew   bool
	// CutsBeforeReady names VolumeSnapshotClasses whose snapshots count as cut at their creation time, whatever the profile says.
	CutsBeforeReady []string
	// DriverErrorWait is how long a driver's refusal must last to count as final.
	DriverErrorWait time.Duration
}

// A Request asks for one named snapshot.
type Request struct {
	Options
	// Series is what the user named, as in sts/db or db-1. Retain counts only the snapshots of one series.
	Series string
	// Members are of one set. Claims are those of its namespace.
	Members []member.Member
	Claims  []*corev1.PersistentVolumeClaim
	// NeedController fails if the cluster is known to have no controller, which an in-tree PV needs.
	NeedController func(context.Context) error
	// Hook is held through Exec while the snapshot is cut.
	Hook hook.Hook
	Exec quiesce.Exec
}

// A Reporter tells the user what a job does, and words the commands that the job suggests.
type Reporter interface {
	Sayf(format string, args ...any)
	Warn(message string)
	// Show says what a step waits for, and End that the step is over.
	Show(step, waitingFor string)
	End()
	KubectlIn(namespace string, args ...string) advice.Command
}

// A Job is one named snapshot, while it is being taken.
type Job struct {
	Request
	api      client.Client
	reporter Reporter
	set      member.Set
	pending  []*claimSnapshot
}

// Prepare makes every check that can refuse the snapshot, and gives it a name if it has none.
// It changes only what earlier jobs have left unconfirmed, and old snapshots that must go to stay within the driver's limit.
// The end of waiting stops only the wait for them to go.
func Prepare(ctx, waiting context.Context, api client.Client, reporter Reporter, request Request) (*Job, error) {
	j := &Job{Request: request, api: api, reporter: reporter, set: request.Members[0].Set}
	steps := []func(context.Context) error{j.draftAll, j.readProfiles, j.settleLeftovers, j.chooseName, j.draftStandIns, j.checkHook}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return j, j.fitWithinLimits(ctx, waiting)
}

// draftAll drafts a VolumeSnapshot of each claim, with no name yet.
func (j *Job) draftAll(ctx context.Context) error {
	var unchecked error
	for _, slot := range member.SlotsOf(j.Members) {
		draft, err := j.draft(slot)
		if err != nil {
			return err
		}
		if err := j.readSource(ctx, draft); apierrors.IsForbidden(err) {
			unchecked = err
		} else if err != nil {
			return err
		}
		switch skewed, err := j.skewed(ctx, slot.Member); {
		case err != nil:
			return err
		case skewed && !j.AllowSkew:
			return fmt.Errorf("member %s is running and has several claims, which are not captured at one instant; "+
				"give it a hook with --hook, stop it first, or if it can recover from that, add --allow-skew", slot.Name())
		case skewed:
			draft.Annotations[v1alpha1.SkewAnnotation] = "true"
		}
		j.pending = append(j.pending, draft)
	}
	if unchecked != nil && j.Class == "" {
		j.reporter.Warn("could not check the snapshot class, so Kubernetes will: " + unchecked.Error())
	}
	return nil
}

func (j *Job) draft(slot member.Slot) (*claimSnapshot, error) {
	claim, err := slot.FindClaim(j.Claims)
	if err != nil {
		return nil, err
	}
	if claim.DeletionTimestamp != nil {
		return nil, advice.Errorf(j.reporter.KubectlIn(j.set.Namespace, "ordinal", "explain", slot.Name()),
			"claim %s is being deleted, so Kubernetes will not snapshot it; do not restart its pod, and see how to save its data with:", claim.Name)
	}
	ordinal := func(m member.Member) string { return strconv.Itoa(int(m.Ordinal)) }
	v := &snapshotv1.VolumeSnapshot{ObjectMeta: metav1.ObjectMeta{
		Namespace: j.set.Namespace,
		Labels: map[string]string{
			v1alpha1.SetLabel: j.set.Label(), v1alpha1.TemplateLabel: slot.TemplateLabel(), v1alpha1.OrdinalLabel: ordinal(slot.Member),
		},
		Annotations: map[string]string{v1alpha1.OrdinalsAnnotation: strings.Join(sift.Map(j.Members, ordinal), ",")},
	}}
	v.Spec.Source.PersistentVolumeClaimName = &claim.Name
	if j.Class != "" {
		v.Spec.VolumeSnapshotClassName = new(j.Class)
	}
	if j.Name == "" || !j.Retain.IsZero() {
		v.Annotations[v1alpha1.SeriesAnnotation] = j.Retain.SeriesOf(j.Series)
	}
	// The claim's annotations are all that a user has who may not read PVs.
	migratedTo := claim.Annotations[storagehelpers.AnnMigratedTo]
	driver := cmp.Or(migratedTo, claim.Annotations[storagehelpers.AnnStorageProvisioner])
	return &claimSnapshot{VolumeSnapshot: v, claim: claim, driver: driver, inTree: migratedTo != ""}, nil
}

// readSource fills in the draft's volume, its driver and its snapshot class, as far as the user may read them.
func (j *Job) readSource(ctx context.Context, draft *claimSnapshot) error {
	claim := draft.claim
	pv, err := lookup.Find[corev1.PersistentVolume](ctx, j.api, "", claim.Spec.VolumeName)
	if err != nil {
		return fmt.Errorf("read PV %q: %w", claim.Spec.VolumeName, err)
	}
	if !volumes.Bound(claim, pv) {
		return fmt.Errorf("claim %q is not bound, so it has nothing to snapshot; name only members whose claims are", claim.Name)
	}
	disk := volumes.HeldUnder(pv)
	draft.inTree, draft.driver, draft.Annotations[v1alpha1.SourceVolumeAnnotation] = pv.Spec.CSI == nil, disk.Driver, disk.ID
	class, err := source.SnapshotClass(ctx, j.api, pv, j.Class)
	if err == nil {
		draft.Spec.VolumeSnapshotClassName = &class
	}
	return err
}

// readProfiles takes the built-in profile where the user may not read CSIDrivers.
func (j *Job) readProfiles(ctx context.Context) error {
	profiles := map[string]profile.Profile{}
	for _, draft := range j.pending {
		facts, seen := profiles[draft.driver]
		if !seen {
			var err error
			facts, err = lookup.Profile(ctx, j.api, draft.driver)
			if apierrors.IsForbidden(err) {
				facts, err = profile.For(draft.driver, nil)
			}
			if err != nil {
				return fmt.Errorf("read CSIDriver %q: %w", draft.driver, err)
			}
		}
		profiles[draft.driver], draft.profile = facts, facts
	}
	return nil
}

// skewed tells whether m may write to one claim between the snapshots of two.
func (j *Job) skewed(ctx context.Context, m member.Member) (bool, error) {
	if len(m.Slots()) == 1 || j.hooked() {
		return false, nil
	}
	pods, err := lookup.MemberPods(ctx, j.api, j.set.Namespace, m.Name(), sift.Map(m.Slots(), member.Slot.Claim)...)
	if err != nil {
		return false, fmt.Errorf("read pod %q: %w", m.Name(), err)
	}
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" && !lifecycle.PodEnded(pod) }), nil
}

// chooseName refuses a name that one of the set's snapshots has. With no name given, it makes one from the time.
func (j *Job) chooseName(ctx context.Context) error {
	all, err := List(ctx, j.api, j.set.Namespace)
	if err != nil {
		return err
	}
	used := groupByName(all, j.set.Label())
	if used[j.Name] != nil {
		return advice.Errorf(j.kubectl("delete", v1alpha1.SnapshotLabel), "%s already has a snapshot %q; choose another name, or delete it with:", j.set.Title(), j.Name)
	}
	var begun []string
	for _, v := range all {
		if snapshots.Unconfirmed(v) && v.Labels[v1alpha1.SetLabel] == j.set.Label() {
			begun = append(begun, v.Labels[v1alpha1.UnconfirmedLabel])
		}
	}
	if slices.Contains(begun, j.Name) {
		return advice.Errorf(j.kubectl("delete", v1alpha1.UnconfirmedLabel),
			"%s has an unconfirmed snapshot %q; choose another name, or if no command is still taking it, delete it with:", j.set.Title(), j.Name)
	}
	// A claim that is mounted by name has the snapshots of deploy/NAME and of pvc/NAME alike.
	var shared []string
	for _, slot := range (member.Member{Set: j.set}).Slots() {
		shared = append(shared, snapshots.Shelf(all).Names(slot)...)
	}
	if slices.Contains(shared, j.Name) {
		return fmt.Errorf("a claim of %s already has a snapshot %q, which was taken of another target; choose another name", j.set.Title(), j.Name)
	}
	taken := slices.Concat(begun, shared)
	for at := time.Now().UTC(); j.Name == "" || used[j.Name] != nil || slices.Contains(taken, j.Name); at = at.Add(time.Second) {
		j.Name = at.Format("20060102-150405")
	}
	for _, draft := range j.pending {
		draft.Name, draft.Labels[v1alpha1.SnapshotLabel] = draft.claim.Name+"-"+j.Name, j.Name
	}
	return nil
}

// kubectl is a command on the VolumeSnapshots that have the job's name in a label.
func (j *Job) kubectl(verb, label string) advice.Command {
	selector := fmt.Sprintf("%s=%s,%s=%s", v1alpha1.SetLabel, j.set.Label(), label, j.Name)
	return j.reporter.KubectlIn(j.set.Namespace, verb, "volumesnapshots", "-l", selector)
}
