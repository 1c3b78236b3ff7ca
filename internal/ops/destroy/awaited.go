package destroy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// AwaitedBy says which swap or rollout of these namespaces is about to use pv. It is empty if none is.
func AwaitedBy(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, namespaces []string) (string, error) {
	if waits, err := waitingSwap(ctx, c, pv, namespaces); waits != "" || err != nil {
		return waits, err
	}
	return waitingRollout(ctx, c, pv, namespaces)
}

// waitingSwap also counts one of any namespace that has passed its checks.
func waitingSwap(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, namespaces []string) (string, error) {
	var swaps v1alpha1.VolumeSwapList
	err := c.List(ctx, &swaps)
	for _, swap := range lookup.Pointers(swaps.Items) {
		allowed := slices.Contains(namespaces, swap.Namespace) || len(swap.Status.Claims) > 0
		if allowed && swap.Running() && slices.Contains(slices.Collect(maps.Values(swap.Spec.From.Volumes)), pv.Name) {
			return fmt.Sprintf("swap %s/%s is about to use it", swap.Namespace, swap.Name), nil
		}
	}
	return "", err
}

// waitingRollout finds an undo whose later members have no swap yet.
func waitingRollout(ctx context.Context, c client.Reader, pv *corev1.PersistentVolume, namespaces []string) (string, error) {
	var rollouts v1alpha1.VolumeRolloutList
	err := c.List(ctx, &rollouts)
	if lookup.KindMissing(err) || apierrors.IsForbidden(err) {
		return "", nil // no rollout runs until the CRD and the role are upgraded
	}
	for _, r := range lookup.Pointers(rollouts.Items) {
		names := slices.Contains(slices.Collect(maps.Values(r.Spec.Swap.From.Volumes)), pv.Name)
		if names && !r.Ended() && slices.Contains(namespaces, r.Namespace) {
			return fmt.Sprintf("rollout %s/%s is about to use it", r.Namespace, r.Name), nil
		}
	}
	return "", err
}
