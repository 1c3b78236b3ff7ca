package swap

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// addOrphans frees the pods of swaps that were removed by force, also while no controller ran.
func addOrphans(mgr manager.Manager, config Config) error {
	removed := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(u event.UpdateEvent) bool { return u.ObjectOld.GetUID() != u.ObjectNew.GetUID() },
	}
	labelled := false
	sweep := func(ctx context.Context, _ string) (time.Duration, error) {
		if !labelled {
			if err := config.labelHeldPods(ctx); err != nil {
				return 0, err
			}
			labelled = true
		}
		return config.freeOrphans(ctx)
	}
	return janitor{name: "swap-pods", matters: removed, sweep: sweep}.add(mgr)
}

// labelHeldPods finds the pods that were held by a controller that gave them only the finalizer.
func (c Config) labelHeldPods(ctx context.Context) error {
	for next := ""; ; {
		page := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
		if err := c.Client.List(ctx, page, client.Limit(500), client.Continue(next)); err != nil {
			return err
		}
		for _, pod := range lookup.Pointers(page.Items) {
			if !controllerutil.ContainsFinalizer(pod, v1alpha1.SwapFinalizer) || metav1.HasLabel(pod.ObjectMeta, v1alpha1.SwapLabel) {
				continue
			}
			pod.Kind, pod.APIVersion = "Pod", "v1"
			err := lookup.Patch(ctx, c.Client, pod, func() { metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.SwapLabel, "unknown") })
			if apierrors.IsConflict(err) {
				return err
			} else if client.IgnoreNotFound(err) != nil {
				// To return the error would hold up the pods of every other namespace.
				klog.FromContext(ctx).Error(err, "Cannot label a held pod", "pod", klog.KObj(pod))
			}
		}
		next = page.Continue
		if next == "" {
			return nil
		}
	}
}

// freeOrphans returns when to look again.
func (c Config) freeOrphans(ctx context.Context) (time.Duration, error) {
	var pods corev1.PodList
	if err := c.Client.List(ctx, &pods, client.HasLabels{v1alpha1.SwapLabel}); err != nil {
		return 0, err
	}
	next := c.Recheck
	for _, pod := range sift.Only(lookup.Pointers(pods.Items), workload.Held) {
		waits, err := c.freeOrphan(ctx, pod)
		if err != nil {
			// To return the error would hold up the pods of every other namespace.
			klog.FromContext(ctx).Error(err, "A held pod will be looked at again", "pod", klog.KObj(pod))
		}
		if waits || err != nil {
			next = min(next, longestSleep*c.Poll)
		}
	}
	return next, nil
}

// freeOrphan frees a pod that no swap holds. It waits while a claim is missing: the set would make that anew, and empty.
func (c Config) freeOrphan(ctx context.Context, pod *corev1.Pod) (waits bool, err error) {
	var swaps v1alpha1.VolumeSwapList
	if err := c.Client.List(ctx, &swaps, client.InNamespace(pod.Namespace)); err != nil {
		return false, err
	}
	if slices.ContainsFunc(swaps.Items, func(s v1alpha1.VolumeSwap) bool {
		named := slices.ContainsFunc(s.Status.Members, func(m v1alpha1.SwapMember) bool { return m.Name == pod.Name })
		return s.Running() && (named || pod.Labels[v1alpha1.SwapLabel] == string(s.UID))
	}) {
		return false, nil
	}
	unbound, err := c.unboundClaim(ctx, pod)
	if err != nil {
		return false, err
	}
	namespace, err := lookup.Find[corev1.Namespace](ctx, c.Cache, "", pod.Namespace)
	if err != nil {
		return false, err
	}
	if unbound != "" && namespace != nil && namespace.DeletionTimestamp == nil {
		c.Events.Eventf(pod, corev1.EventTypeWarning, string(reasons.SwapFailed),
			"its swap was removed halfway; bind claim %s to one of its PVs, and the finalizer %s comes off this pod", unbound, v1alpha1.SwapFinalizer)
		return true, nil
	}
	return false, workload.Free(ctx, c.Client, pod)
}

func (c Config) unboundClaim(ctx context.Context, pod *corev1.Pod) (string, error) {
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Client, pod.Namespace, source.ClaimName)
			if claim != nil && workload.Held(claim) {
				continue // its own finalizer keeps it from being made anew
			}
			if claim == nil || claim.DeletionTimestamp != nil || claim.Status.Phase != corev1.ClaimBound {
				return source.ClaimName, err
			}
		}
	}
	return "", nil
}
