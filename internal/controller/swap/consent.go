package swap

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// This file has both ends of the consent to a clone into another namespace. The controller has rights in every namespace,
// so the right to create a swap in each of the two is what shows that the user has them.

// consentLasts is how soon after its consent a clone must be created. So a consent cannot be kept alive by one clone after another.
const consentLasts = time.Minute

// checkConsent comes before each try of a step that can fail. Its refusal says nothing of what the other namespace has.
func (r *run) checkConsent(ctx context.Context) error {
	if !r.swap.Borrows() {
		return nil
	}
	wanted := r.swap.Consent()
	given, err := lookup.Find[v1alpha1.VolumeSwap](ctx, r.Client, wanted.Namespace, wanted.Name)
	if err != nil {
		return err
	}
	stands := given != nil && given.Running() && given.DeletionTimestamp == nil &&
		r.swap.CreationTimestamp.Sub(given.CreationTimestamp.Time) <= consentLasts
	if stands && ptr.Equal(given.Spec.AllowsClone, wanted.Spec.AllowsClone) && equality.Semantic.DeepEqual(given.Spec.From, wanted.Spec.From) {
		return nil
	}
	return step.Refuse(reasons.NoConsent, "namespace %q does not allow this clone, or no longer does; it needs a swap of the same name "+
		"with spec.allowsClone there, which kubectl ordinal clone creates for a user who has rights in both namespaces", wanted.Namespace)
}

// consent is all that a swap with spec.allowsClone does: it stays until its clone has ended.
func (r *run) consent(ctx context.Context) error {
	r.status.Deadline = nil
	into := r.swap.Spec.AllowsClone.Namespace
	// over takes a swap of another source for none, since that is none of this namespace's business.
	over := func(ctx context.Context, reader client.Reader) (bool, error) {
		clone, err := lookup.Find[v1alpha1.VolumeSwap](ctx, reader, into, r.swap.Name)
		if clone != nil && clone.Borrows() && clone.SourceNamespace() == r.swap.Namespace {
			return clone.Status.Step == v1alpha1.StepDone, nil
		}
		return err == nil && time.Since(r.swap.CreationTimestamp.Time) > consentLasts, err
	}
	switch ended, err := over(ctx, r.Client); {
	case err != nil:
		return err
	case ended:
		r.end(metav1.ConditionTrue, "Allowed", fmt.Sprintf("the clone into namespace %s has ended, and this swap allows no other", into))
		return nil
	}
	return step.Waiting("the clone into namespace %s to end", into).Until(func(ctx context.Context) bool {
		ended, _ := over(ctx, r.Cache) // an error is the step's to report
		return ended
	})
}
