//go:build api

package crash

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// neighbour is another namespace, with the same names as the tenant's.
type neighbour struct {
	*stage.Scene
	// kept waits to be reused, bound is in use, and released has lost its claim without being kept.
	kept, bound, released *corev1.PersistentVolume
	claim                 *corev1.PersistentVolumeClaim
	pod                   *corev1.Pod
	snapshot              *snapshotv1.VolumeSnapshot
}

func newNeighbour(t *testing.T) *neighbour {
	t.Helper()
	n := &neighbour{Scene: cluster.NewScene(t, fakenode.Driver{Immediate: true}, 1), snapshot: &snapshotv1.VolumeSnapshot{}}
	n.Create(n.Set("live", 1, "data"))
	n.Run(n.DB)
	annotate(n.Scene, reusing)
	_, n.kept = n.Bound(claimName)
	n.Snapshot(0)
	rig.OK(t, n.Get("safe-"+claimName, n.snapshot))
	awaitNote(t, n.Scene, n.kept.Name, "protected", (*retention.Note).Reusable)
	removeSet(t, n.Scene, n.kept.Name)
	n.released = rig.PV(n.Namespace+"-released", n.Driver, "released", rig.Claim(n.Namespace, claimName), corev1.ReadWriteOnce)
	n.Create(n.released)
	n.pod = n.AwaitReady("live-0")
	n.claim, n.bound = n.Bound("data-live-0")
	return n
}

// look describes the neighbour's objects and disks, and counts the controller's writes to them.
func (n *neighbour) look(t *testing.T) string {
	t.Helper()
	text := &strings.Builder{}
	fmt.Fprintln(text, len(n.Volumes()), "volumes,", len(n.Snapshots()), "snapshots, after", changes(n.Scene, "volumerecords"))
	for _, pv := range []*corev1.PersistentVolume{n.kept, n.bound, n.released} {
		now := &corev1.PersistentVolume{}
		rig.OK(t, n.Get(pv.Name, now))
		fmt.Fprintln(text, now.UID, now.Annotations, now.Spec.PersistentVolumeReclaimPolicy, retention.ClaimOf(now.Spec.ClaimRef))
	}
	for _, object := range []client.Object{n.claim.DeepCopy(), n.pod.DeepCopy(), n.snapshot.DeepCopy()} {
		rig.OK(t, n.Get(object.GetName(), object))
		fmt.Fprintln(text, object.GetUID(), object.GetAnnotations(), object.GetFinalizers(), object.GetDeletionTimestamp())
	}
	return text.String()
}

// changes lists the controller's writes in a scene, but for those to some resources.
func changes(s *stage.Scene, but ...string) []stage.Write {
	return slices.DeleteFunc(s.Written(), func(w stage.Write) bool { return slices.Contains(but, w.Resource) })
}

// tenant has every right in one namespace, which is more than the shipped roles give, and none outside it.
type tenant struct {
	*stage.Scene
	t   *testing.T
	own client.Client
}

func newTenant(t *testing.T) *tenant {
	t.Helper()
	s := cluster.NewScene(t, fakenode.Driver{}, 1)
	s.Create(&rbacv1.RoleBinding{
		ObjectMeta: s.Meta("tenant"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: s.Namespace}},
	})
	config := rest.CopyConfig(cluster.Config)
	config.Impersonate.UserName = s.Namespace
	own := rig.Must(client.New(config, client.Options{Scheme: s.API.Scheme(), Mapper: s.API.RESTMapper()}))(t)
	fakenode.Eventually(t, func() error { return own.List(t.Context(), &corev1.PodList{}, client.InNamespace(s.Namespace)) })
	rig.OK(t, rig.Is("whether the tenant is denied PVs", apierrors.IsForbidden(own.List(t.Context(), &corev1.PersistentVolumeList{})), true))
	return &tenant{Scene: s, t: t, own: own}
}

func (u *tenant) create(objects ...client.Object) {
	u.t.Helper()
	for _, object := range objects {
		object.SetUID("")
		rig.OK(u.t, u.own.Create(u.t.Context(), object))
	}
}

// isRefused wants swap to fail, and to say each of texts.
func (u *tenant) isRefused(swap *v1alpha1.VolumeSwap, texts ...string) {
	u.t.Helper()
	u.create(swap)
	u.AwaitFailure(swap, texts...)
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// wantOnlySwapsWritten checks that the controller has done no more than to answer.
func (u *tenant) wantOnlySwapsWritten() {
	u.t.Helper()
	if writes := changes(u.Scene, "volumeswaps", "volumerecords"); len(writes) > 0 {
		u.t.Errorf("the controller made the writes %q", writes)
	}
}

// wantLeftAlone checks, by the gate's log and by the objects, that the controller has not changed these pods and claims.
func (u *tenant) wantLeftAlone(objects ...client.Object) {
	u.t.Helper()
	for _, was := range objects {
		for _, w := range u.Written() {
			// To create an object whose name is taken changes nothing.
			if w.Name == was.GetName() && (w.Method != http.MethodPost || w.Subresource != "") && !strings.HasPrefix(w.Resource, "volume") {
				u.t.Errorf("the controller made the write %s", w)
			}
		}
		is, _ := was.DeepCopyObject().(client.Object)
		is.SetFinalizers(nil)
		rig.OK(u.t, errors.Join(u.Get(was.GetName(), is),
			rig.Is("the UID of "+was.GetName(), is.GetUID(), was.GetUID()),
			rig.Is("its finalizers", fmt.Sprint(is.GetFinalizers()), fmt.Sprint(was.GetFinalizers())),
			rig.Is("whether it is terminating", is.GetDeletionTimestamp() != nil, false)))
	}
}
