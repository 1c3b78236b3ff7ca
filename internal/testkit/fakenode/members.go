package fakenode

import (
	"context"
	"fmt"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// Set is a StatefulSet for the world's nodes and class, with a claim for each template. It is not created yet.
func (w *World) Set(name string, replicas int32, templates ...string) *appsv1.StatefulSet {
	set := rig.Set(w.Namespace, name, nil, templates...)
	set.Spec.Replicas = &replicas
	set.Spec.Template.Spec.NodeSelector = map[string]string{worldLabel: w.Namespace}
	for i := range set.Spec.VolumeClaimTemplates {
		set.Spec.VolumeClaimTemplates[i].Spec.StorageClassName = new(w.Namespace)
		app := &set.Spec.Template.Spec.Containers[0]
		app.VolumeMounts = append(app.VolumeMounts, corev1.VolumeMount{Name: templates[i], MountPath: "/" + templates[i]})
	}
	return set
}

// Populated gives each of set's claim templates the data source that asks for the populator.
func Populated(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	for i := range set.Spec.VolumeClaimTemplates {
		set.Spec.VolumeClaimTemplates[i].Spec.DataSourceRef = v1alpha1.MemberVolumeRef()
	}
	return set
}

// Run creates set, and returns it once all its members are Ready.
func (w *World) Run(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	w.t.Helper()
	w.Create(set)
	for ordinal := range *set.Spec.Replicas {
		w.AwaitReady(fmt.Sprint(set.Name, "-", ordinal))
	}
	return set
}

// AwaitReady returns member's pod once it is Ready and not terminating. It has written by then.
func (w *World) AwaitReady(member string) *corev1.Pod {
	w.t.Helper()
	var pod *corev1.Pod
	Eventually(w.t, func() error {
		pod = &corev1.Pod{}
		// The cache takes the polling, and the API server has the last word.
		err := w.cluster.cache.Get(w.t.Context(), w.key(member), pod)
		if err == nil && podReady(pod) {
			err = w.Get(member, pod)
		}
		if err == nil && !podReady(pod) {
			err = fmt.Errorf("pod %q is not Ready: deleted at %v, %+v", member, pod.DeletionTimestamp, pod.Status)
		}
		return err
	})
	return pod
}

// Bound returns a claim and its PV once they are bound.
func (w *World) Bound(name string) (claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) {
	w.t.Helper()
	Eventually(w.t, func() (err error) {
		claim, pv, err = w.bound(w.t.Context(), name)
		return err
	})
	return claim, pv
}

// Volume is the backend's volume behind a claim, as it is now.
func (w *World) Volume(claim string) Disk {
	w.t.Helper()
	_, pv := w.Bound(claim)
	id := diskOf(pv).ID
	volume, has := w.Volumes()[id]
	if !has {
		w.t.Fatalf("the backend lacks volume %q of claim %q", id, claim)
	}
	return volume
}

// Corrupt damages the volume behind a claim. A pod on it, or on a copy of it, crash-loops.
func (w *World) Corrupt(claim string) {
	w.t.Helper()
	id := w.Volume(claim).ID
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, disk := range w.sharing(id) {
		disk.Corrupt = true
	}
}

// TakeSnapshot makes a VolumeSnapshot of claim with these labels, and returns the backend's snapshot once it is ready.
func (w *World) TakeSnapshot(name, claim string, labels map[string]string) Disk {
	w.t.Helper()
	snapshot := &snapshotv1.VolumeSnapshot{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name, Labels: labels}}
	snapshot.Spec.Source.PersistentVolumeClaimName = &claim
	w.Create(snapshot)
	Eventually(w.t, func() error {
		if err := w.Get(name, snapshot); err != nil {
			return err
		}
		return rig.Is("readiness of snapshot "+name, snapshotReady(snapshot), true)
	})
	return w.Snapshots()[snapshotID(snapshot.UID)]
}

// Eventually is [rig.Eventually] at a pace that many tests can keep up against one API server.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	var last error
	if wait.PollUntilContextTimeout(t.Context(), 2*tick, 5*time.Minute, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		t.Fatalf("gave up waiting: %v", last)
	}
}
