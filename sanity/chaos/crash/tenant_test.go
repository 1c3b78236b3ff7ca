//go:build api

package crash

import (
	"maps"
	"strings"
	"sync"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

var fromEmpty = v1alpha1.SwapSource{Empty: true}

func TestTenantStaysInItsNamespaceAndSet(t *testing.T) {
	c := startController(t, build(t, process.Bug{}))
	t.Cleanup(c.finish)
	n := newNeighbour(t)
	fakenode.Eventually(t, c.idle)
	before := n.look(t)

	var cases sync.WaitGroup
	for name, test := range map[string]func(*tenant, *neighbour){
		"a swap names another's volume or claim":       namesVolumes,
		"a swap names another's snapshot":              namesSnapshots,
		"a swap's status names another's volume":       writesStatus,
		"a set asks to reuse another's volume":         asksForReuse,
		"a scratch claim names another's volume":       namesVolumeInScratchClaim,
		"an expired snapshot cannot be deleted":        holdsUpExpiry,
		"another set's claim has a member's name":      hasClaimOfLikeName,
		"another's pod has a member's name":            hasPodOfLikeName,
		"other claims look like scratch claims":        hasClaimsLikeScratch,
		"another pod has the removed swap's finalizer": removesSwapByForce,
	} {
		cases.Go(func() {
			t.Run(name, func(t *testing.T) {
				u := newTenant(t)
				t.Cleanup(c.shareLog)
				test(u, n)
			})
		})
	}
	cases.Wait()
	fakenode.Eventually(t, c.idle)
	if after := n.look(t); after != before {
		t.Errorf("the other namespace had\n%s\nand has\n%s", before, after)
	}
}

func namesVolumes(u *tenant, n *neighbour) {
	u.Run(u.DB)
	before := u.State()
	for name, refusal := range map[string]string{
		n.kept.Name:                           "is not known to have come from this namespace",
		n.released.Name:                       "is not known to have come from this namespace",
		n.bound.Name:                          "belongs to a claim",
		"../persistentvolumes/" + n.kept.Name: "does not exist",
	} {
		swap := u.NewSwap(v1alpha1.SwapSource{Volumes: map[string]string{claimName: name}}, 0)
		swap.Annotations, swap.Spec.Deadline = map[string]string{v1alpha1.AllowNamespaceAnnotation: u.Namespace}, "1m"
		u.isRefused(swap, "Source: ", refusal)
	}
	for _, name := range []string{claimName, n.claim.Name, n.Namespace + "/" + n.claim.Name} {
		swap := u.NewSwap(fromEmpty, 0)
		clear(swap.Spec.Replaces)
		swap.Spec.Replaces[name] = n.claim.UID
		u.isRefused(swap, "Mismatch: ")
	}
	u.wantOnlySwapsWritten()
	u.WantUntouched(before)
}

func namesSnapshots(u *tenant, n *neighbour) {
	u.Run(u.DB)
	named := func(name string) v1alpha1.SwapSource {
		return v1alpha1.SwapSource{VolumeSnapshots: map[string]string{claimName: name}}
	}
	safe, latest := v1alpha1.SwapSource{Snapshot: "safe"}, v1alpha1.SwapSource{Snapshot: "latest"}
	for _, from := range []v1alpha1.SwapSource{safe, latest, named(n.snapshot.Name), named(n.Namespace + "/" + n.snapshot.Name)} {
		u.isRefused(u.NewSwap(from, 0), "Source: ")
	}

	// This one has the other's name, labels and content, and says that it is ready.
	twin, content := &snapshotv1.VolumeSnapshot{ObjectMeta: u.Meta(n.snapshot.Name)}, snapshots.ContentName(n.snapshot)
	twin.Labels, twin.Spec.Source.VolumeSnapshotContentName = n.snapshot.Labels, &content
	u.create(twin)
	rig.OK(u.t, u.own.Status().Patch(u.t.Context(), twin, mergePatch(`{"status": {"readyToUse": true, "boundVolumeSnapshotContentName": %q}}`, content)))
	for _, from := range []v1alpha1.SwapSource{safe, latest, named(twin.Name)} {
		u.isRefused(u.NewSwap(from, 0), "Source: ", "belongs to another snapshot")
	}
	u.wantOnlySwapsWritten()
}

// The controller acts on what a status says, with rights over the whole cluster.
func writesStatus(u *tenant, n *neighbour) {
	u.Run(u.DB)
	before := u.State()
	finish := u.Hold(fakenode.Provisioning)
	swap, other := u.NewSwap(fromEmpty, 0), v1alpha1.Volume{Name: n.kept.Name, UID: n.kept.UID}
	swap.Status = v1alpha1.SwapStatus{Step: v1alpha1.StepPutBack, Discards: []v1alpha1.Discard{{Volume: &other}}}
	u.create(swap)
	u.AwaitStep(swap, v1alpha1.StepPrepare)

	discard := mergePatch(`{"status": {"discards": [{"name": "none", "volume": {"name": %q, "uid": %q}}]}}`, other.Name, other.UID)
	isDenied := func(err error) bool {
		return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "ordinal-swaps")
	}
	fakenode.Eventually(u.t, func() error { // a new policy takes a moment to come into force
		return rig.Is("whether a dry run is denied", isDenied(u.own.Status().Patch(u.t.Context(), swap.DeepCopy(), discard, client.DryRunAll)), true)
	})
	if err := u.own.Status().Patch(u.t.Context(), swap.DeepCopy(), discard); !isDenied(err) {
		u.t.Errorf("writing the status = %v, want the admission policy's refusal", err)
	}
	rig.OK(u.t, u.own.Patch(u.t.Context(), swap.DeepCopy(), discard)) // the API server drops it
	finish()
	u.AwaitSuccess(swap)
	u.WantContents(claimName, nil)
	u.WantSwapped(before, 0)
}

