package bench

import (
	"context"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

const (
	driverName = "disks.bench.example"

	volumesPerNode    = 10
	membersPerSet     = 5
	nodesPerNamespace = 10
)

// world is a real API server with the product's CRDs, roles and admission policy, and simulated
// nodes: each is a real proxy in this process, with its node's token, in front of a scripted driver.
type world struct {
	b       *testing.B
	cluster *testcluster.Cluster
	api     client.Client
	nodes   []*rig.Proxy
	// cache is kubectl's.
	cache string
}

func newWorld(b *testing.B) *world {
	w := &world{b: b, cache: b.TempDir(), cluster: rig.Must(testcluster.Start(testcluster.Options{}))(b)}
	b.Cleanup(w.cluster.Stop)
	w.api = installed.On(b, w.cluster, "../../deploy").API
	return w
}

func (w *world) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		object.SetUID("")
		if err := w.api.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) volumes() int { return len(w.nodes) * volumesPerNode }

func (w *world) account(node string) *testcluster.Client {
	return rig.Must(w.cluster.AccountOnNode(metav1.NamespaceDefault, installed.NodeAccount, node))(w.b)
}

// startProxy has the flags that inject gives a node's proxy, and the tests' long --ledger-timeout: all nodes share a few CPUs.
func (w *world) startProxy(node string, account *testcluster.Client, flags ...string) *rig.Proxy {
	driver := rig.StartDriver(w.b, driverName)
	return rig.StartProxy(w.b, driver, append(flags, "--kubeconfig="+account.Kubeconfig, "--node-name="+node, "--kubelet-dir="+driver.Node.KubeletDir)...)
}

// grow adds nodes, each with members whose volumes it has published.
func (w *world) grow(nodes int) {
	group, ctx := errgroup.WithContext(w.b.Context())
	group.SetLimit(8)
	for n := len(w.nodes); n < nodes && ctx.Err() == nil; n++ {
		name, zone, namespace := fmt.Sprint("node-", n), fmt.Sprint("zone-", n%3), fmt.Sprint("team-", n/nodesPerNamespace)
		if n%nodesPerNamespace == 0 {
			rig.OK(w.b, w.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
		}
		node, registered := rig.NodeIn(name, zone, driverName)
		rig.OK(w.b, w.create(ctx, node, registered))
		proxy := w.startProxy(name, w.account(name))
		w.nodes = append(w.nodes, proxy)
		for s := range volumesPerNode / membersPerSet {
			group.Go(func() error {
				return w.addSet(ctx, rig.Set(namespace, fmt.Sprintf("db%d-%d", n, s), nil, "data"), proxy, name, zone)
			})
		}
	}
	rig.OK(w.b, group.Wait())
}

// addSet stores what the provisioner and the PV controller would have.
func (w *world) addSet(ctx context.Context, set *appsv1.StatefulSet, proxy *rig.Proxy, node, zone string) error {
	set.Spec.Replicas = new(int32(membersPerSet))
	if err := w.create(ctx, set); err != nil {
		return err
	}
	for ordinal := range membersPerSet {
		claim := rig.ClaimOf(set, "data", ordinal)
		name, id := "pvc-"+string(claim.UID), "vol-"+string(claim.UID)
		claim.Spec.VolumeName, claim.Spec.StorageClassName = name, new("disks")
		claim.Annotations = map[string]string{
			"pv.kubernetes.io/bind-completed": "yes", "pv.kubernetes.io/bound-by-controller": "yes", "volume.kubernetes.io/selected-node": node,
			"volume.kubernetes.io/storage-provisioner": driverName, "volume.beta.kubernetes.io/storage-provisioner": driverName,
		}
		if err := w.create(ctx, claim); err != nil {
			return err
		}
		pv := rig.PV(name, driverName, id, claim, corev1.ReadWriteOnce)
		pv.Annotations = map[string]string{
			"pv.kubernetes.io/provisioned-by":                       driverName,
			"volume.kubernetes.io/provisioner-deletion-secret-name": "", "volume.kubernetes.io/provisioner-deletion-secret-namespace": "",
		}
		pv.Spec.NodeAffinity, pv.Spec.StorageClassName, pv.Spec.PersistentVolumeReclaimPolicy = rig.Affinity(zone), "disks", corev1.PersistentVolumeReclaimDelete
		pv.Spec.CSI.VolumeAttributes = map[string]string{"storage.kubernetes.io/csiProvisionerIdentity": "1700000000000-1000-" + driverName}
		if err := w.create(ctx, pv); err != nil {
			return err
		}
		pv.Status.Phase = corev1.VolumeBound
		claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: pv.Spec.AccessModes, Capacity: pv.Spec.Capacity}
		for _, object := range []client.Object{pv, claim} {
			if err := w.api.Status().Update(ctx, object); err != nil {
				return err
			}
		}
		if err := proxy.Publish(id, proxy.Driver.Node.Target(string(claim.UID), name)); err != nil {
			return err
		}
	}
	return nil
}
