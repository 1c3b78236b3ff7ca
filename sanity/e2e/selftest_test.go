//go:build e2e && full

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

var (
	// Its profile wrongly says that snapshots outlive their volume.
	awkwardDisks = &driver{
		ID: "awkward-disks", Profile: "snapshots-outlive-volume=true,max-snapshots=3",
		DriverFlags: []string{
			"--quirk=zonal-snapshots", "--quirk=dependent-snapshots", "--quirk=bare-retry", "--max-snapshots=3",
			"--snapshot-delay=1s", "--restore-delay=1s", "--fail=CreateSnapshot=PermissionDenied:1",
		},
	}
	// Its profile wrongly says that volumes are separate, and its PVs do not show their folders.
	// The test takes away its snapshot class, and that of the next driver.
	awkwardFiles = &driver{
		ID: "awkward-files", ProvisionerFlags: []string{"--extra-create-metadata"},
		DriverFlags: []string{"--quirk=shared-folders", "--quirk=hidden-folders", "--quirk=no-topology"},
	}
	awkwardAttach = &driver{
		ID: "awkward-attach", AttachRequired: true, Patches: "no-snapshotter.yaml",
		DriverFlags: []string{"--attach", "--fence", "--stage", "--quirk=no-snapshots"},
	}
	// All of its volumes land in zone-a.
	awkwardZones = &driver{
		ID: "awkward-zones", Wrapped: true, Profile: "snapshot-interval=10m",
		DriverFlags: []string{"--quirk=ignore-topology", "--snapshot-interval=10m"},
	}
)

const onlySeparate = " NotTried NotTried NotTried NotTried NotTried NotTried NotTried NotTried"

func TestSelftest(t *testing.T) {
	withTools(t, toolsImage)
	drivers, installs := []*driver{bare, awkwardDisks, awkwardFiles, awkwardAttach, awkwardZones}, make(chan error)
	for _, d := range drivers {
		go func() { installs <- d.install() }()
	}
	for range drivers {
		must(t, <-installs)
	}
	kubectl(t, "delete", "volumesnapshotclass", awkwardFiles.name(), awkwardAttach.name())
	kubectl(t, "patch", "volumesnapshotclass", awkwardDisks.name(), "--type=merge", `--patch={"deletionPolicy": "Retain"}`)
	for _, d := range drivers {
		before := backendOf(t, d)
		t.Cleanup(func() {
			if after := backendOf(t, d); !slices.Equal(after, before) {
				t.Errorf("the backend of %s had %q, and now has %q", d.ID, before, after)
			}
		})
	}
	for name, story := range map[string]func(*testing.T){
		"class that retains and keeps": selftestOnARetainingClass,
		"awkward disks":                selftestOnAwkwardDisks,
		"one zone and the guard":       selftestOnADriverOfOneZone,
		"attaching":                    selftestOnAnAttachingDriver,
		"no snapshots":                 selftestWithoutSnapshots,
		"shared folder":                selftestOnASharedFolder,
		"volume with files":            selftestOnAVolumeWithFiles,
		"Ctrl-C":                       selftestInterrupted,
		"killed":                       selftestKilled,
		"quota":                        selftestUnderAQuota,
		"refusals":                     selftestRefused,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t)
		})
	}
}

func selftestOnARetainingClass(t *testing.T) {
	class := newClass(t, storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.KeepForAnnotation: "7d"}},
		Provisioner: bare.name(), ReclaimPolicy: new(corev1.PersistentVolumeReclaimRetain), AllowVolumeExpansion: new(true),
	})
	idle := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: class}, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
	}}
	idle.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: bare.name(), VolumeHandle: "somebodys"}
	must(t, api.Create(t.Context(), idle))
	t.Cleanup(func() { must(t, api.Delete(context.Background(), idle)) })

	s := startSelftest(t, class, "-o", "json")
	s.end(0, "Creates:")
	var doc struct {
		Items []struct {
			Check, Result   string
			DowntimeSeconds float64
		}
		Annotations []struct{ InEffect bool }
	}
	must(t, json.Unmarshal([]byte(s.read(s.stdout)), &doc))
	if len(doc.Items) != 9 || len(doc.Annotations) != 2 || !doc.Annotations[0].InEffect || !doc.Annotations[1].InEffect {
		t.Errorf("want nine checks, and two annotations that are in effect: %+v", doc)
	}
	for _, item := range doc.Items {
		if item.Result != "Yes" || (item.DowntimeSeconds > 0) != slices.Contains([]string{"restore", "move", "undo"}, item.Check) {
			t.Errorf("want a Yes, with a downtime only for a swap: %+v", item)
		}
	}
	if phase := kubectl(t, "get", "pv", idle.Name, "--output=jsonpath={.status.phase}"); phase != "Available" {
		t.Errorf("the idle PV is %s", phase)
	}
	s.wantNothingLeft()
}

