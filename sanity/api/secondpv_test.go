//go:build api

package api

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/standin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestControllerCreatesAndDeletesOnlySecondPVs(t *testing.T) {
	s := newScene(t, shared)
	account := rig.Must(shared.Account(v1alpha1.ControllerNamespace, v1alpha1.ControllerName))(t)
	controller := client.NewDryRunClient(rig.Must(client.New(account.Config, client.Options{}))(t))
	second := func() *corev1.PersistentVolume {
		standIn := standin.Claim(rig.Claim("default", s.name("data")), "safe", resource.MustParse("1Mi"))
		return standin.PV(standIn, volumes.Volume{Driver: s.driver, ID: "disk"})
	}
	denied := func(what string, err error) error {
		return rig.Is(what+" is refused by the policy", err != nil && strings.Contains(err.Error(), "ordinal-second-pvs"), true)
	}
	rig.OK(t, controller.Create(t.Context(), second()))
	for name, change := range map[string]func(*corev1.PersistentVolume){
		"no label": func(pv *corev1.PersistentVolume) { pv.Labels = nil },
		"Delete": func(pv *corev1.PersistentVolume) {
			pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
		},
		"deletable": func(pv *corev1.PersistentVolume) { pv.Annotations = nil },
		"mountable": func(pv *corev1.PersistentVolume) { pv.Spec.NodeAffinity = rig.Affinity("a") },
		"hostPath": func(pv *corev1.PersistentVolume) {
			pv.Spec.CSI, pv.Spec.HostPath = nil, &corev1.HostPathVolumeSource{Path: "/data"}
		},
	} {
		rig.Eventually(t, func() error { // a new policy takes a moment to come into force
			pv := second()
			change(pv)
			return denied(name, controller.Create(t.Context(), pv))
		})
	}

	ordinary := rig.PV(s.name("ordinary"), s.driver, "other", nil, corev1.ReadWriteOnce)
	s.create(ordinary)
	rig.OK(t, denied("deleting another PV", controller.Delete(t.Context(), ordinary)))
	marked := ordinary.DeepCopy()
	volumes.MakeSecond(marked, v1alpha1.SecondForHandover)
	rig.OK(t, denied("marking another PV", controller.Patch(t.Context(), marked, client.MergeFrom(ordinary))))
	retain := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}`))
	rig.OK(t, controller.Patch(t.Context(), ordinary, retain))
}
