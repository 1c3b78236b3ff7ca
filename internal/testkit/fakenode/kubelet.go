package fakenode

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// syncPod is kubelet. A running pod writes each time that it is looked at.
func (w *World) syncPod(ctx context.Context, pod *corev1.Pod) error {
	switch {
	case pod.Spec.NodeName == "":
		return nil
	case pod.DeletionTimestamp != nil:
		return w.stopPod(ctx, pod)
	case podEnded(pod):
		return nil
	case w.wasKilled(pod.UID):
		return w.reportKilled(ctx, pod)
	case w.mounted(pod.UID):
	case w.holds(Starting):
		return errLater
	default:
		err := w.mountPod(ctx, pod)
		if w.vanished(ctx, pod) {
			// The pod has gone meanwhile, and nothing else would unmount it.
			w.unmount(pod.UID)
			w.detachSoon(pod.UID)
			return errLater
		}
		if err != nil {
			w.cluster.events.Event(pod, corev1.EventTypeWarning, "FailedMount", err.Error())
			return err
		}
	}
	if healthy := w.write(pod.UID); pod.Status.Phase != corev1.PodRunning || healthy != podReady(pod) {
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		if healthy {
			state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
		}
		if err := w.report(ctx, pod, corev1.PodRunning, state); err != nil {
			return err
		}
	}
	return errLater
}

func (w *World) vanished(ctx context.Context, pod *corev1.Pod) bool {
	now := &corev1.Pod{}
	err := w.cluster.cache.Get(ctx, w.key(pod.Name), now)
	return apierrors.IsNotFound(err) || (err == nil && now.UID != pod.UID)
}

// mountPod makes kubelet's checks, which read claims and PVs live.
func (w *World) mountPod(ctx context.Context, pod *corev1.Pod) error {
	node := &corev1.Node{}
	if err := w.API.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node); err != nil {
		return err
	}
	m := &mount{node: node.Name, volumes: map[string]string{}}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		claim, pv, err := w.bound(ctx, volume.PersistentVolumeClaim.ClaimName)
		switch {
		case err != nil:
			return err
		case claim.DeletionTimestamp != nil:
			return fmt.Errorf("PVC %q is being deleted", claim.Name)
		case storagehelpers.CheckNodeAffinity(pv, node.Labels) != nil:
			return fmt.Errorf("MountVolume.NodeAffinity check failed for volume %q", pv.Name)
		}
		if err := w.attach(ctx, pod, pv); err != nil {
			return err
		}
		if err := w.growFileSystem(ctx, claim, pv); err != nil {
			return err
		}
		id := diskOf(pv).ID
		if pv.Spec.CSI == nil && !w.quirks.InTree {
			w.AddVolume(Disk{ID: id})
		}
		m.volumes[claim.Name] = id
		if volume.PersistentVolumeClaim.ReadOnly || mountedReadOnly(pod, volume.Name) {
			m.readOnly = append(m.readOnly, id)
		} else if !slices.Contains(pv.Spec.AccessModes, corev1.ReadWriteMany) {
			m.exclusive = append(m.exclusive, id)
		}
	}
	if !isMover(pod) {
		return w.mount(pod.UID, m)
	}
	var err error
	if m.mover, err = w.startMover(ctx, pod, m.volumes); err != nil {
		return err
	}
	if err = w.mount(pod.UID, m); err != nil {
		m.mover.stop()
	}
	return err
}

// mountedReadOnly goes by the pod's first container.
func mountedReadOnly(pod *corev1.Pod, volume string) bool {
	return slices.ContainsFunc(pod.Spec.Containers[0].VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume && m.ReadOnly })
}

func (w *World) stopPod(ctx context.Context, pod *corev1.Pod) error {
	if w.mounted(pod.UID) && w.holds(Stopping) {
		w.write(pod.UID)
		return errLater
	}
	w.unmount(pod.UID)
	if !podEnded(pod) {
		return w.report(ctx, pod, corev1.PodSucceeded, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: metav1.Now()}})
	}
	w.detachSoon(pod.UID)
	if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 {
		return nil
	}
	if w.holds(Confirming) {
		return errLater
	}
	return client.IgnoreNotFound(w.API.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
}

// unmountVanished stops a pod that was deleted by force.
func (c *Cluster) unmountVanished(object any) {
	if last, missed := object.(toolscache.DeletedFinalStateUnknown); missed {
		object = last.Obj
	}
	if pod, ok := object.(*corev1.Pod); ok {
		for _, w := range c.living() {
			if byNamespace(w, pod) {
				w.unmount(pod.UID)
				w.detachSoon(pod.UID)
			}
		}
	}
}

func (w *World) report(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) error {
	ready := corev1.ConditionFalse
	if state.Running != nil {
		ready = corev1.ConditionTrue
	}
	pod.Status.Phase, pod.Status.ContainerStatuses = phase, nil
	if ip := w.podIP(pod.UID); ip != "" {
		pod.Status.PodIP, pod.Status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
	}
	pod.Status.Conditions = append(
		slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady }),
		corev1.PodCondition{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()})
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: container.Name, Ready: state.Running != nil, State: state})
	}
	return w.API.Status().Update(ctx, pod)
}

func (w *World) bound(ctx context.Context, name string) (*corev1.PersistentVolumeClaim, *corev1.PersistentVolume, error) {
	claim, pv := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	if err := w.API.Get(ctx, w.key(name), claim); err != nil {
		return nil, nil, err
	}
	if claim.Status.Phase != corev1.ClaimBound {
		return nil, nil, fmt.Errorf("PVC %q is not bound", name)
	}
	if err := w.API.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, pv); err != nil {
		return nil, nil, err
	}
	if !boundTogether(claim, pv) {
		return nil, nil, fmt.Errorf("PV %q is not bound to PVC %q", pv.Name, name)
	}
	return claim, pv, nil
}

func (w *World) key(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: w.Namespace, Name: name}
}
