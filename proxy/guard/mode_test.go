package guard_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func withMode(name, mode string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name}
	if mode != "" {
		meta.Annotations = map[string]string{v1alpha1.ModeAnnotation: mode}
	}
	return meta
}

func TestNarrowestModeWinsButForTheOffSwitch(t *testing.T) {
	for _, c := range []struct {
		flag, driver, namespace, claim string
		refusal                        string
	}{
		{flag: "enforce", refusal: `node "a"`},
		{flag: "observe"},
		{flag: "observe", driver: "enforce", refusal: `node "a"`},
		{flag: "enforce", driver: "enforce", namespace: "observe"},
		{flag: "observe", namespace: "observe", claim: "enforce", refusal: `node "a"`},
		{flag: "enforce", namespace: "enforce", claim: "observe"},
		{flag: "enforce", driver: "observe", namespace: "enforce", claim: "enforce"},
		{flag: "observe", namespace: "enfroce", refusal: `on the namespace is "enfroce", but must be enforce or observe`},
		{flag: "enforce", driver: "observe", claim: "nonsense"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			files, a, b := twoNodes(t, "--mode="+c.flag)
			claim := rig.Claim("ns", "data")
			claim.Annotations = withMode("", c.claim).Annotations
			files.Add(claim, rig.PV("pv", rig.DriverName, volume, claim, corev1.ReadWriteOnce),
				&storagev1.CSIDriver{ObjectMeta: withMode(rig.DriverName, c.driver)}, &corev1.Namespace{ObjectMeta: withMode("ns", c.namespace)})
			rig.OK(t, a.Publish(volume, a.Driver.Node.Target("pod", "pv")))
			err := b.Publish(volume, b.Driver.Node.Target("pod", "pv"))
			if c.refusal != "" {
				rig.Fails(t, err, codes.FailedPrecondition, c.refusal)
				return
			}
			rig.OK(t, err)
			rig.OK(t, rig.Is("reported", b.Metric("csi_ordinal_refusals_total", `mode="observe"`), 1))
			rig.OK(t, b.Unpublish(volume, b.Driver.Node.Target("pod", "pv")))
			rig.OK(t, rig.Is("the first node's holds", len(rig.Must(files.Ledger.Holds(t.Context(), "", "a"))(t)), 1))
		})
	}
}

func TestOffSwitchFreesWaitingCall(t *testing.T) {
	files, a, b := twoNodes(t, "--hold-wait=1m", "--mode-recheck=10ms")
	rig.OK(t, a.Publish(volume, "/target"))
	done := background(func() error { return b.Publish(volume, "/target") })
	b.Await(func() error { return rig.Is("waiting calls", b.Metric("csi_ordinal_waiting_calls"), 1) })
	files.Add(&storagev1.CSIDriver{ObjectMeta: withMode(rig.DriverName, "observe")})
	rig.OK(t, <-done)
}

func TestObserveDoesNotReportOrdinaryHandover(t *testing.T) {
	_, a, b := twoNodes(t, "--mode=observe")
	rig.OK(t, a.Stage(volume, "/stage")) // the pod has gone, and NodeUnstage is to come
	rig.OK(t, b.Stage(volume, "/stage"))
	rig.OK(t, rig.Is("reported", b.Metric("csi_ordinal_refusals_total"), 0))
}

func TestUnreadableModeAdmitsNoSecondNode(t *testing.T) {
	files, a, b := twoNodes(t, "--mode=observe")
	rig.OK(t, a.Publish(volume, "/target"))
	rig.OK(t, os.Remove(files.ObjectsPath))
	rig.Fails(t, b.Publish(volume, "/target"), codes.FailedPrecondition, `node "a"`, "objects file")
}

func TestOffSwitchIsRememberedInAnOutage(t *testing.T) {
	files, a, b := twoNodes(t)
	files.Add(&storagev1.CSIDriver{ObjectMeta: withMode(rig.DriverName, "observe")})
	rig.OK(t, a.Publish(volume, "/target"))
	rig.OK(t, b.Publish(volume, "/target"))
	rig.OK(t, errors.Join(os.Remove(files.ObjectsPath), os.Remove(files.LedgerPath)))
	rig.OK(t, b.Publish("new", "/new"))
}

func TestNamespacesModeOutlivesTheClaim(t *testing.T) {
	files, a, _ := twoNodes(t, "--mode=observe")
	request := rig.Request(rig.Claim("ns", "gone"))
	id := "id-" + request.GetName()
	files.Add(&corev1.Namespace{ObjectMeta: withMode("ns", "enforce")}, rig.PV(request.GetName(), rig.DriverName, id, rig.Claim("ns", "gone"), corev1.ReadWriteOnce))
	rig.OK(t, a.Create(request))
	rig.OK(t, a.Publish(id, "/target"))
	refused(t, a.Delete(id), "a")
}

func TestStrictestPVOfAVolumeCountsWhereThePathNamesNone(t *testing.T) {
	for name, lax := range map[string]func(*corev1.PersistentVolume, *corev1.PersistentVolumeClaim){
		"many nodes": func(pv *corev1.PersistentVolume, _ *corev1.PersistentVolumeClaim) {
			pv.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}
		},
		"observe": func(_ *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) {
			claim.Annotations = withMode("", "observe").Annotations
		},
	} {
		for _, laxPV := range []string{"first", "second"} {
			t.Run(name+" on the "+laxPV, func(t *testing.T) {
				files, a, b := twoNodes(t)
				for _, name := range []string{"first", "second"} {
					claim := rig.Claim("ns", name)
					pv := rig.PV(name, rig.DriverName, volume, claim, corev1.ReadWriteOnce)
					if pv.Status.Phase = corev1.VolumeBound; name == laxPV {
						lax(pv, claim)
					}
					files.Add(claim, pv)
					rig.Must(files.Ledger.EditRecord(t.Context(), name, func(record *v1alpha1.VolumeRecord) error {
						record.Spec.Driver, record.Status.VolumeID = rig.DriverName, volume
						return nil
					}))(t)
				}
				rig.OK(t, a.Stage(volume, a.Driver.Node.Staging(volume)))
				refused(t, b.Stage(volume, b.Driver.Node.Staging(volume)), "a")
				rig.OK(t, b.Publish(volume, b.Driver.Node.Target("pod", laxPV)))
			})
		}
	}
}