func selftestOnAwkwardDisks(t *testing.T) {
	// The driver's passing error must not count as final, though the snapshotter waits up to 4 s before it tries again.
	s := startSelftest(t, awkwardDisks.name(), "--driver-error-wait=20s")
	s.end(0, "can be restored only in", "by copy")
	s.wantTable("Yes Yes No No Yes Yes Yes Yes Yes")
	s.wantNothingLeft()
	t.Cleanup(func() {
		kubectl(t, "annotate", "volumesnapshotclass", awkwardDisks.name(), v1alpha1.SnapshotReachAnnotation+"-")
	})
	s.paste("for CSIDriver")
	s.paste("for VolumeSnapshotClass")
	got := kubectl(t, "get", "csidriver/"+awkwardDisks.name(), "volumesnapshotclass/"+awkwardDisks.name(),
		`--output=jsonpath={.items[0].metadata.annotations.csi-ordinal\.io/profile} `+
			`{.items[1].metadata.annotations.csi-ordinal\.io/snapshot-reach}`)
	if want := "snapshots-outlive-volume=false,max-snapshots=3 zone"; got != want {
		t.Errorf("the annotations are %q, want %q", got, want)
	}
}

func selftestOnADriverOfOneZone(t *testing.T) {
	s := startSelftest(t, awkwardZones.immediateClass())
	s.end(1, "made the volume in zone-a, though it was asked for zone-b", "guard refuses", "from before the restore", "did not pass: move")
	s.wantTable("Yes Yes No Yes Yes No Yes No Yes")
	s.wantNothingLeft()
}

func selftestOnAnAttachingDriver(t *testing.T) {
	s := startSelftest(t, awkwardAttach.name())
	s.end(0, "one node at a time")
	s.wantTable("Yes NotTried NotTried NotTried Yes No NotTried Yes Yes")
	s.wantNothingLeft()
}

func selftestWithoutSnapshots(t *testing.T) {
	s := startSelftest(t, newClass(t, storagev1.StorageClass{Provisioner: awkwardFiles.name()}))
	s.end(0, "has no VolumeSnapshotClass", "allowVolumeExpansion", "by copy", "two nodes can write at once")
	s.wantTable("Yes NotTried NotTried NotTried NotTried Yes NotTried Yes Yes")
	s.wantNothingLeft()
}

// The driver does not know this template, so every volume of the class is the folder of that very name.
func selftestOnASharedFolder(t *testing.T) {
	const template = "${pvc.name}"
	folder := labFile("storage", awkwardFiles.name(), "shared", template)
	must(t, os.MkdirAll(folder, 0o755))
	must(t, os.WriteFile(filepath.Join(folder, "live"), []byte("somebody's"), 0o644))
	state := func() string {
		entries, listErr := os.ReadDir(folder)
		var stat syscall.Stat_t
		must(t, errors.Join(listErr, syscall.Stat(filepath.Join(folder, "live"), &stat)))
		return fmt.Sprint(entries, stat.Ino, stat.Size, stat.Gid, stat.Mode, stat.Ctim)
	}
	before := state()
	inFolder := func(subDir string) string {
		return newClass(t, storagev1.StorageClass{Provisioner: awkwardFiles.name(), Parameters: map[string]string{"subDir": subDir}})
	}

	fixed := startSelftest(t, inFolder("myapp"))
	fixed.end(1, "the parameter subDir may give every PVC the same folder")
	fixed.wantTable("NotTried" + onlySeparate)
	if _, err := os.Stat(filepath.Join(folder, "..", "myapp")); err == nil || strings.Contains(fixed.said(), "Creating") {
		t.Error("something was created for a class with a fixed folder")
	}

	seen := startSelftest(t, inFolder(template))
	seen.end(1, "two new volumes are one folder", "separate-volumes=false")
	seen.wantTable("No" + onlySeparate)
	seen.wantNothingLeft()

	unseen := startSelftest(t, inFolder(template), "--image=localhost/absent:lab")
	unseen.end(1, "is left at Retain", "before it could look inside")
	unseen.wantTable("Unknown" + onlySeparate)
	unseen.removeLeftPVs()
	unseen.wantNothingLeft()

	if after := state(); after != before {
		t.Errorf("the shared folder was %s, and is now %s", before, after)
	}
}

