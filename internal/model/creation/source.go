package creation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// eventSlack allows for an attempt's Event being a little older than its record, and for whole seconds.
const eventSlack = 2 * time.Second

// decideSource follows initial-snapshot. A request that has a source keeps it.
func (d *decider) decideSource(asked policy.InitialSnapshot) (*v1alpha1.Decision, error) {
	if d.Request.HasSource {
		return &v1alpha1.Decision{}, nil
	}
	if lead := d.leadingDecision(); lead != nil && lead.InitialSnapshot != string(asked) && (lead.Source != nil || asked != "") {
		return nil, fmt.Errorf("another claim of member %s started %s, and %s has changed since; put it back, or %s",
			d.slot.Name(), lead.Source.Describe(), v1alpha1.InitialSnapshotAnnotation, d.startOver())
	}
	decision := &v1alpha1.Decision{InitialSnapshot: string(asked)}
	if asked == "" {
		return decision, nil
	}
	snapshot, err := d.chooseSnapshot(asked)
	if err != nil {
		return nil, err
	}
	if snapshot == nil {
		d.notify(reasons.StartingEmpty, "member %s has no part in snapshot %q, so it starts empty", d.slot.Name(), asked)
		return decision, nil
	}
	if err := d.checkFirstUse(asked); err != nil {
		return nil, err
	}
	if err := d.checkNeverForwarded(); err != nil {
		return nil, err
	}
	// An added source bypasses the provisioner's checks, so Handle makes them.
	d.source = types.NamespacedName{Namespace: d.Claim.Namespace, Name: snapshot.Name}
	d.need(SourceContent)
	target := snapshots.Target{Driver: d.Driver, Bytes: cmp.Or(d.Request.RequiredBytes, d.Request.LimitBytes), Mode: d.Request.VolumeMode}
	handle, err := snapshots.Handle(snapshot, d.SourceContent, target)
	if err != nil {
		return nil, err
	}
	decision.Source = &v1alpha1.Source{VolumeSnapshot: snapshot.Name, SnapshotID: handle}
	d.notify(reasons.Restoring, "member %s starts %s", d.slot.Name(), decision.Source.Describe())
	return decision, nil
}

// chooseSnapshot returns nil for a claim that may start empty.
func (d *decider) chooseSnapshot(asked policy.InitialSnapshot) (*snapshotv1.VolumeSnapshot, error) {
	d.need(Snapshots)
	switch lead := d.leadingDecision(); {
	case d.NoSnapshotCRDs:
		return nil, fmt.Errorf("%s is set, but this cluster has no VolumeSnapshots; install the snapshot CRDs and controller",
			v1alpha1.InitialSnapshotAnnotation)
	case asked.Named():
		return d.Snapshots.Named(string(asked), *d.slot)
	case lead != nil:
		return d.follow(lead)
	}
	snapshot, err := d.Snapshots.Latest(*d.slot)
	if snapshot == nil && err == nil && asked == policy.Latest {
		err = fmt.Errorf("claim %s has no VolumeSnapshot, and will not start empty in its place; make one, or set %s to %s",
			d.Claim.Name, v1alpha1.InitialSnapshotAnnotation, policy.LatestOrEmpty)
	}
	return snapshot, err
}

// follow returns this claim's part of the snapshot that a sibling started from.
func (d *decider) follow(lead *v1alpha1.Decision) (*snapshotv1.VolumeSnapshot, error) {
	if lead.Source == nil {
		if snapshot, err := d.Snapshots.Latest(*d.slot); snapshot == nil {
			return nil, err
		}
		return nil, fmt.Errorf("another claim of member %s started empty, and a snapshot has appeared since; %s", d.slot.Name(), d.startOver())
	}
	if part, err := d.Snapshots.Find(lead.Source.VolumeSnapshot); err == nil {
		if snapshot, err := d.Snapshots.Named(part.Labels[v1alpha1.SnapshotLabel], *d.slot); snapshot != nil || err != nil {
			return snapshot, err
		}
	}
	return nil, fmt.Errorf("another claim of member %s started %s, and the rest of that snapshot is gone; %s",
		d.slot.Name(), lead.Source.Describe(), d.startOver())
}

