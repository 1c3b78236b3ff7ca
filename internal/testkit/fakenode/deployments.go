package fakenode

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// Claim is a claim of the world's class. It is not created yet.
func (w *World) Claim(name string) *corev1.PersistentVolumeClaim {
	claim := rig.Claim(w.Namespace, name)
	claim.Spec.StorageClassName = new(w.Namespace)
	return claim
}

// Deployment has one replica for the world's nodes, which mounts claims by name. It is not created yet.
func (w *World) Deployment(name string, claims ...string) *appsv1.Deployment {
	model := w.Set(name, 1)
	spec := &model.Spec.Template.Spec
	for i, claim := range claims {
		volume := fmt.Sprint("volume-", i)
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
		spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: "/" + volume})
	}
	return &appsv1.Deployment{
		ObjectMeta: model.ObjectMeta,
		Spec:       appsv1.DeploymentSpec{Replicas: model.Spec.Replicas, Selector: model.Spec.Selector, Template: model.Spec.Template},
	}
}

// AwaitUser returns a Ready pod that mounts claim, and is not a mover. It has written by then.
func (w *World) AwaitUser(claim string) (user *corev1.Pod) {
	w.t.Helper()
	find := func(reader client.Reader) error {
		var pods corev1.PodList
		if err := reader.List(w.t.Context(), &pods, client.InNamespace(w.Namespace)); err != nil {
			return err
		}
		for i := range pods.Items {
			user = &pods.Items[i]
			if podReady(user) && !isMover(user) && slices.ContainsFunc(user.Spec.Volumes, func(v corev1.Volume) bool {
				return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim
			}) {
				return nil
			}
		}
		return fmt.Errorf("no Ready pod mounts claim %q", claim)
	}
	Eventually(w.t, func() error {
		// The cache takes the polling, and the API server has the last word.
		if err := find(w.cluster.cache); err != nil {
			return err
		}
		return find(w.API)
	})
	return user
}
