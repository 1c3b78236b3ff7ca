//go:build api

package operate_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// awaitWarning returns the message of a set's DriverNotWrapped Event.
func (s scene) awaitWarning(set string) (message string) {
	s.t.Helper()
	fakenode.Eventually(s.t, func() error {
		message = s.kubectl("get", "events", "--field-selector=reason=DriverNotWrapped,involvedObject.name="+set,
			"-o", "jsonpath={.items[*].message}")
		return rig.Is("whether the set has a warning", message != "", true)
	})
	return message
}

func (s scene) awaitClaim(name string) *corev1.PersistentVolumeClaim {
	s.t.Helper()
	claim := &corev1.PersistentVolumeClaim{}
	fakenode.Eventually(s.t, func() error { return s.Get(name, claim) })
	return claim
}

func (s scene) set(name string) *appsv1.StatefulSet {
	s.t.Helper()
	set := &appsv1.StatefulSet{}
	rig.OK(s.t, s.Get(name, set))
	return set
}

func TestCommandInTheWarningAddsThePopulatorAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newOwningScene(t)
	pods, pvs := s.podUIDs(2), s.pvs(3)
	s.kubectl("annotate", "statefulset/db", v1alpha1.ZonesAnnotation+"=c", v1alpha1.InitialSnapshotAnnotation+"=nightly")

	_, arguments, _ := strings.Cut(s.awaitWarning("db"), ": kubectl ")
	pasted, _ := s.shell("sh -c " + text.Quote("kubectl "+arguments+" --yes"))
	pasted.succeeds("has its new template", "spec.dataSourceRef: {apiGroup: csi-ordinal.io, kind: MemberVolume, name: default}",
		`initial-snapshot stays "nightly"`, "!has no volume yet")
	set := s.set("db")
	same(t, "initial-snapshot", set.Annotations[v1alpha1.InitialSnapshotAnnotation], "nightly")
	same(t, "whenDeleted", set.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, "Delete")
	s.kubectl("wait", "--timeout=2m", "--for=jsonpath={.metadata.ownerReferences[0].uid}="+string(set.UID), "pod/db-0", "pvc/data-db-0")
	s.ordinal("use-populator", "sts/db").succeeds("Nothing to do")

	s.kubectl("scale", "statefulset/db", "--replicas=4")
	same(t, "the new member's source", s.awaitClaim("data-db-3").Spec.DataSourceRef, v1alpha1.MemberVolumeRef())
	fakenode.Eventually(t, func() error {
		refusals := s.kubectl("get", "events", "--field-selector=reason=CreateRefused,involvedObject.name=data-db-3")
		return rig.Is("whether the new member waits for its snapshot", strings.Contains(refusals, "nightly"), true)
	})
	s.kubectl("annotate", "statefulset/db", v1alpha1.InitialSnapshotAnnotation+"-")
	s.AwaitReady("db-3")
	same(t, "the new member's zone", s.Volume("data-db-3").Zone, "c")
	same(t, "the pods", s.podUIDs(2), pods)
	same(t, "the PVs", s.pvs(3), pvs)
}

func TestUsePopulatorSaysWhatItCannotChange(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0, "data")
	uid := s.set("db").UID
	s.ordinal("use-populator", "db-0").fails("name one as sts/NAME")
	s.ordinal("use-populator", "sts/web").fails(`StatefulSet "web" was not found`)
	s.ordinal("use-populator", "sts/db").fails("add --yes")
	s.ordinal("use-populator", "sts/db", "--dry-run").succeeds("No pod restarts", "This is a dry run")
	s.ordinal("use-populator", "sts/db", "--remove").succeeds("Nothing to do")
	same(t, "the set's UID", s.set("db").UID, uid)

	static := s.Set("static", 0, "data")
	static.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = new("")
	stuck := s.Set("stuck", 1, "data", "seeded")
	stuck.Spec.Template.Spec.NodeSelector["pool"] = "none"
	stuck.Spec.VolumeClaimTemplates[1].Spec.DataSource = &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: "seed"}
	s.Create(static, stuck)
	s.ordinal("use-populator", "sts/static", "--yes").fails("nothing was changed", "it has no StorageClass")
	class := &storagev1.StorageClass{Provisioner: s.Driver, Parameters: map[string]string{"subDir": "${pvc.metadata.name}"}}
	class.Name = s.Namespace + "-folders"
	folders := s.Set("folders", 0, "data")
	folders.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = &class.Name
	s.Create(class, folders)
	s.ordinal("use-populator", "sts/folders", "--yes").fails("nothing was changed", "the parameter subDir")
	s.awaitClaim("data-stuck-0")
	s.kubectl("wait", "--for=jsonpath={.status.updatedReplicas}=1", "--timeout=2m", "statefulset/stuck")
	s.ordinal("use-populator", "sts/stuck", "--yes").succeeds(`claim template "seeded" cannot use the populator`,
		"PVC data-stuck-0 has no volume yet", "!PVC seeded-stuck-0")
	same(t, "the other template's source", s.set("stuck").Spec.VolumeClaimTemplates[1].Spec.DataSource.Name, "seed")
}
