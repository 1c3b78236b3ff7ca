//go:build api

package secrets

import (
	"strings"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/chaos"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

// tenant is a namespace whose set, claim and snapshots have the same names as the owner's. Nothing of it is stored yet.
type tenant struct {
	t       *testing.T
	cluster *installed.Cluster
	set     *appsv1.StatefulSet
	claim   *corev1.PersistentVolumeClaim
	// editRequest runs once the claim has its UID.
	editRequest func(*csi.CreateVolumeRequest)
}

func newTenant(t *testing.T, cluster *installed.Cluster) *tenant {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "tenant-"}}
	cluster.Create(t, namespace)
	set := rig.Set(namespace.Name, "db", policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "latest"}, "data")
	return &tenant{t: t, cluster: cluster, set: set, claim: rig.ClaimOf(set, "data", 0), editRequest: func(*csi.CreateVolumeRequest) {}}
}

// snapshot is not stored yet. Its handle names its namespace.
func (n *tenant) snapshot(ordinal int) (*snapshotv1.VolumeSnapshot, *snapshotv1.VolumeSnapshotContent) {
	snapshot, content := rig.Snapshot(rig.DriverName, "safe", n.set, "data", ordinal, time.Now())
	content.Status.SnapshotHandle = new("handle-of-" + n.set.Namespace)
	return snapshot, content
}

// adopt makes a labelled VolumeSnapshot that names content, with this status unless that is nil.
func (n *tenant) adopt(content *snapshotv1.VolumeSnapshotContent, status *snapshotv1.VolumeSnapshotStatus) {
	snapshot, _ := n.snapshot(0)
	snapshot.Spec.Source = snapshotv1.VolumeSnapshotSource{VolumeSnapshotContentName: &content.Name}
	n.cluster.Create(n.t, snapshot)
	if snapshot.Status = status; status != nil {
		rig.OK(n.t, n.cluster.API.Status().Update(n.t.Context(), snapshot))
	}
}

func readyOn(content *snapshotv1.VolumeSnapshotContent) *snapshotv1.VolumeSnapshotStatus {
	return &snapshotv1.VolumeSnapshotStatus{BoundVolumeSnapshotContentName: &content.Name, ReadyToUse: new(true)}
}

func (n *tenant) provision(proxy *rig.Proxy) (source string, err error) {
	n.cluster.Create(n.t, n.set, n.claim)
	request := rig.Request(n.claim)
	n.editRequest(request)
	err = proxy.Create(request)
	if sent := proxy.Driver.LastCreate(); sent.GetName() == request.GetName() {
		source = sent.GetVolumeContentSource().GetSnapshot().GetSnapshotId()
	}
	return source, err
}

