package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// cancel deletes a running swap, and follows it until the controller has put everything back.
func (s Session) cancel(ctx context.Context, sw *v1alpha1.VolumeSwap, o SwapOptions) error {
	who := strings.Join(membersOf(sw), ", ")
	view := preview{
		title: fmt.Sprintf("Cancel swap/%s, which is at step %s, in namespace %s.", sw.Name, cmp.Or(sw.Status.Step, v1alpha1.StepCheck), s.Namespace),
		stops: []string{"nothing more, and a member that has stopped starts again"},
		keeps: []string{"the original volumes of " + who + ", which stay in use; only the volumes that the swap has made are deleted"},
	}
	if len(sw.Spec.Seeds) > 0 {
		view.keeps = append(view.keeps, "no volume for "+text.List(sw.Spec.Seeds)+"; a pod that waits for one goes on waiting, and does not start empty")
	}
	if sw.Spec.From.Data().Current {
		view.keeps = append(view.keeps, "any snapshot that the move has taken, until its member is Ready on its original volume")
	}
	if err := s.agree(view, o); err != nil {
		return err
	}
	if o.DryRun {
		return s.print(sw, o)
	}
	waiting, stop := detachable(ctx, o.Timeout)
	defer stop()
	if err := s.deleteRunning(ctx, sw); err != nil {
		return fmt.Errorf("cancel swap/%s: %w", sw.Name, err)
	}
	if !o.Wait {
		s.Suggest(s.watchCommand(sw), "Deleted swap/%s. It is gone once everything is put back. To follow it:", sw.Name)
		return s.print(sw, o)
	}
	_, err := s.follow(waiting, sw)
	if err == nil {
		err = s.confirmPutBack(waiting, sw)
	}
	return errors.Join(err, s.print(sw, o))
}

// deleteRunning never deletes a swap that has ended since the question: undo needs it to find the old volumes.
func (s Session) deleteRunning(ctx context.Context, sw *v1alpha1.VolumeSwap) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var now v1alpha1.VolumeSwap
		if err := s.API.Get(ctx, s.key(sw.Name), &now); err != nil {
			return err
		}
		if now.UID != sw.UID || !now.Running() {
			return errors.New("it has ended or switched the volumes meanwhile, so nothing was changed; run undo again to reverse it")
		}
		*sw = now
		sw.DeletionTimestamp = new(metav1.Now())
		return s.API.Delete(ctx, &now, client.Preconditions{UID: &now.UID, ResourceVersion: &now.ResourceVersion})
	})
}

// confirmPutBack goes by the claims, since the swap's last state may have been missed.
func (s Session) confirmPutBack(ctx context.Context, sw *v1alpha1.VolumeSwap) error {
	for _, was := range sw.Status.Claims {
		var claim corev1.PersistentVolumeClaim
		switch err := s.API.Get(ctx, s.key(was.Name), &claim); {
		case err != nil && (!was.Seeded() || !apierrors.IsNotFound(err)):
			return fmt.Errorf("swap/%s is gone; read claim %q: %w", sw.Name, was.Name, err)
		case was.Seeded() && claim.Status.Phase != corev1.ClaimBound:
		case was.Seeded() && (was.NewVolume == nil || claim.Spec.VolumeName != was.NewVolume.Name):
			return fmt.Errorf("swap/%s is gone, but something else has given claim %s a volume, which does NOT have the swap's data "+
				"and may be empty; run restore again to replace that volume", sw.Name, was.Name)
		case claim.Spec.VolumeName != was.OldVolume.Name:
			return s.switchedAndGone(sw)
		}
	}
	if len(sw.Spec.Seeds) > 0 {
		s.Sayf("Cancelled swap/%s. There is still no volume for %s.", sw.Name, text.List(sw.Spec.Seeds))
		return nil
	}
	s.Sayf("Cancelled swap/%s. The original volumes of %s are in place.", sw.Name, strings.Join(membersOf(sw), ", "))
	if tookSnapshots(sw) {
		s.Sayf("%s.", snapshotsKept)
	}
	return nil
}
