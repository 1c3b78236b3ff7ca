package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
)

// doomed is what a purge is about to delete.
type doomed struct {
	volumes   []*volume
	snapshots []gate.PurgeSnapshot
	// spared are a named member's swap snapshots, which purge deletes only if they or their swap are named.
	spared []string
}

// choose adds what typed stands for. Its error is about the part of that which cannot be purged.
func (s Session) choose(ctx context.Context, c *view, d *doomed, typed string) error {
	t, err := s.resolveForPurge(ctx, c, d, typed)
	if err != nil {
		return err
	}
	var problems error
	for _, v := range t.Volumes {
		if (!lifecycle.Unclaimed(v.State) && !t.IsVolume()) || slices.ContainsFunc(d.volumes, func(other *volume) bool { return other.PVName == v.PVName }) {
			continue
		}
		if err := s.checkPurge(ctx, c, v); err != nil {
			problems = also(problems, fmt.Errorf("%s was not purged: %w", v.Title(), err))
		} else {
			d.volumes = append(d.volumes, v)
		}
	}
	return problems
}

// resolveForPurge adds the target's snapshots to d, and returns the target with its volumes.
func (s Session) resolveForPurge(ctx context.Context, c *view, d *doomed, typed string) (t cluster.Target, err error) {
	switch t = cluster.ParseTarget(typed); t.Kind {
	case cluster.DeploymentTarget:
		return t, errors.New("purge takes no Deployment; name its kept volume as pv/NAME, which list shows")
	case cluster.SetTarget:
		return t, errors.New("purge takes members, pv/NAME, swap/NAME or volumesnapshot/NAME, not a whole set")
	case cluster.SnapshotTarget:
		snapshot := sift.Named(c.Snapshots, t.Name)
		if snapshot == nil {
			return t, fmt.Errorf("VolumeSnapshot %q was not found in %s", t.Name, c.Scope())
		}
		return t, c.addSnapshot(d, snapshot)
	case cluster.SwapTarget:
		return c.leftBySwap(d, t)
	}
	if t, err = c.ResolveVolumes(typed); err != nil {
		return t, err
	}
	if t.Kind == cluster.IDTarget { // the end of an ID can be any namespace's, and look like a member's name
		return t, fmt.Errorf("%q is no member in %s; if you mean %s, name it as pv/%s", typed, c.Scope(), t.Volumes[0].Title(), cmp.Or(t.Volumes[0].PVName, "NAME"))
	}
	if t.IsVolume() && t.Volumes[0].Namespace != c.Namespace { // its claim, if it has one, is in a namespace that was not read
		_, t, err = s.find(ctx, s.Namespace, typed)
		return t, err
	}
	for _, item := range c.snapshotsOf(t) {
		if _, ofSwap := gate.KeptUntil(sift.Named(c.Snapshots, item.VolumeSnapshot)); ofSwap && !t.IsVolume() {
			d.spared = append(d.spared, "volumesnapshot/"+item.VolumeSnapshot)
		}
	}
	if !t.IsVolume() && !slices.ContainsFunc(t.Volumes, func(v *volume) bool { return lifecycle.Unclaimed(v.State) }) {
		return t, fmt.Errorf("%s has no volume that is kept or left behind", typed)
	}
	return t, nil
}

