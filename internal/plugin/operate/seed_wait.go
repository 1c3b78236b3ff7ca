package operate

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// awaitSeedsBarred is for --wait=false. The user's next command may be a scale-up, which would start a pod on an empty
// volume unless the swap has the claims by then.
func (s Session) awaitSeedsBarred(ctx context.Context, sw *v1alpha1.VolumeSwap) error {
	for _, name := range sw.Spec.Seeds {
		err := wait.PollUntilContextCancel(ctx, pollEvery, true, func(ctx context.Context) (bool, error) {
			now, err := lookup.Find[v1alpha1.VolumeSwap](ctx, s.API, sw.Namespace, sw.Name)
			switch {
			case err != nil:
				return false, err
			case now == nil:
				return false, fmt.Errorf("swap/%s was deleted, which cancels it", sw.Name)
			case now.Status.Failure != nil:
				return false, fmt.Errorf("swap/%s has failed: %s", sw.Name, now.Status.Failure.Message)
			}
			claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.API, sw.Namespace, name)
			named := claim != nil && claim.Spec.VolumeName != "" && claim.UID == sw.Spec.Replaces[name]
			return named || pvc.BarredBy(claim) != "" || now.Status.Switched != nil, err
		})
		if err != nil {
			return fmt.Errorf("do not start a pod on claim %s yet, since it could get an empty volume: %w", name, err)
		}
	}
	return nil
}
