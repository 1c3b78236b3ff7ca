//go:build e2e && full

package e2e

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestVolumeForManyNodesIsNeverRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	claims := map[string][]corev1.PersistentVolumeAccessMode{
		"write-many": {corev1.ReadWriteMany},
		"read-many":  {corev1.ReadOnlyMany},
		"both-kinds": {corev1.ReadWriteOnce, corev1.ReadWriteMany}, // kubelet sends only the first
	}
	for name, modes := range claims {
		claim := newClaim(name, wrapped.name())
		claim.Spec.AccessModes = modes
		s.create(claim)
		for _, node := range []string{"n1", "n2"} {
			pod := newWriter(name+"-"+node, node, name)
			if modes[0] == corev1.ReadOnlyMany {
				pod.Spec.Containers[0].Command = nil
			}
			s.create(pod)
		}
	}
	for _, pod := range s.pods() {
		s.awaitRunning(pod.Name)
	}
	s.awaitWritingInTurn(s.awaitVolume("write-many"))
	s.awaitWritingInTurn(s.awaitVolume("both-kinds"))
	s.wantNoRefusal()
}

func TestInlineVolumeIsNotGuarded(t *testing.T) {
	t.Parallel()
	s := newScene(t, wrapped)
	for _, node := range []string{"n1", "n2"} {
		pod := newWriter(node, node, "")
		pod.Spec.Volumes[0].VolumeSource = corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: wrapped.name()}}
		s.create(pod)
	}
	for _, pod := range s.pods() {
		s.awaitRunning(pod.Name)
		eventually(t, pod.Name+" writes", func() error {
			_, err := admin.Kubectl("exec", "--namespace", s.namespace, pod.Name, "--", "test", "-s", "/data/log")
			return err
		})
		for _, hold := range s.holds() {
			for _, admission := range hold.Spec.Admissions {
				if strings.Contains(admission.Path, string(pod.UID)) {
					t.Errorf("the inline volume of %s has the hold %s", pod.Name, hold.Name)
				}
			}
		}
	}
	s.wantNoRefusal()
}

func TestOrdinaryRestartIsNeverRefused(t *testing.T) {
	t.Parallel()
	onEach(t, []*driver{wrapped, staging}, func(t *testing.T, d *driver) {
		s := newScene(t, d)
		set := newSet(1, d.name(), nil)
		set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
		set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "n1"}
		s.create(set)
		first, v := s.awaitWriting("db-0", "data-db-0")

		s.delete("pod/db-0")
		again, _ := s.awaitWriting("db-0", "data-db-0")
		s.wantHolder(v, "n1")

		s.kubectl("patch", "statefulset", "db", "--patch", `{"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": "n2"}}}}}`)
		s.awaitHolder(v, "n2")
		moved, _ := s.awaitWriting("db-0", "data-db-0")
		s.wantTurns(v, first, again, moved)
		s.wantNoRefusal()
	})
}