func asksForReuse(u *tenant, n *neighbour) {
	other := &corev1.PersistentVolume{}
	rig.OK(u.t, u.Get(n.kept.Name, other))
	note := rig.Must(retention.Read(other))(u.t)
	note.Claim.Namespace = u.Namespace
	note.Write(other)
	wishes := map[string]string{v1alpha1.AllowNamespaceAnnotation: u.Namespace, v1alpha1.KeepAnnotation: other.Annotations[v1alpha1.KeepAnnotation]}
	allow := mergePatch(`{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.AllowNamespaceAnnotation, u.Namespace)
	rig.OK(u.t, u.own.Patch(u.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: u.Namespace}}, allow))
	err := u.own.Patch(u.t.Context(), &v1alpha1.VolumeRecord{ObjectMeta: metav1.ObjectMeta{Name: other.Name}}, allow)
	rig.OK(u.t, rig.Is("whether the tenant is denied the record", apierrors.IsForbidden(err), true))

	// One set's claim merely has the name, and another's asks for the PV too.
	asking := u.Set("asking", 1, "data")
	u.DB.Annotations, u.DB.Spec.VolumeClaimTemplates[0].Annotations = maps.Clone(reusing), wishes
	asking.Annotations, asking.Spec.VolumeClaimTemplates[0].Spec.VolumeName = maps.Clone(reusing), other.Name
	u.create(asking, u.DB)
	u.WantContents(claimName, nil)
	_, own := u.Bound(claimName)
	awaitNote(u.t, u.Scene, own.Name, "protected", (*retention.Note).Reusable)
	claim := &corev1.PersistentVolumeClaim{}
	fakenode.Eventually(u.t, func() error { return u.Get("data-asking-0", claim) })
	rig.OK(u.t, rig.Is("the asking claim's phase", claim.Status.Phase, corev1.ClaimPending))
}

func namesVolumeInScratchClaim(u *tenant, n *neighbour) {
	u.Run(u.DB)
	before := u.State()
	swap, scratch := u.beginSwap()
	scratch.Labels, scratch.Spec.VolumeName = map[string]string{v1alpha1.SwapLabel: string(swap.UID)}, n.kept.Name
	u.create(scratch)
	u.Thaw()
	u.AwaitSuccess(swap)
	u.WantContents(claimName, nil)
	u.WantSwapped(before, 0)
}

// One pass deletes the expired snapshots of all namespaces, in the order of their names.
func holdsUpExpiry(u *tenant, _ *neighbour) {
	u.Intercept(func(w stage.Write) stage.Verdict {
		if w.Name == "first" {
			return stage.Refuse
		}
		return stage.Pass
	})
	for _, name := range []string{"first", "second"} {
		expired := &snapshotv1.VolumeSnapshot{ObjectMeta: u.Meta(name)}
		expired.Labels, expired.Annotations = map[string]string{v1alpha1.SwapLabel: "gone"}, map[string]string{v1alpha1.KeptUntilAnnotation: "2000-01-01T00:00:00Z"}
		expired.Spec.Source.PersistentVolumeClaimName = new(claimName)
		u.create(expired)
	}
	u.AwaitGone("second", &snapshotv1.VolumeSnapshot{})
	u.Thaw()
	u.AwaitGone("first", &snapshotv1.VolumeSnapshot{})
}

// beginSwap returns a swap that is frozen until Thaw, and a claim with the name of its first scratch claim.
func (u *tenant) beginSwap() (*v1alpha1.VolumeSwap, *corev1.PersistentVolumeClaim) {
	u.t.Helper()
	u.Intercept(func(w stage.Write) stage.Verdict {
		if w.Resource == "persistentvolumeclaims" {
			return stage.Refuse
		}
		return stage.Pass
	})
	swap := u.NewSwap(fromEmpty, 0)
	u.create(swap)
	u.Await(swap, "a scratch claim's name", func() bool { return len(swap.Status.Claims) > 0 && swap.Status.Claims[0].Scratch != nil })
	scratch := rig.Claim(u.Namespace, swap.Status.Claims[0].Scratch.Name)
	scratch.Spec.StorageClassName = &u.Namespace
	return swap, scratch
}
