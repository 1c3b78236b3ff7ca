package profile

import "time"

// known has the built-in entries, by driver name. A fact that its Source does not confirm keeps the safe value.
// docs/reference/profiles.md has the same table.
var known = map[string]Profile{
	"ebs.csi.aws.com": {
		SeparateVolumes: true, DetachFences: true, SnapshotsOutliveVolume: true, CutsBeforeReady: true,
		Source: "kubernetes-sigs/aws-ebs-csi-driver at 429e202: pkg/cloud/cloud.go; " +
			"docs.aws.amazon.com/ebs/latest/userguide/ebs-deleting-snapshot.html and ebs-creating-snapshot.html",
	},
	// With ensureUniqueDirectory off, a subPathPattern can give two access points one folder.
	"efs.csi.aws.com": {
		NeverStages: true,
		Source:      "kubernetes-sigs/aws-efs-csi-driver at a4fc676: pkg/driver/controller.go, pkg/driver/driver.go",
	},
	// The rate limit allows a burst of six snapshots an hour, so there is no least interval.
	// CreateSnapshot answers only once the snapshot has gone from being created to being uploaded.
	"pd.csi.storage.gke.io": {
		SeparateVolumes: true, DetachFences: true, SnapshotsOutliveVolume: true, CutsBeforeReady: true,
		Source: "kubernetes-sigs/gcp-compute-persistent-disk-csi-driver at b560165: pkg/gce-pd-csi-driver/controller.go, " +
			"pkg/gce-cloud-provider/compute/gce-compute.go, vendor/google.golang.org/api/compute/v1/compute-gen.go",
	},
	// The class parameter diskName can name one disk twice, but the volume ID is then the same too.
	"disk.csi.azure.com": {
		SeparateVolumes: true, DetachFences: true, SnapshotsOutliveVolume: true,
		Source: "kubernetes-sigs/azuredisk-csi-driver at d983d61: pkg/azuredisk/controllerserver.go; " +
			"MicrosoftDocs/azure-compute-docs at 2472b87: articles/virtual-machines/managed-disks-overview.md",
	},
	// A subDir gives one folder many IDs. A snapshot is an archive in a folder of its own.
	"nfs.csi.k8s.io": {
		SnapshotsOutliveVolume: true, NeverStages: true,
		DeletesTopFolder: true, // only v4.10.0 does, but nothing in the cluster's objects tells the version
		Source:           "kubernetes-csi/csi-driver-nfs at d3b27c0: pkg/nfs/controllerserver.go, pkg/nfs/nfs.go",
	},
	// A subDir gives one folder many IDs.
	"smb.csi.k8s.io": {
		Source: "kubernetes-csi/csi-driver-smb at 95c6968: pkg/smb/controllerserver.go, pkg/smb/smb.go",
	},
	// A detach only clears a flag in the driver's state.
	"hostpath.csi.k8s.io": {
		SeparateVolumes: true, SnapshotsOutliveVolume: true,
		Source: "kubernetes-csi/csi-driver-host-path at 1f2b2e6: " +
			"pkg/hostpath/controllerserver.go, pkg/hostpath/hostpath.go",
	},
	// A detach does nothing. A snapshot is a cloned image, and a deleted parent waits in the trash.
	"rbd.csi.ceph.com": {
		SeparateVolumes: true, SnapshotsOutliveVolume: true,
		Source: "ceph/ceph-csi at 52fcb7b: internal/rbd/controllerserver.go, docs/design/proposals/rbd-snap-clone.md",
	},
	// Snapshots outlive only a subvolume that has Ceph's snapshot-retention feature.
	"cephfs.csi.ceph.com": {
		SeparateVolumes: true,
		Source:          "ceph/ceph-csi at 52fcb7b: internal/cephfs/controllerserver.go, internal/cephfs/core/volume.go",
	},
	// Each publish mounts the device itself, and Linux refuses a read-only mount beside a writable one.
	"csi.hetzner.cloud": {
		SeparateVolumes: true, DetachFences: true, NeverStages: true, MountsOnce: true,
		Source: "hetznercloud/csi-driver at 53ead0b: internal/driver/controller.go, internal/driver/node.go, internal/volumes/mount.go",
	},
	// A read-only publish makes the device read-only for every pod.
	"linstor.csi.linbit.com": {
		MountsOnce: true,
		Source:     "piraeusdatastore/linstor-csi at 44aa98a: pkg/client/linstor.go",
	},
	// The interval is the cloud's, and the issue quotes the cloud's refusal.
	"dobs.csi.digitalocean.com": {
		SeparateVolumes: true, DetachFences: true, SnapshotInterval: 10 * time.Minute,
		Source: "digitalocean/csi-digitalocean at 0711283: driver/controller.go; " +
			"github.com/digitalocean/velero-plugin/issues/6",
	},
	// What becomes of a deleted volume's snapshots is up to the cloud's backend.
	"cinder.csi.openstack.org": {
		SeparateVolumes: true, DetachFences: true,
		Source: "kubernetes/cloud-provider-openstack at c453fb7: pkg/csi/cinder/controllerserver.go",
	},
	"topolvm.io":         topoLVM,
	"topolvm.cybozu.com": topoLVM,
	// Only a class with shared: "yes" allows a second mount.
	"local.csi.openebs.io": {
		SeparateVolumes: true, NeverStages: true, MountsOnce: true,
		Source: "openebs/lvm-localpv at f3276f4: pkg/driver/controller.go, pkg/driver/agent.go",
	},
	// The class parameter path names a fixed folder, and a detach does nothing.
	"seaweedfs-csi-driver": {
		Source: "seaweedfs/seaweedfs-csi-driver at 05c90b2: pkg/driver/controllerserver.go, pkg/driver/nodeserver.go",
	},
	// A detach is confirmed once the request to attach is withdrawn, which does not show that the node has stopped.
	// Snapshots of the type snap are stored in the volume.
	"driver.longhorn.io": {
		SeparateVolumes: true,
		Source:          "longhorn/longhorn-manager at 5ddaa36: csi/controller_server.go",
	},
	// The driver refuses to delete a volume that has snapshots. It skips the detach only of a file volume, which is
	// for many nodes and so is never held.
	"csi.vsphere.vmware.com": {
		SeparateVolumes: true, DetachFences: true, MaxSnapshots: 3,
		Source: "kubernetes-sigs/vsphere-csi-driver at bf80902: " +
			"pkg/csi/service/vanilla/controller.go, pkg/common/config/config.go",
	},
}

// topoLVM runs under its present name or its older one. It mounts as Hetzner's driver does.
var topoLVM = Profile{
	SeparateVolumes: true, SnapshotsOutliveVolume: true, NeverStages: true, MountsOnce: true,
	Source: "topolvm/topolvm at 83e3dce: internal/driver/controller.go, internal/driver/node.go, " +
		"docs/proposals/thin-snapshots-restore.md",
}
