//go:build api

package keep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func (s *scene) answers(pv *corev1.PersistentVolume, want string) {
	s.t.Helper()
	if got := s.purge(pv); !strings.Contains(got, want) {
		s.t.Fatalf("purge was answered %q, want %q", got, want)
	}
}

func policyComesBack(s *scene) {
	set := s.Run(s.set(1, "keep-for", "three days"))
	pv := s.protected(1)[0]
	s.awaitEvent(s.Namespace, "data-db-0", "BadAnnotation", "counts as 168h")
	s.answers(pv, "PurgeRefused: it belongs to claim")
	s.Change(set, func() { set.Annotations = nil })
	rig.Eventually(s.t, func() error {
		_, pv := s.Bound("data-db-0")
		return errors.Join(rig.Is("policy", pv.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimDelete), rig.Is("note", s.note(pv.Name), nil))
	})
}

func expiryAppliesPolicy(s *scene) {
	set := s.Run(s.set(2))
	_, retained := s.Bound("data-db-1")
	s.Change(retained, func() { retained.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain })
	s.annotate("db", set, v1alpha1.KeepForAnnotation, "1s")
	deleted := s.protected(2)[0]
	s.removeSet()
	s.awaitState(deleted.Name, v1alpha1.Deleted)
	s.awaitState(retained.Name, v1alpha1.LeftBehind)
	rig.OK(s.t, errors.Join(rig.Is("the Delete disk exists", s.exists(deleted), false), rig.Is("the Retain disk exists", s.exists(retained), true)))

	s.answers(retained, "Purged")
	s.awaitState(retained.Name, v1alpha1.Deleted)
	rig.OK(s.t, rig.Is("the purged disk exists", s.exists(retained), false))
}

func sharedDataStays(s *scene) {
	s.Run(s.set(1, "keep-for", "1s"))
	pv := s.protected(1)[0]
	twin := rig.PV(s.Namespace+"-twin", s.Driver, pv.Spec.CSI.VolumeHandle, nil, corev1.ReadOnlyMany)
	s.Create(twin)
	s.removeSet()
	s.awaitEvent("default", pv.Name, "ExpiryBlocked", twin.Name)
	s.answers(pv, "has the same volume")

	s.remove(s.Namespace, &storagev1.StorageClass{})
	s.Create(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}, Provisioner: s.Driver, Parameters: map[string]string{"subDir": "${pvc.metadata.name}"}})
	s.remove(twin.Name, twin)
	s.awaitEvent("default", pv.Name, "ExpiryBlocked", "shares its folder")
	s.answers(pv, "shares its folder")
	rig.OK(s.t, rig.Is("the disk exists", s.exists(pv), true))
}

func deletedPVIsLeftBehind(s *scene) {
	s.Run(s.set(1, "keep-for", "1h"))
	pv := s.protected(1)[0]
	s.remove(pv.Name, pv)
	s.removeSet()
	s.awaitState(pv.Name, v1alpha1.LeftBehind)
	rig.OK(s.t, rig.Is("the disk exists", s.exists(pv), true))
}

// keptOne is a volume whose set and claim have been deleted.
func (s *scene) keptOne() *corev1.PersistentVolume {
	s.t.Helper()
	s.Run(s.set(1, "keep-for", "1h"))
	pv := s.protected(1)[0]
	s.removeSet()
	s.awaitState(pv.Name, v1alpha1.Kept)
	return pv
}

// swapTo is a swap, not yet created, that puts pv behind db-0's claim.
func (s *scene) swapTo(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) *v1alpha1.VolumeSwap {
	return &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "stuck"}, Spec: v1alpha1.SwapSpec{
		StatefulSet: "db", Ordinals: []int32{0}, Replaces: map[string]types.UID{claim.Name: claim.UID},
		From: v1alpha1.SwapSource{Volumes: map[string]string{claim.Name: pv.Name}},
	}}
}

func cancelledSwapRenews(s *scene) {
	pv := s.keptOne()
	s.Run(s.set(1))
	claim, _ := s.Bound("data-db-0")
	stop := s.Hold(fakenode.Stopping)
	swap := s.swapTo(pv, claim)
	s.Create(swap)
	rig.Eventually(s.t, func() error {
		return errors.Join(s.Get(swap.Name, swap), rig.Is("step", swap.Status.Step, v1alpha1.StepStop))
	})
	s.runOut(pv)
	s.remove(swap.Name, swap)
	s.getsItsTimeAgain(pv)
	stop()
}