func selftestOnAVolumeWithFiles(t *testing.T) {
	byName := map[string]string{"subDir": "${pvc.metadata.name}"}
	s := startSelftest(t, newClass(t, storagev1.StorageClass{Provisioner: awkwardFiles.name(), Parameters: byName}))
	folder := labFile("storage", awkwardFiles.name(), "shared", s.name()+"-first")
	must(t, os.MkdirAll(filepath.Join(folder, "live"), 0o755))
	s.end(1, "a new volume has files", "is left at Retain")
	s.wantTable("Unknown" + onlySeparate)
	s.removeLeftPVs()
	s.wantNothingLeft()
	if entries, err := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder has %v (%v), want only what it had", entries, err)
	}
}

func selftestInterrupted(t *testing.T) {
	for _, at := range []struct{ class, kind, shows, results string }{
		{bare.immediateClass(), "persistentvolumeclaims", "-first", "NotTried" + onlySeparate},
		{newClass(t, storagev1.StorageClass{Provisioner: awkwardFiles.name()}), "volumeswaps", "Prepare", "Yes" + onlySeparate},
	} {
		s := startSelftest(t, at.class)
		eventually(t, at.kind+" show "+at.shows, func() error {
			if listed := kubectl(t, "get", at.kind, "--namespace", s.name()); !strings.Contains(listed, at.shows) {
				return errors.New(listed)
			}
			return nil
		})
		must(t, s.cmd.Process.Signal(os.Interrupt))
		s.end(1, "the selftest was interrupted")
		s.wantTable(at.results)
		s.wantNothingLeft()
	}
}

func selftestKilled(t *testing.T) {
	s := startSelftest(t, bare.name())
	s.awaitSaying("in another zone")
	must(t, s.cmd.Process.Kill())
	s.end(-1)
	foreign := newClaim("foreign", "another-class")
	foreign.Namespace = s.name()
	must(t, api.Create(t.Context(), foreign))

	said, err := pasteAfter(t, s.said(), "If this program is killed", "--yes")
	if err == nil || !strings.Contains(said, "is not the selftest's") {
		t.Fatalf("the clean-up ended with %v beside somebody's claim, want a refusal", err)
	}
	kubectl(t, "delete", "pvc", "--namespace", s.name(), foreign.Name)
	_, err = pasteAfter(t, said, "not everything was removed", "--yes")
	must(t, err)
	s.wantNothingLeft()
}

func selftestUnderAQuota(t *testing.T) {
	s := startSelftest(t, bare.name())
	s.awaitSaying("two volumes are separate")
	kubectl(t, "create", "quota", "none", "--namespace", s.name(),
		"--hard=count/volumesnapshots.snapshot.storage.k8s.io=0,count/statefulsets.apps=0")
	s.end(1, "raise the quota")
	s.wantTable("Yes Unknown NotTried NotTried Unknown NotTried NotTried NotTried NotTried")
	s.wantNothingLeft()
}

func selftestRefused(t *testing.T) {
	viewer := "selftest-viewer"
	kubectl(t, "create", "clusterrolebinding", viewer, "--clusterrole=ordinal-viewer", "--user="+viewer)
	t.Cleanup(func() { kubectl(t, "delete", "clusterrolebinding", viewer) })
	static := newClass(t, storagev1.StorageClass{Provisioner: "kubernetes.io/no-provisioner"})
	for want, args := range map[string][]string{
		"does not exist; valid classes":       {"--class=absent", "--yes"},
		"makes no volumes":                    {"--class", static, "--yes"},
		"no node can run":                     {"--class", newClass(t, noNodeClass()), "--yes"},
		"add --yes":                           {"--class", bare.name()},
		"rights on namespaces (create, delet": {"--class", bare.name(), "--yes", "--as", viewer},
		"there is no selftest":                {"--cleanup", bare.name(), "--yes"},
	} {
		out, _, err := ordinal("", append([]string{"selftest"}, args...)...)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(out, "Creating") {
			t.Errorf("selftest %q = %v, want a refusal that says %q\n%s", args, err, want, out)
		}
	}
}

func noNodeClass() storagev1.StorageClass {
	return storagev1.StorageClass{Provisioner: bare.name(), AllowedTopologies: []corev1.TopologySelectorTerm{{
		MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: corev1.LabelTopologyZone, Values: []string{"nowhere"}}},
	}}}
}