func TestTenantCannotStartFromAnothersSnapshot(t *testing.T) {
	cluster := installed.Start(t, "../../../deploy")
	account := rig.Must(cluster.Account("default", installed.ControllerAccount))(t)
	proxy := rig.StartProxy(t, rig.StartDriver(t, rig.DriverName), "--kubeconfig="+account.Kubeconfig)

	// The owner has a member with a claim, and one that is scaled away. A second tenant shows that a snapshot of one's own works.
	owner, neighbour := newTenant(t, cluster), newTenant(t, cluster)
	theirs := owner.set.Namespace
	snapshot, content := owner.snapshot(0)
	cluster.CreateSnapshot(t, snapshot, content)
	for n, ordinal := range map[*tenant]int{owner: 7, neighbour: 0} {
		snapshot, content := n.snapshot(ordinal)
		cluster.CreateSnapshot(t, snapshot, content)
		rig.OK(t, rig.Is("source", rig.Must(n.provision(proxy))(t), "handle-of-"+n.set.Namespace))
	}

	asks := func(value string) func(*tenant) {
		return func(n *tenant) { n.set.Annotations[v1alpha1.InitialSnapshotAnnotation] = value }
	}
	// reserved is a copy of the owner's content, as an administrator would import it, for a VolumeSnapshot in namespace.
	reserved := func(n *tenant, namespace string, ref corev1.ObjectReference) {
		_, imported := owner.snapshot(0)
		status := imported.Status
		ref.Namespace, ref.Name = namespace, snapshot.Name
		imported.Spec.VolumeSnapshotRef = ref
		cluster.Create(n.t, imported)
		imported.Status = status
		rig.OK(n.t, cluster.API.Status().Update(n.t.Context(), imported))
		n.adopt(imported, readyOn(imported))
	}
	names := func(claim string, short bool) func(*tenant) {
		return func(n *tenant) {
			n.editRequest = func(request *csi.CreateVolumeRequest) {
				request.Parameters = map[string]string{"csi.storage.k8s.io/pvc/namespace": theirs, "csi.storage.k8s.io/pvc/name": claim}
				if short {
					request.Name = "pvc-" + strings.ReplaceAll(string(n.claim.UID), "-", "")[:16]
				}
			}
		}
	}
	const none, notTheirs = "has no VolumeSnapshot", "belongs to another snapshot"
	// A case with no refusal starts empty.
	cases := map[string]struct {
		try     func(*tenant)
		refusal string
	}{
		"the same snapshot name":    {asks("safe"), none},
		"latest":                    {asks("latest"), none},
		"latest-or-empty":           {asks("latest-or-empty"), ""},
		"a name with a namespace":   {asks(theirs + "/safe"), "make it a snapshot's name"},
		"a path":                    {asks("../" + theirs + "/volumesnapshots/" + snapshot.Name), "make it a snapshot's name"},
		"the VolumeSnapshot's name": {asks(snapshot.Name), none},
		"the content's name":        {asks(content.Name), none},
		"the handle":                {asks("handle-of-" + theirs), none},
		"an annotation for the namespace, on the set":   {func(n *tenant) { n.set.Annotations[v1alpha1.AllowNamespaceAnnotation] = theirs }, v1alpha1.AllowNamespaceAnnotation},
		"an annotation for the namespace, on the claim": {func(n *tenant) { n.claim.Annotations = map[string]string{v1alpha1.AllowNamespaceAnnotation: theirs} }, none},
		"the snapshot's labels on set and claim":        {func(n *tenant) { n.set.Labels, n.claim.Labels = snapshot.Labels, snapshot.Labels }, none},
		"the owner's set as the claim's owner": {func(n *tenant) {
			n.claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "db", UID: owner.set.UID}}
		}, none},
		"a data source in the other namespace": {func(n *tenant) {
			n.claim.Spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Namespace: &theirs, Name: snapshot.Name}
		}, none},
		"a VolumeSnapshot that names the content":  {func(n *tenant) { n.adopt(content, nil) }, "is ready; wait for one"},
		"the same with a status that says ready":   {func(n *tenant) { n.adopt(content, readyOn(content)) }, notTheirs},
		"the same by its name":                     {func(n *tenant) { asks("safe")(n); n.adopt(content, readyOn(content)) }, notTheirs},
		"content that waits for the owner":         {func(n *tenant) { reserved(n, theirs, corev1.ObjectReference{}) }, notTheirs},
		"content of an earlier namespace so named": {func(n *tenant) { reserved(n, n.set.Namespace, corev1.ObjectReference{UID: snapshot.UID}) }, notTheirs},
		"parameters that name the owner's claim":   {names("data-db-0", false), "no longer exists"},
		"the same with a shortened UID":            {names("data-db-0", true), "its parameters name"},
		"parameters that name a claim that's gone": {names("data-db-7", false), "its parameters name"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			n := newTenant(t, cluster)
			c.try(n)
			source, err := n.provision(proxy)
			rig.OK(t, rig.Is("the source that reached the driver", source, ""))
			if c.refusal == "" {
				rig.OK(t, err)
			} else {
				rig.Fails(t, err, codes.FailedPrecondition, c.refusal)
			}
		})
	}
	chaos.Report(t, "%d ways to name another namespace's snapshot", len(cases))
}
