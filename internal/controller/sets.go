package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/optin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// sets warns of annotations that will not do what they say.
type sets struct{ *env }

func (e *env) addSets(_ context.Context, mgr manager.Manager) error {
	changed := predicate.Or[client.Object](predicate.AnnotationChangedPredicate{}, predicate.GenerationChangedPredicate{})
	return builder.ControllerManagedBy(mgr).Named("sets").For(&appsv1.StatefulSet{}, builder.WithPredicates(changed)).Complete(sets{e})
}

func (s sets) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	set, err := lookup.Find[appsv1.StatefulSet](ctx, s.cache.Trimmed, request.Namespace, request.Name)
	if set == nil {
		return reconcile.Result{}, err
	}
	asked, err := policy.ParseSet(set.Annotations)
	again := err != nil || asked.NeedsProxy()
	if err != nil {
		s.events.Event(set, corev1.EventTypeWarning, string(reasons.BadAnnotation), err.Error())
	} else if asked.NeedsProxy() {
		if err := s.warnOfTemplates(ctx, set, asked); err != nil {
			return reconcile.Result{}, err
		}
	}
	if !again {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: s.repeat}, nil // Events expire, and a wrapper or the policy can be removed
}

// surroundings are what decides whether a set's annotations are followed.
type surroundings struct {
	classes storagev1.StorageClassList
	// provisioning has the wrapped pods that make volumes.
	provisioning corev1.PodList
	claims       corev1.PersistentVolumeClaimList
	namespace    *corev1.Namespace
	populate     optin.Policy
}

// readSurroundings returns nil if the namespace has gone.
func (s sets) readSurroundings(ctx context.Context, namespace string) (*surroundings, error) {
	provisioning, err := labels.Parse(fmt.Sprintf("%s in (%s, %s)", v1alpha1.WrappedLabel, v1alpha1.WrappedController, v1alpha1.WrappedBoth))
	if err != nil {
		return nil, err
	}
	around := &surroundings{}
	if around.namespace, err = lookup.Find[corev1.Namespace](ctx, s.live, "", namespace); around.namespace == nil {
		return nil, err
	}
	// A role of the last release cannot read the policy. The warning is then the safe answer.
	if around.populate, err = lookup.PopulatePolicy(ctx, s.live); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	return around, errors.Join(
		s.live.List(ctx, &around.classes),
		s.live.List(ctx, &around.provisioning, client.MatchingLabelsSelector{Selector: provisioning}),
		s.live.List(ctx, &around.claims, client.InNamespace(namespace)),
	)
}

func (s sets) warnOfTemplates(ctx context.Context, set *appsv1.StatefulSet, asked policy.Set) error {
	around, err := s.readSurroundings(ctx, set.Namespace)
	if around == nil || err != nil {
		return err
	}
	for _, template := range set.Spec.VolumeClaimTemplates {
		cause := "no StorageClass makes its volumes"
		class := volumes.ClassOf(&template, around.classes.Items)
		if asked.Reuse && !keeps(set) && !keeps(around.namespace) && (class == nil || !keeps(class)) {
			s.events.Eventf(set, corev1.EventTypeWarning, string(reasons.BadAnnotation),
				"%s keeps nothing by itself, so a deleted claim of template %q loses its volume; add %s",
				v1alpha1.ReuseAnnotation, template.Name, v1alpha1.KeepForAnnotation)
		}
		static := class == nil || class.Provisioner == volume.NotSupportedProvisioner
		if static && asked.InitialSnapshot == "" && len(asked.Zones) == 0 {
			continue // nothing makes a volume that could come before the kept one
		}
		ineligible := optin.CheckEligible(&template, class)
		covered := ineligible == nil && optin.Covered(&template, around.namespace, around.populate)
		missed := optin.Missed(set, template.Name, lookup.Pointers(around.claims.Items))
		if covered && len(missed) == 0 {
			continue
		}
		if !static {
			if cause, err = s.whyBare(ctx, class.Provisioner, around.provisioning.Items); err != nil {
				return err
			}
		}
		switch {
		case cause == "":
			continue
		case covered:
			cause += ". " + missed[0]
		case ineligible == nil:
			cause += ". " + stepInWords(optin.Step(set, around.populate))
		case !static:
			cause += fmt.Sprintf(". The template cannot use the populator, since %v", ineligible)
		}
		s.events.Eventf(set, corev1.EventTypeWarning, string(reasons.DriverNotWrapped), "initial-snapshot, zones and reuse cannot be "+
			"relied on for claim template %q, whose new volumes start empty and in any zone: %s", template.Name, cause)
	}
	return nil
}

// stepInWords ends with the command, so that it can be copied from an Event.
func stepInWords(leadIn string, args []string) string {
	if args == nil {
		return leadIn
	}
	return leadIn + " " + advice.Kubectl(args...).String()
}

func keeps(object client.Object) bool {
	return object.GetAnnotations()[v1alpha1.KeepForAnnotation] != ""
}

// whyBare is empty if driver's volumes are made through a proxy.
func (s sets) whyBare(ctx context.Context, driver string, pods []corev1.Pod) (string, error) {
	wraps := func(name string) bool {
		return slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Annotations[v1alpha1.DriverAnnotation] == name })
	}
	if wraps(driver) {
		return "", nil
	}
	if !wraps("") {
		return fmt.Sprintf("driver %q is not wrapped", driver), nil
	}
	// Some wrapped pod does not say which driver it has. A proxy's decision shows that it is this one.
	var records v1alpha1.VolumeRecordList
	err := s.cache.List(ctx, &records, client.UnsafeDisableDeepCopy)
	if slices.ContainsFunc(records.Items, func(r v1alpha1.VolumeRecord) bool {
		return r.Spec.Cluster == s.cluster && r.Spec.Driver == driver && r.DecidedByProxy()
	}) {
		return "", nil
	}
	return fmt.Sprintf("no wrapped pod is known to run driver %q; if one does, inject it again with --driver-name", driver), err
}
