//go:build e2e

package e2e

import (
	"fmt"
	"strconv"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// writeLog appends the pod's name and UID, and a count, to the volume's log twice a second.
const writeLog = `trap exit TERM
while :; do n=$(( n + 1 )); echo "$HOSTNAME $POD_UID $n" >>/data/log || exit; sleep 0.5 & wait; done`

func writerSpec() corev1.PodSpec {
	return corev1.PodSpec{
		AutomountServiceAccountToken: new(false),
		DNSPolicy:                    corev1.DNSDefault, // the lab has no DNS, which kubelet would warn of
		Containers: []corev1.Container{{
			Name:         "writer",
			Image:        "localhost/busybox:lab",
			Command:      []string{"sh", "-c", writeLog},
			Env:          []corev1.EnvVar{{Name: "POD_UID", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}}},
			VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}},
		}},
	}
}

// newWriter is a pod on node that writes to claim.
func newWriter(name, node, claim string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: writerSpec()}
	pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node}
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
	}}}
	return pod
}

// newClaim is a small ReadWriteOnce claim.
func newClaim(name, class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("8Mi")}},
		},
	}
}

// newSet is the StatefulSet "db", whose members start together and write to their claim "data".
func newSet(replicas int32, class string, annotations map[string]string) *appsv1.StatefulSet {
	labels := map[string]string{"app": "db"}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "db", Annotations: annotations},
		Spec: appsv1.StatefulSetSpec{
			Replicas:             &replicas,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			Selector:             &metav1.LabelSelector{MatchLabels: labels},
			Template:             corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: writerSpec()},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{*newClaim("data", class)},
		},
	}
}

func memberName(ordinal int) string  { return "db-" + strconv.Itoa(ordinal) }
func memberClaim(ordinal int) string { return "data-" + memberName(ordinal) }

func (s *scene) newSnapshot(name, claim string) *snapshotv1.VolumeSnapshot {
	return &snapshotv1.VolumeSnapshot{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: snapshotv1.VolumeSnapshotSpec{
			VolumeSnapshotClassName: new(s.driver.name()),
			Source:                  snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &claim},
		},
	}
}

// snapshotSet takes the named snapshot of the set's members, as the VolumeSnapshots NAME-ORDINAL.
func (s *scene) snapshotSet(name string, replicas int) {
	s.t.Helper()
	var ordinals []string
	for ordinal := range replicas {
		ordinals = append(ordinals, strconv.Itoa(ordinal))
	}
	for i, ordinal := range ordinals {
		snapshot := s.newSnapshot(name+"-"+ordinal, memberClaim(i))
		snapshot.Annotations = map[string]string{"csi-ordinal.io/ordinals": strings.Join(ordinals, ",")}
		snapshot.Labels = map[string]string{
			"csi-ordinal.io/snapshot": name,
			"csi-ordinal.io/set":      "db",
			"csi-ordinal.io/template": "data",
			"csi-ordinal.io/ordinal":  ordinal,
		}
		s.create(snapshot)
	}
	for _, ordinal := range ordinals {
		s.awaitSnapshot(name + "-" + ordinal)
	}
}

// awaitSnapshot returns the driver's ID for a VolumeSnapshot, once it is ready.
func (s *scene) awaitSnapshot(name string) string {
	s.t.Helper()
	var snapshot snapshotv1.VolumeSnapshot
	eventually(s.t, "snapshot "+name+" is ready", func() error {
		must(s.t, s.get(name, &snapshot))
		if status := snapshot.Status; status == nil || status.ReadyToUse == nil || !*status.ReadyToUse {
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
	var content snapshotv1.VolumeSnapshotContent
	must(s.t, s.get(*snapshot.Status.BoundVolumeSnapshotContentName, &content))
	return *content.Status.SnapshotHandle
}

func (s *scene) pod(name string) *corev1.Pod {
	s.t.Helper()
	var pod corev1.Pod
	must(s.t, s.get(name, &pod))
	return &pod
}

func (s *scene) pods() []corev1.Pod {
	s.t.Helper()
	var pods corev1.PodList
	must(s.t, s.api.List(s.t.Context(), &pods))
	return pods.Items
}

func (s *scene) awaitRunning(name string) *corev1.Pod {
	s.t.Helper()
	var pod corev1.Pod
	eventually(s.t, "pod "+name+" runs", func() error {
		if err := s.get(name, &pod); err != nil {
			return err
		}
		if pod.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("it is %s", pod.Status.Phase)
		}
		return nil
	})
	return &pod
}
