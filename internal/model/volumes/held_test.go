package volumes_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

func TestHoldIsFoundUnderTheNameThatTheDriverGets(t *testing.T) {
	type source = corev1.PersistentVolumeSource
	const gce = "pd.csi.storage.gke.io"
	gceDisk := source{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "d"}}
	for name, c := range map[string]struct {
		source source
		zone   string
		// mounted is kubelet's ID, and attached the attacher's where that differs.
		driver, mounted, attached string
		others                    []string
	}{
		"CSI": {
			source: source{CSI: &corev1.CSIPersistentVolumeSource{Driver: "d.example", VolumeHandle: "a/b"}},
			driver: "d.example", mounted: "a/b", others: []string{"b", "c/b"},
		},
		"EBS": {
			source: source{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://us-east-1a/vol-1"}},
			driver: "ebs.csi.aws.com", mounted: "vol-1", others: []string{"vol-11"},
		},
		"GCE in a zone": {
			source: gceDisk, zone: "us-east1-b", driver: gce,
			mounted: "projects/UNSPECIFIED/zones/us-east1-b/disks/d", attached: "projects/p/zones/us-east1-b/disks/d",
			others: []string{"projects/p/zones/us-east1-c/disks/d", "projects/p/zones/us-east1-b/disks/e", "d"},
		},
		"GCE in a region": {
			source: gceDisk, zone: "us-east1-b__us-east1-c", driver: gce,
			mounted: "projects/UNSPECIFIED/regions/us-east1/disks/d", attached: "projects/p/regions/us-east1/disks/d",
			others: []string{"projects/p/zones/us-east1-b/disks/d"},
		},
		"GCE with no zone": {
			source: gceDisk, driver: gce,
			mounted: "projects/UNSPECIFIED/zones/UNSPECIFIED/disks/d", attached: "projects/p/zones/us-east1-b/disks/d",
		},
		"Azure disk": {
			source: source{AzureDisk: &corev1.AzureDiskVolumeSource{DataDiskURI: "/subscriptions/s/disks/d"}},
			driver: "disk.csi.azure.com", mounted: "/subscriptions/s/disks/d",
		},
		"Azure file": {
			source: source{AzureFile: &corev1.AzureFilePersistentVolumeSource{SecretName: "key", ShareName: "s", SecretNamespace: new("apps")}},
			driver: "file.csi.azure.com", mounted: "#key#s#pv#apps",
		},
		"Cinder": {
			source: source{Cinder: &corev1.CinderPersistentVolumeSource{VolumeID: "id"}},
			driver: "cinder.csi.openstack.org", mounted: "id",
		},
		"vSphere": {
			source: source{VsphereVolume: &corev1.VsphereVirtualDiskVolumeSource{VolumePath: "[store] k/d.vmdk"}},
			driver: "csi.vsphere.vmware.com", mounted: "[store] k/d.vmdk",
		},
		"Portworx": {
			source: source{PortworxVolume: &corev1.PortworxVolumeSource{VolumeID: "id"}},
			driver: "pxd.portworx.com", mounted: "id",
		},
		"never migrated": {
			source: source{NFS: &corev1.NFSVolumeSource{Server: "s", Path: "/p"}},
			driver: "kubernetes.io/nfs", mounted: "s:/p",
		},
	} {
		pv := &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "pv", Labels: map[string]string{corev1.LabelTopologyZone: c.zone}},
			Spec:       corev1.PersistentVolumeSpec{PersistentVolumeSource: c.source},
		}
		if got, want := volumes.HeldUnder(pv), (volumes.Volume{Driver: c.driver, ID: c.mounted}); got != want {
			t.Errorf("%s: HeldUnder = %v, want %v", name, got, want)
		}
		want := map[volumes.Volume]bool{{Driver: c.driver, ID: c.mounted}: true, {Driver: "other.example", ID: c.mounted}: false}
		want[volumes.Volume{Driver: c.driver, ID: c.attached}] = c.attached != ""
		for _, id := range c.others {
			want[volumes.Volume{Driver: c.driver, ID: id}] = false
		}
		for held, want := range want {
			if got := volumes.HeldAs(pv, held); got != want {
				t.Errorf("%s: HeldAs(%v) = %v, want %v", name, held, got, want)
			}
			if got := volumes.HoldIndex(held); want && got != volumes.HoldIndex(volumes.HeldUnder(pv)) {
				t.Errorf("%s: HoldIndex(%v) = %q, under which the PV's holds are not looked for", name, held, got)
			}
		}
	}
}