// startOver is the remedy for a claim that cannot start as its sibling did.
func (d *decider) startOver() string {
	if d.reuses() {
		return "delete this claim and its pod once it is a minute old, and it starts UNLIKE the others, which reuse would only give their volumes back"
	}
	return "delete all of the member's claims and its pod, so that they start alike"
}

// checkFirstUse keeps an annotation that was left on a set from rolling back a claim that is deleted later.
func (d *decider) checkFirstUse(asked policy.InitialSnapshot) error {
	if !asked.Named() {
		return nil
	}
	d.need(ClaimRecords)
	for _, record := range d.ClaimRecords {
		if record.Name != d.Record.Name && record.Restored() == string(asked) && record.Spec.Member.SetUID == d.slot.Set.UID {
			return fmt.Errorf("claim %s has already started from snapshot %q once, as %s, and doing so again would drop what was written since; "+
				"set %s to another snapshot or to %s, or remove it to start empty", d.Claim.Name, asked, record.Name, v1alpha1.InitialSnapshotAnnotation, policy.Latest)
		}
	}
	return nil
}

// checkNeverForwarded covers a claim that was pending before the driver was wrapped. The
// provisioner leaves an Event for each attempt, and an attempt through a proxy leaves a record.
func (d *decider) checkNeverForwarded() error {
	wrapped := d.WrappedSince
	if d.Record.CreationTimestamp.Time.Before(wrapped) {
		wrapped = d.Record.CreationTimestamp.Time
	}
	if d.Claim.UID == "" || d.Claim.CreationTimestamp.After(wrapped) {
		return nil
	}
	d.need(Events)
	if slices.ContainsFunc(d.Events, func(e *corev1.Event) bool { return e.FirstTimestamp.Time.Before(wrapped.Add(-eventSlack)) }) {
		return errAskedTooLate
	}
	return nil
}

// beginRestore comes before each call that may make a volume from an added source. It counts
// the call before it is forwarded, since a proxy that is killed cannot do so afterwards.
func (d *decider) beginRestore() error {
	decision := d.Record.Spec.Decision
	if decision.Source == nil || d.Record.Status.State == v1alpha1.Created {
		return nil
	}
	d.need(HasSnapshots) // each time, since the driver may have been restarted as one that ignores a source
	if !d.HasSnapshots {
		return fmt.Errorf("driver %q cannot restore snapshots, and would make an empty volume; use a StorageClass of one that can", d.Driver)
	}
	if d.Request.TooSmall(decision.ShortBytes) {
		return fmt.Errorf("the driver restores VolumeSnapshot %q at %s, and the claim asks for %s; "+
			"give the template that size, delete the claim, and expand it afterwards (%s)", decision.Source.VolumeSnapshot,
			resource.NewQuantity(decision.ShortBytes, resource.BinarySI), resource.NewQuantity(d.Request.RequiredBytes, resource.BinarySI), member.TemplateAdvice)
	}
	d.Record.Status.State = v1alpha1.Creating
	if !d.Uncounted {
		decision.Attempts++
		d.outcome.Counted = true
	}
	return nil
}

// TooSmall is true for a capacity at which the provisioner deletes the volume. Zero is an unknown capacity.
func (r Request) TooSmall(bytes int64) bool { return bytes > 0 && bytes < r.RequiredBytes }

// Unconfirmed refuses a volume for which the driver's reply did not name source.
func Unconfirmed(source *v1alpha1.Source, volumeID string) error {
	return fmt.Errorf("the driver did not confirm that volume %q was made %s, so it may be empty; "+
		"delete that volume at the backend, and the claim, to try again", volumeID, source.Describe())
}
