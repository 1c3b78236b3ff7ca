package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

const (
	// together is how far apart two claims may have been created and still count as one start of their member.
	together = time.Minute
	// eventSlack allows for an attempt's Event being a little older than its record, and for whole seconds.
	eventSlack = 2 * time.Second
)

// decideSource follows initial-snapshot. A request that has a source keeps it.
func (c *creation) decideSource(ctx context.Context, record *v1alpha1.VolumeRecord, asked policy.InitialSnapshot) (*v1alpha1.Decision, error) {
	if c.request.GetVolumeContentSource() != nil {
		return &v1alpha1.Decision{}, nil
	}
	if lead := c.leadingDecision(); lead != nil && lead.InitialSnapshot != string(asked) && (lead.Source != nil || asked != "") {
		return nil, provision.Refuse("another claim of member %s started %s, and %s has changed since; put it back, or %s",
			c.slot.Name(), lead.Source.Describe(), v1alpha1.InitialSnapshotAnnotation, c.startOver())
	}
	decision := &v1alpha1.Decision{InitialSnapshot: string(asked)}
	if asked == "" {
		return decision, nil
	}
	shelf, err := c.env.Objects.Snapshots.List(ctx, kube.Filter{Namespace: c.slot.Set.Namespace})
	if errors.Is(err, kube.ErrNotInstalled) {
		return nil, provision.Refuse("%s is set, but this cluster has no VolumeSnapshots; install the snapshot CRDs and controller", v1alpha1.InitialSnapshotAnnotation)
	} else if err != nil {
		return nil, err
	}
	snapshot, err := c.choose(shelf, asked)
	if err != nil {
		return nil, provision.Refuse("%v", err)
	}
	if snapshot == nil {
		c.news = append(c.news, news{reasons.StartingEmpty, fmt.Sprintf("member %s has no part in snapshot %q, so it starts empty", c.slot.Name(), asked)})
		return decision, nil
	}
	if err := c.checkFirstUse(ctx, asked); err != nil {
		return nil, err
	}
	if err := c.checkNeverForwarded(ctx, record); err != nil {
		return nil, err
	}
	handle, err := c.handle(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	decision.Source = &v1alpha1.Source{VolumeSnapshot: snapshot.Name, SnapshotID: handle}
	c.news = append(c.news, news{reasons.Restoring, fmt.Sprintf("member %s starts %s", c.slot.Name(), decision.Source.Describe())})
	return decision, nil
}

// choose returns nil for a claim that may start empty.
func (c *creation) choose(shelf snapshots.Shelf, asked policy.InitialSnapshot) (*snapshotv1.VolumeSnapshot, error) {
	if asked.Named() {
		return shelf.Named(string(asked), *c.slot)
	}
	if lead := c.leadingDecision(); lead != nil {
		return c.follow(shelf, lead)
	}
	snapshot, err := shelf.Latest(*c.slot)
	if snapshot == nil && err == nil && asked == policy.Latest {
		err = fmt.Errorf("claim %s has no VolumeSnapshot, and will not start empty in its place; make one, or set %s to %s",
			c.subject.Claim.Name, v1alpha1.InitialSnapshotAnnotation, policy.LatestOrEmpty)
	}
	return snapshot, err
}

// leadingDecision is that of a claim that was created together with this one. The annotation may
// have changed since, or a newer snapshot become ready, and the member must not start from two.
func (c *creation) leadingDecision() *v1alpha1.Decision {
	for _, s := range c.siblings {
		if s.record == nil || s.record.Spec.Decision == nil || s.gotOldVolume() || (s.claim != nil && s.claim.Spec.DataSource != nil) {
			continue
		}
		if s.claim == nil || s.claim.CreationTimestamp.Sub(c.subject.Claim.CreationTimestamp.Time).Abs() <= together {
			return s.record.Spec.Decision
		}
	}
	return nil
}

func (c *creation) follow(shelf snapshots.Shelf, lead *v1alpha1.Decision) (*snapshotv1.VolumeSnapshot, error) {
	if lead.Source == nil {
		if snapshot, err := shelf.Latest(*c.slot); snapshot == nil {
			return nil, err
		}
		return nil, fmt.Errorf("another claim of member %s started empty, and a snapshot has appeared since; %s", c.slot.Name(), c.startOver())
	}
	i := slices.IndexFunc(shelf, func(v *snapshotv1.VolumeSnapshot) bool { return v.Name == lead.Source.VolumeSnapshot })
	if i >= 0 {
		if snapshot, err := shelf.Named(shelf[i].Labels[v1alpha1.SnapshotLabel], *c.slot); snapshot != nil || err != nil {
			return snapshot, err
		}
	}
	return nil, fmt.Errorf("another claim of member %s started %s, and the rest of that snapshot is gone; %s", c.slot.Name(), lead.Source.Describe(), c.startOver())
}

// startOver is the remedy for a claim that cannot start as its sibling did.
func (c *creation) startOver() string {
	if c.reuses() {
		return "delete this claim and its pod once it is a minute old, and it starts UNLIKE the others, which reuse would only give their volumes back"
	}
	return "delete all of the member's claims and its pod, so that they start alike"
}

// checkFirstUse keeps an annotation that was left on a set from rolling back a claim that is deleted later.
func (c *creation) checkFirstUse(ctx context.Context, asked policy.InitialSnapshot) error {
	if !asked.Named() {
		return nil
	}
	records, err := c.env.Ledger.RecordsOfClaim(ctx, c.subject.Claim.Namespace, c.subject.Claim.Name)
	for _, record := range records {
		if record.Name != c.name && record.Restored() == string(asked) && record.Spec.Member.SetUID == c.slot.Set.UID {
			return provision.Refuse("claim %s has already started from snapshot %q once, as %s, and doing so again would drop what was written since; "+
				"set %s to another snapshot or to %s, or remove it to start empty", c.subject.Claim.Name, asked, record.Name, v1alpha1.InitialSnapshotAnnotation, policy.Latest)
		}
	}
	return err
}

// checkNeverForwarded covers a claim that was pending before the driver was wrapped. The
// provisioner leaves an Event for each attempt, and an attempt through a proxy leaves a record.
func (c *creation) checkNeverForwarded(ctx context.Context, record *v1alpha1.VolumeRecord) error {
	claim := c.subject.Claim
	wrapped := c.env.FirstCreate()
	if record.CreationTimestamp.Time.Before(wrapped) {
		wrapped = record.CreationTimestamp.Time
	}
	if claim.UID == "" || claim.CreationTimestamp.After(wrapped) {
		return nil
	}
	events, err := c.env.Objects.Events.List(ctx, kube.Filter{
		Namespace: claim.Namespace,
		Fields:    fields.Set{"involvedObject.uid": string(claim.UID), "reason": "Provisioning"},
	})
	if slices.ContainsFunc(events, func(e *corev1.Event) bool { return e.FirstTimestamp.Time.Before(wrapped.Add(-eventSlack)) }) {
		return askedTooLate()
	}
	return err
}

// handle makes the provisioner's checks, which an injected source bypasses, and returns the driver's ID for snapshot.
func (c *creation) handle(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) (string, error) {
	content, err := kubeview.Find(ctx, c.env.Objects.SnapshotContents, "", snapshots.ContentName(snapshot))
	if err != nil {
		return "", err
	}
	size := c.request.GetCapacityRange()
	target := snapshots.Target{Driver: c.env.DriverName, Bytes: cmp.Or(size.GetRequiredBytes(), size.GetLimitBytes()), Mode: corev1.PersistentVolumeFilesystem}
	if slices.ContainsFunc(c.request.GetVolumeCapabilities(), func(v *csi.VolumeCapability) bool { return v.GetBlock() != nil }) {
		target.Mode = corev1.PersistentVolumeBlock
	}
	handle, err := snapshots.Handle(snapshot, content, target)
	if err != nil {
		return "", provision.Refuse("%v", err)
	}
	return handle, nil
}
