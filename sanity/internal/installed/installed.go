// Package installed is for tests: a control plane that has csi-ordinal's CRDs and roles, and the
// accounts that inject would add for a driver's pods.
package installed

import (
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

// The proxies' accounts, in the namespace default. Each has the shipped role of its name.
const (
	NodeAccount       = "ordinal-proxy-node"
	ControllerAccount = "ordinal-proxy-controller"
)

const account = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: %[1]s, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s},
 subjects: [{kind: ServiceAccount, name: %[1]s, namespace: default}]}
`

// Cluster runs none of csi-ordinal's programs by itself.
type Cluster struct {
	*testcluster.Cluster
	// API and Ledger are an administrator's.
	API    client.Client
	Ledger *ledger.Ledger
}

// Start runs an API server, with the snapshot CRDs too, until the test ends. deploy is the path of that folder.
func Start(t testing.TB, deploy string) *Cluster {
	t.Helper()
	plane := rig.Must(testcluster.Start(testcluster.Options{}))(t)
	t.Cleanup(plane.Stop)
	rig.OK(t, plane.InstallSnapshotCRDs())
	return On(t, plane, deploy)
}

// On installs on a control plane that is running.
func On(t testing.TB, plane *testcluster.Cluster, deploy string) *Cluster {
	t.Helper()
	log.SetLogger(logr.Discard())
	rig.OK(t, Apply(plane, deploy))
	return &Cluster{
		Cluster: plane,
		API:     rig.Must(client.New(plane.Config, client.Options{Scheme: lookup.NewScheme()}))(t),
		Ledger:  ledger.InCluster(rig.Must(kube.NewClient(plane.Config))(t)),
	}
}

// Apply is [On] for a TestMain.
func Apply(plane *testcluster.Cluster, deploy string) error {
	if err := plane.ApplyKustomize(deploy); err != nil {
		return err
	}
	return AddAccounts(plane)
}

// AddAccounts makes the proxies' accounts, and nothing else.
func AddAccounts(plane *testcluster.Cluster) error {
	return plane.Apply(fmt.Sprintf(account, NodeAccount) + "---" + fmt.Sprintf(account, ControllerAccount))
}

// Create stores objects, and gives them their UIDs.
func (c *Cluster) Create(t testing.TB, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		object.SetUID("")
		rig.OK(t, c.API.Create(t.Context(), object))
	}
}

// CreateSnapshot stores what [rig.Snapshot] makes. The snapshot is ready last, as with the snapshot controller.
func (c *Cluster) CreateSnapshot(t testing.TB, snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) {
	t.Helper()
	ready, handle := snapshot.Status.DeepCopy(), content.Status.DeepCopy()
	c.Create(t, snapshot)
	content.Spec.VolumeSnapshotRef.UID = snapshot.UID
	c.Create(t, content)
	snapshot.Status, content.Status = ready, handle
	rig.OK(t, c.API.Status().Update(t.Context(), content))
	rig.OK(t, c.API.Status().Update(t.Context(), snapshot))
}
