package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

const pollEvery = 500 * time.Millisecond

// A stuckError ends a wait that cannot succeed, and says nothing about the storage.
type stuckError struct{ message string }

func (e *stuckError) Error() string { return e.message }

// await repeats look until it returns nil, a denial or a [*stuckError]. It outlasts an API server's passing errors.
func (r *run) await(ctx context.Context, look func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, r.options.Timeout)
	defer cancel()
	last := errors.New("the API server did not answer")
	for ; bounded.Err() == nil; r.progress.Pause(bounded, pollEvery) {
		err := look(bounded)
		_, stuck := errors.AsType[*stuckError](err)
		switch {
		case err == nil, stuck, denied(err), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err), apierrors.IsInvalid(err):
			return err
		case bounded.Err() == nil:
			last = err
			r.progress.Show(r.doing, err.Error())
		}
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("--timeout of %s has passed: %w", text.Duration(r.options.Timeout), last))
}

// warnings returns the Warning Events about an object.
func (r *run) warnings(ctx context.Context, about client.Object) ([]corev1.Event, error) {
	var events corev1.EventList
	err := r.API.List(ctx, &events, client.InNamespace(about.GetNamespace()),
		client.MatchingFields{"involvedObject.uid": string(about.GetUID()), "type": corev1.EventTypeWarning})
	return events.Items, err
}

// waitOn is the answer of a look that goes on waiting for what, unless the Events about objects show that to be in vain.
func (r *run) waitOn(ctx context.Context, what string, objects ...client.Object) error {
	var all []corev1.Event
	for _, object := range objects {
		events, err := r.warnings(ctx, object)
		if err != nil {
			return err
		}
		if pod, is := object.(*corev1.Pod); is && pod.Spec.NodeName != "" {
			events = sift.Only(events, func(e corev1.Event) bool { return e.Reason != "FailedScheduling" })
		}
		all = append(all, events...)
	}
	if err := lastingFailure(all, r.options.DriverErrorWait); err != nil {
		return err
	}
	if len(all) > 0 {
		return step.Waiting("%s, which last failed with: %s", what, latest(all).Message)
	}
	return step.Waiting("%s", what)
}

func (r *run) create(ctx context.Context, kind string, object client.Object) error {
	switch err := r.API.Create(ctx, object); {
	case step.OverQuota(err):
		return fmt.Errorf("there is no room for %s %s; raise the quota that new namespaces get: %w", kind, object.GetName(), err)
	case err != nil:
		return fmt.Errorf("create %s %s: %w", kind, object.GetName(), err)
	}
	return nil
}

// awaitBound returns the claim's PV. pod is the one for which the claim waits under late binding.
func (r *run) awaitBound(ctx context.Context, claim *corev1.PersistentVolumeClaim, pod *corev1.Pod) (*corev1.PersistentVolume, error) {
	pv := &corev1.PersistentVolume{}
	return pv, r.await(ctx, func(ctx context.Context) error {
		if err := r.API.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil {
			return err
		}
		if claim.Status.Phase != corev1.ClaimBound {
			return r.waitOn(ctx, "a volume for PVC "+claim.Name, claim, pod)
		}
		return r.API.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, pv)
	})
}

// awaitOutput returns what the pod's script has printed.
func (r *run) awaitOutput(ctx context.Context, pod *corev1.Pod) (string, error) {
	err := r.await(ctx, func(ctx context.Context) error { return r.lookAtPod(ctx, pod) })
	return output(pod.Status.ContainerStatuses), err
}

// lookAtPod returns nil once the pod has succeeded.
func (r *run) lookAtPod(ctx context.Context, pod *corev1.Pod) error {
	if err := r.API.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
		return err
	}
	switch pod.Status.Phase {
	case corev1.PodSucceeded:
		return nil
	case corev1.PodFailed:
		return &stuckError{fmt.Sprintf("pod %s failed: %s", pod.Name, cmp.Or(output(pod.Status.ContainerStatuses), pod.Status.Message))}
	}
	return r.waitOn(ctx, "pod "+pod.Name, pod)
}

// output is what the test's own container has printed. Admission may have added others.
func output(containers []corev1.ContainerStatus) string {
	for _, container := range containers {
		if ended := container.State.Terminated; ended != nil && (container.Name == "test" || container.Name == "start") {
			return strings.TrimSpace(ended.Message)
		}
	}
	return ""
}
