package gate_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

func TestClassWithOneFolderForManyClaimsIsRefused(t *testing.T) {
	type request = gate.Provision
	with := func(pairs ...string) func(*request) {
		return func(r *request) {
			for i := 0; i < len(pairs); i += 2 {
				r.Class.Parameters[pairs[i]] = pairs[i+1]
			}
		}
	}
	check(t, func() request {
		return request{Class: &storagev1.StorageClass{Parameters: map[string]string{"server": "files", "share": "/export"}}}
	}, map[string]row[request]{
		"a fixed subDir":         {with("subDir", "myapp"), gate.SharedStorage},
		"written in lower case":  {with("subdir", "myapp"), gate.SharedStorage},
		"written with a dash":    {with("sub-dir", "myapp"), gate.SharedStorage},
		"an empty subDir":        {with("subDir", ""), yes},
		"only the namespace":     {with("subDir", "${pvc.metadata.namespace}"), gate.SharedStorage},
		"the claim's name":       {with("subDir", "${pvc.metadata.namespace}/${pvc.metadata.name}"), yes},
		"the PV's name":          {with("subDir", "${pv.metadata.name}"), yes},
		"a fixed path":           {with("path", "/buckets/app"), gate.SharedStorage},
		"an annotation":          {with("pathPattern", "${.PVC.namespace}/${.PVC.annotations.folder}"), gate.SharedStorage},
		"a pattern with a name":  {with("pathPattern", "${.PVC.namespace}-${.PVC.name}"), yes},
		"a template with a name": {with("pathPattern", "{{ .PVName }}"), yes},
		"EFS adds a UUID":        {with("subPathPattern", "${.PVC.namespace}"), yes},
		"EFS is told not to":     {with("subPathPattern", "${.PVC.namespace}", "ensureUniqueDirectory", "false"), gate.SharedStorage},
		"an admin vouches":       {func(r *request) { with("path", "/base")(r); r.Profile.SeparateVolumes = true }, yes},
	})
}

func TestDataIsSharedHoweverItsPlaceIsWritten(t *testing.T) {
	type source = corev1.PersistentVolumeSource
	ebs := func(id string) source {
		return source{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: id}}
	}
	nfs := func(path string) source { return source{NFS: &corev1.NFSVolumeSource{Server: "files", Path: path}} }
	folder := func(id, server, share, subdir string) source {
		s := csi(id)
		// The cache keeps only a part of the attributes, and that part must be enough.
		s.CSI.VolumeAttributes = volumes.PlaceAttributes(map[string]string{"server": server, "share": share, "subdir": subdir, "pv": id})
		return s
	}
	smb := func(id, share string) source {
		s := csi(id)
		s.CSI.VolumeAttributes = map[string]string{"source": share}
		return s
	}
	for name, c := range map[string]struct {
		doomed, other source
		shared        bool
	}{
		"one handle":                 {csi("vol-1"), csi("vol-1"), true},
		"handles that end alike":     {csi("a/disk"), csi("b/disk"), false},
		"in-tree, and its CSI twin":  {ebs("aws://us-east-1a/vol-1"), csi("vol-1"), true},
		"CSI, and its in-tree twin":  {csi("projects/p/disks/pd-1"), source{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: "pd-1"}}, true},
		"in-tree, written two ways":  {ebs("aws://us-east-1a/vol-1"), ebs("vol-1"), true},
		"two in-tree disks":          {ebs("aws://us-east-1a/vol-1"), ebs("vol-11"), false},
		"one folder, written anew":   {nfs("/db/"), nfs("/db"), true},
		"a folder within":            {nfs("/db"), nfs("/db/logs"), true},
		"folders that begin alike":   {nfs("/db"), nfs("/db2"), false},
		"folders that end alike":     {nfs("/a/data"), nfs("/b/data"), false},
		"the export that it lies in": {nfs("/db"), nfs("/"), false},
		"two IDs for one folder":     {folder("1", "files", "/export", "app"), folder("2", "files", "export/", "app"), true},
		"a server with two names":    {folder("1", "files", "/export", "app"), folder("2", "10.0.0.1", "/export", "app"), true},
		"a folder each":              {folder("1", "files", "/export", "pvc-1"), folder("2", "files", "/export", "pvc-10"), false},
		"a share each":               {folder("1", "files", "/a", "app"), folder("2", "files", "/b", "app"), false},
		"a CSI folder within":        {folder("1", "files", "/export", "ns"), folder("2", "files", "/export", "ns/app"), true},
		"a static PV of the folder":  {folder("1", "files", "/export", "app"), folder("2", "files", "/export/app", ""), true},
		"a static PV of the share":   {folder("1", "files", "/export", "app"), folder("2", "files", "/export", ""), false},
		"an in-tree PV of it":        {folder("1", "files", "/export", "app"), nfs("/export/app"), true},
		"two IDs for one SMB share":  {smb("1", "//files/a"), smb("2", "//files/a"), true},
		"two SMB shares":             {smb("1", "//files/a"), smb("2", "//files/b"), false},
		"a folder and a disk":        {folder("1", "files", "/export", "app"), csi("vol-1"), false},
	} {
		doomed := volume("doomed", c.doomed)
		request := gate.Discard{Scratch: gate.Scratch{PV: doomed, All: []*corev1.PersistentVolume{doomed, volume("other", c.other)}}}
		if refusal := gate.Decide(request); (refusal != nil) != c.shared {
			t.Errorf("%s: the refusal is %v, want one: %v", name, refusal, c.shared)
		}
	}
}

