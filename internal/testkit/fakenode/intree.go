package fakenode

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// The names between which Kubernetes translates for a world with [Driver.InTree].
const (
	inTreePlugin   = "kubernetes.io/aws-ebs"
	migratedDriver = "ebs.csi.aws.com"
)

// makeInTree is what the provisioner does to a new PV of a class that names the in-tree plugin.
func makeInTree(pv *corev1.PersistentVolume, zone string) {
	pv.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{
		AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://" + zone + "/" + pv.Spec.CSI.VolumeHandle},
	}
}

// freeDriverName lets a later world of the cluster be the migrated driver.
func (w *World) freeDriverName() {
	for _, object := range []client.Object{
		&storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: w.Driver}},
		&snapshotv1.VolumeSnapshotClass{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}},
	} {
		rig.OK(w.t, w.API.Delete(context.Background(), object))
	}
	var classes storagev1.StorageClassList
	rig.OK(w.t, w.API.List(context.Background(), &classes))
	for _, class := range classes.Items {
		if class.Provisioner == w.Driver {
			rig.OK(w.t, w.API.Delete(context.Background(), &class))
		}
	}
}