func swapHoldsExpiry(s *scene) {
	pv := s.keptOne()
	s.Run(s.set(1))
	claim, present := s.Bound("data-db-0")
	stuck := s.swapTo(pv, claim)
	free := s.stallSwaps()
	s.Create(stuck)
	s.runOut(pv)
	s.staysFor(pv, "swap "+s.Namespace+"/stuck is about to use it")

	stop := s.Hold(fakenode.Stopping)
	free()
	rig.Eventually(s.t, func() error {
		return errors.Join(s.Get(stuck.Name, stuck), rig.Is("step", stuck.Status.Step, v1alpha1.StepStop), rig.Is("taken", s.note(pv.Name).Swap != nil, true))
	})
	s.answers(pv, "PurgeRefused: swap "+s.Namespace+"/stuck is working on it")
	stop()
	s.awaitState(present.Name, v1alpha1.Kept)
	s.AwaitReady("db-0")
	rig.OK(s.t, rig.Is("the member's disk", s.Volume(claim.Name).ID, pv.Spec.CSI.VolumeHandle))
}

// stallPolicy refuses to let a namespace's swaps change, and to create one that is called probe.
const stallPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules:
      - {apiGroups: [csi-ordinal.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [volumeswaps]}
  validations:
    - {expression: "request.operation == 'CREATE' && object.metadata.name != 'probe'", message: stalled}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// stallSwaps keeps a new swap from taking its first step until free is called.
func (s *scene) stallSwaps() (free func()) {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "stall.yaml")
	rig.OK(s.t, os.WriteFile(file, fmt.Appendf(nil, stallPolicy, s.Namespace), 0o600))
	rig.Must(s.cluster.Kubectl("create", "-f", file))(s.t)
	fakenode.Eventually(s.t, func() error {
		err := s.API.Create(s.t.Context(), &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "probe"}, Spec: v1alpha1.SwapSpec{
			StatefulSet: "db", Ordinals: []int32{0}, Replaces: map[string]types.UID{"a": "b"}, From: v1alpha1.SwapSource{Empty: true},
		}}, client.DryRunAll)
		return rig.Is(fmt.Sprintf("stalled (%v)", err), err != nil && strings.Contains(err.Error(), "stalled"), true)
	})
	return func() { rig.Must(s.cluster.Kubectl("delete", "-f", file))(s.t) }
}

func namingClaimHoldsExpiry(s *scene) {
	pv := s.keptOne()
	claim := rig.Claim("default", s.Namespace)
	claim.Spec.VolumeName = pv.Name
	s.Create(claim)
	record := &v1alpha1.VolumeRecord{}
	s.annotate(pv.Name, record, v1alpha1.AllowNamespaceAnnotation, claim.Namespace)
	s.runOut(pv)
	s.staysFor(pv, "claim default/"+claim.Name+" names it")

	// A namespace that may not have the volume cannot keep it either.
	s.Change(record, func() { delete(record.Annotations, v1alpha1.AllowNamespaceAnnotation) })
	s.getsItsTimeAgain(pv)
	s.runOut(pv)
	s.awaitState(pv.Name, v1alpha1.Deleted)
}

func copyIsLeftBehind(s *scene) {
	pv := s.keptOne()
	rig.OK(s.t, s.Get(pv.Name, pv))
	s.remove(pv.Name, &corev1.PersistentVolume{})
	s.awaitState(pv.Name, v1alpha1.LeftBehind)

	restored := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pv.Name + "-copy", Annotations: pv.Annotations}, Spec: pv.Spec}
	restored.Spec.ClaimRef.Namespace = "where-the-controller-was"
	note := rig.Must(retention.Read(restored))(s.t)
	note.Until = &metav1.Time{Time: note.Since.Time}
	note.Write(restored)
	s.Create(restored)
	s.awaitState(restored.Name, v1alpha1.LeftBehind)
	rig.OK(s.t, rig.Is("the disk exists", s.exists(pv), true))
}

func longerKeepForCounts(s *scene) {
	s.Run(s.set(1, "keep-for", "1h"))
	pv := s.protected(1)[0]
	s.remove("db", &appsv1.StatefulSet{})
	s.awaitNone(&corev1.PodList{})
	s.annotate(s.Namespace, &corev1.Namespace{}, v1alpha1.KeepForAnnotation, "720h")
	rig.Eventually(s.t, func() error { return rig.Is("keep-for", s.note(pv.Name).For, "720h") })
}