// leftBySwap finds the volumes that a finished swap has replaced, and the snapshots that it has taken.
func (c *view) leftBySwap(d *doomed, t cluster.Target) (cluster.Target, error) {
	swap := sift.Named(c.Swaps, t.Name)
	switch {
	case swap == nil:
		return t, fmt.Errorf("there is no swap %q; %s", t.Name, text.Choices("swaps", sift.Map(c.Swaps, (*v1alpha1.VolumeSwap).GetName)))
	case swap.Status.Step != v1alpha1.StepDone:
		return t, fmt.Errorf("swap/%s has not ended, so its volumes may still be needed", t.Name)
	}
	t.Volumes = sift.Only(c.LocalVolumes(), func(v *volume) bool {
		return v.Note != nil && v.Note.ReplacedBy == t.Name && lifecycle.Unclaimed(v.State)
	})
	own := sift.Only(c.Snapshots, func(v *snapshotv1.VolumeSnapshot) bool {
		_, kept := gate.KeptUntil(v)
		return kept && v.Labels[v1alpha1.SwapLabel] == string(swap.UID)
	})
	if len(t.Volumes)+len(own) == 0 {
		return t, fmt.Errorf("swap/%s keeps no volume and no snapshot", t.Name)
	}
	for _, snapshot := range own {
		if err := c.addSnapshot(d, snapshot); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (c *view) addSnapshot(d *doomed, snapshot *snapshotv1.VolumeSnapshot) error {
	request := gate.PurgeSnapshot{Snapshot: snapshot, WantedBy: c.reader(snapshot)}
	if refusal := gate.Decide(request); refusal != nil {
		return fmt.Errorf("VolumeSnapshot %s was not purged: %s", snapshot.Name, refusal.Message)
	}
	if !slices.Contains(d.snapshots, request) {
		d.snapshots = append(d.snapshots, request)
	}
	return nil
}

// reader names a swap or a claim that is going to read the snapshot. It is empty if none is.
func (c *view) reader(snapshot *snapshotv1.VolumeSnapshot) string {
	if !c.Sees(cluster.Swaps, cluster.Claims) {
		return "for all that you may see, a swap or a claim"
	}
	for _, swap := range c.Swaps {
		if swap.Running() && slices.Contains(slices.Collect(maps.Values(swap.Spec.From.Data().VolumeSnapshots)), snapshot.Name) {
			return "swap/" + swap.Name
		}
	}
	for _, claim := range c.Claims {
		if from := claim.Spec.DataSource; from != nil && from.Name == snapshot.Name && claim.Status.Phase == corev1.ClaimPending {
			return "claim " + claim.Name
		}
	}
	return ""
}

// checkPurge asks the gate what the controller will ask it, as far as that can be seen from here.
func (s Session) checkPurge(ctx context.Context, c *view, v *volume) error {
	switch {
	case !lifecycle.Unclaimed(v.State):
		return fmt.Errorf("it is %s, and only a volume that has lost its claim can be purged", v.State)
	case v.PV == nil:
		return fmt.Errorf("it has no PV, so Kubernetes cannot delete it; delete it at the backend of driver %s, and then its VolumeRecord %s",
			v.Driver, v.Record.Name)
	case v.Record == nil:
		return errors.New("it has no record that you can see; see that the controller runs")
	}
	request := gate.Purge{Unclaimed: gate.Unclaimed{PV: v.PV, Note: v.Note, All: c.PVs, Waiter: c.waiter(v)}}
	var classErr, profileErr, snapshotsErr error
	request.Class, classErr = lookup.Find[storagev1.StorageClass](ctx, s.API, "", v.PV.Spec.StorageClassName)
	request.Profile, profileErr = lookup.Profile(ctx, s.API, v.Driver)
	request.Snapshots, snapshotsErr = destroy.WantedSnapshots(ctx, s.API, v.PV)
	if refusal := gate.Decide(request); refusal != nil && (cmp.Or(classErr, profileErr, snapshotsErr) == nil || refusal.Reason == gate.Pinned) {
		return errors.New(refusal.Message)
	}
	return nil
}

// waiter says which claim or member of the namespace wants v. The controller also looks beyond the namespace.
func (c *view) waiter(v *volume) string {
	if claim := sift.First(c.Claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName == v.PVName }); claim != nil {
		return fmt.Sprintf("claim %s/%s names it as its volume", claim.Namespace, claim.Name)
	}
	m, claim := c.MemberNamed(v.Member), sift.Named(c.Claims, v.ClaimName)
	if m != nil && v.Namespace == c.Namespace && v.Note != nil && v.Note.Reusable() && policy.Annotations(m.Set.Annotations).True(v1alpha1.ReuseAnnotation) &&
		((claim == nil && m.InRange()) || (claim != nil && claim.Spec.VolumeName == "")) {
		return fmt.Sprintf("member %s is to get it back, for as long as its set has the annotation %s", v.Member, v1alpha1.ReuseAnnotation)
	}
	return ""
}