func TestScratchVolumeNeedsEvidenceOfBeingSeparate(t *testing.T) {
	type request = gate.Discard
	inFolder := func(r *request) {
		for _, pv := range r.All {
			pv.Spec.CSI.VolumeAttributes = map[string]string{"path": "/base"}
		}
	}
	nested := func(own, other string, policy corev1.PersistentVolumeReclaimPolicy, takesTop bool) func(*request) {
		return func(r *request) {
			r.PV.Spec.CSI.VolumeAttributes, r.All[1].Spec.CSI.VolumeAttributes = map[string]string{"subdir": own}, map[string]string{"subdir": other}
			r.Class, r.Profile.DeletesTopFolder = &storagev1.StorageClass{ReclaimPolicy: &policy}, takesTop
		}
	}
	check(t, func() request {
		all := unclaimed().All
		return request{Scratch: gate.Scratch{PV: all[0], All: all}}
	}, map[string]row[request]{
		"the top folder may go too":    {nested("ns/a", "ns/b", retain, true), gate.SharedStorage},
		"it has no other volume":       {nested("ns/a", "other/b", retain, true), yes},
		"the class deletes anyway":     {nested("ns/a", "ns/b", remove, true), yes},
		"a driver that spares it":      {nested("ns/a", "ns/b", retain, false), yes},
		"a mover found files on it":    {func(r *request) { r.HadFiles, r.Profile.SeparateVolumes = true, true }, gate.SharedStorage},
		"nothing was compared":         {func(r *request) { r.All = nil }, gate.SharedStorage},
		"pinned":                       {func(r *request) { r.PV.Annotations = pinnedForGood }, gate.Pinned},
		"one folder":                   {inFolder, gate.SharedStorage},
		"the profile says a disk each": {func(r *request) { inFolder(r); r.Profile.SeparateVolumes = true }, yes},
		"one ID all the same":          {func(r *request) { r.PV.Spec.CSI.VolumeHandle, r.Profile.SeparateVolumes = "vol-2", true }, gate.SharedStorage},
		"a disk, the old PV gone":      {func(r *request) { r.OldGone = true }, yes},
		"a folder, the old PV gone":    {func(r *request) { inFolder(r); r.All, r.OldGone = r.All[:1], true }, gate.SharedStorage},
	})
}
