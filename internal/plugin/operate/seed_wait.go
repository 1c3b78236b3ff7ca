package operate

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// awaitSeedsBarred is for --wait=false. The user's next command may be a scale-up, which would start a pod on an empty
// volume unless the swap has the claims by then.
func (s Session) awaitSeedsBarred(ctx context.Context, sw *v1alpha1.VolumeSwap) error {
	if len(sw.Spec.Seeds) == 0 {
		return nil
	}
	open := sw.Spec.Seeds
	var unread error // a failed read is tried again, and named if it was the last
	err := wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
		var now *v1alpha1.VolumeSwap
		now, unread = lookup.Find[v1alpha1.VolumeSwap](ctx, s.API, sw.Namespace, sw.Name)
		switch {
		case unread != nil:
		case now == nil:
			return false, fmt.Errorf("swap/%s was deleted, which cancels it", sw.Name)
		case now.Status.Failure != nil:
			return false, fmt.Errorf("swap/%s has failed: %s", sw.Name, now.Status.Failure.Message)
		case now.Status.Switched != nil:
			return true, nil
		default:
			open, unread = s.skipBarred(ctx, sw, open)
		}
		if apierrors.IsForbidden(unread) {
			return false, unread
		}
		return len(open) == 0, nil
	})
	if wait.Interrupted(err) {
		err = cmp.Or(unread, context.Cause(ctx))
	}
	if err != nil {
		return fmt.Errorf("do not start a pod on claim %s yet, since it could get an empty volume: %w", open[0], err)
	}
	return nil
}

// skipBarred returns names from the first claim that could still get an empty volume.
func (s Session) skipBarred(ctx context.Context, sw *v1alpha1.VolumeSwap, names []string) ([]string, error) {
	for i, name := range names {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.API, sw.Namespace, name)
		named := claim != nil && claim.Spec.VolumeName != "" && claim.UID == sw.Spec.Replaces[name]
		if !named && pvc.BarredBy(claim) == "" {
			return names[i:], err
		}
	}
	return nil, nil
}
