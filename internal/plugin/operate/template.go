package operate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
)

// replaceWait bounds the waits for Kubernetes' controllers while a set is replaced.
const replaceWait = 2 * time.Minute

// updateTemplate deletes a set without its pods and claims, and creates it again with other claim templates.
func (s Session) updateTemplate(ctx context.Context, name string, changes []rollout.TemplateChange) error {
	r, err := s.nextSet(ctx, name, changes)
	if err != nil {
		return err
	}
	file, err := saveSet(r)
	if err != nil {
		return fmt.Errorf("save StatefulSet %s, which was not changed: %w", name, err)
	}
	// This command works whether the old set is still there, going or gone.
	s.Suggest(s.Kubectl("replace", "--force", "--cascade=orphan", "-f", file),
		"Replacing StatefulSet %s. Its pods keep running. If this is interrupted, finish it with:", name)
	if err := s.replace(ctx, r); errors.Is(err, errEdited) {
		return errors.Join(fmt.Errorf("StatefulSet %s was not replaced: %w", name, err), os.Remove(file))
	} else if err != nil {
		return fmt.Errorf("replace StatefulSet %s: %w; mend that, and finish with the command above", name, err)
	}
	if err := s.restoreManagers(ctx, r); err != nil {
		s.Warn("the next server-side apply of the set may need --force-conflicts, since its field managers were not restored: " +
			err.Error())
	}
	s.Sayf("StatefulSet %s has its new template.", name)
	return os.Remove(file)
}

// saveSet prefers a folder that outlasts a reboot. Only the user can read the file.
func saveSet(r replacement) (string, error) {
	folder, err := os.UserCacheDir()
	if folder = filepath.Join(folder, "kubectl-ordinal"); err != nil || os.MkdirAll(folder, 0o700) != nil {
		folder = os.TempDir()
	}
	file, err := os.CreateTemp(folder, r.old.Namespace+"-"+r.old.Name+"-*.yaml")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join((&printers.YAMLPrinter{}).PrintObj(r.next, file), file.Sync(), file.Close())
}

var errEdited = errors.New("somebody has changed it meanwhile")

func (s Session) replace(ctx context.Context, r replacement) error {
	set := r.old.DeepCopy()
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	ownsClaims := policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	edited := fmt.Errorf("%w; run the command again", errEdited)
	// The garbage collector orphans only the dependents that it has seen, and deletes a claim that names the set later.
	// So the set gives up its claims first. The new one takes them back.
	if ownsClaims {
		err := s.untilUnedited(ctx, set, edited, func() (bool, error) {
			return true, lookup.Patch(ctx, s.API, set, func() {
				set.Spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted = appsv1.RetainPersistentVolumeClaimRetentionPolicyType
			})
		})
		if err != nil {
			return err
		}
		edited = fmt.Errorf("%w, and its whenDeleted was set to Retain for the update; set that back to Delete", edited)
	}
	err := s.untilUnedited(ctx, set, edited, func() (bool, error) {
		if set.Status.ObservedGeneration < set.Generation {
			return false, nil
		}
		if err := s.disownClaims(ctx, set); err != nil {
			return false, err
		}
		return true, s.orphan(ctx, set)
	})
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, pollEvery, replaceWait, true, func(ctx context.Context) (bool, error) {
		switch now, err := lookup.Find[appsv1.StatefulSet](ctx, s.API, set.Namespace, set.Name); {
		case err != nil, now != nil && now.UID == set.UID:
			return false, nil //nolint:nilerr // the set is gone or going, so a passing error must not end the update
		case now != nil:
			return false, errors.New("somebody else, such as a GitOps tool, has created it again")
		}
		return true, s.API.Create(ctx, r.next.DeepCopy())
	})
}

// restoreManagers gives the set's fields back to those who applied them. A create makes the plugin the manager of them all.
func (s Session) restoreManagers(ctx context.Context, r replacement) error {
	set := r.old.DeepCopy()
	set.ManagedFields = nil
	patch := client.MergeFrom(set.DeepCopy())
	set.ManagedFields = r.old.ManagedFields
	return s.API.Patch(ctx, set, patch)
}

// untilUnedited reads set again and tries, until try is done. It returns edited once set's spec is not the one that it began with.
func (s Session) untilUnedited(ctx context.Context, set *appsv1.StatefulSet, edited error, try func() (done bool, err error)) error {
	uid, generation := set.UID, set.Generation
	return wait.PollUntilContextTimeout(ctx, pollEvery, replaceWait, true, func(context.Context) (bool, error) {
		*set = appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: set.Name}}
		if err := s.API.Get(ctx, s.key(set.Name), set); err != nil {
			return false, err
		}
		if set.UID != uid || set.Generation != generation {
			return false, edited
		}
		done, err := try()
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return done, err
	})
}

// disownClaims also covers the claims of members that are scaled away, which the set's controller no longer looks at.
func (s Session) disownClaims(ctx context.Context, set *appsv1.StatefulSet) error {
	var claims corev1.PersistentVolumeClaimList
	if err := s.API.List(ctx, &claims, client.InNamespace(set.Namespace)); err != nil {
		return err
	}
	for _, claim := range lookup.Pointers(claims.Items) {
		if err := lookup.Patch(ctx, s.API, claim, func() {
			claim.OwnerReferences = slices.DeleteFunc(claim.OwnerReferences,
				func(owner metav1.OwnerReference) bool { return owner.UID == set.UID })
		}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("take claim %s from the set: %w", claim.Name, err)
		}
	}
	return nil
}

// orphan deletes set as it was read, and nothing that it owns.
func (s Session) orphan(ctx context.Context, set *appsv1.StatefulSet, options ...client.DeleteOption) error {
	return s.API.Delete(ctx, set, append(options,
		client.PropagationPolicy(metav1.DeletePropagationOrphan), client.Preconditions{UID: &set.UID,
			ResourceVersion: &set.ResourceVersion})...)
}
