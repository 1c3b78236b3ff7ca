package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/rollout"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/survey"
)

// A replacement is a set, and the one that is to take its place. That is untyped, so that it keeps fields that are newer than the plugin.
type replacement struct {
	old  *appsv1.StatefulSet
	next *unstructured.Unstructured
}

// nextSet makes the set with the changed templates, and finds out all that could keep it from being created.
func (s Session) nextSet(ctx context.Context, name string, changes []rollout.TemplateChange) (r replacement, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the template of StatefulSet %s cannot be updated: %w", name, err)
		}
	}()
	r = replacement{old: &appsv1.StatefulSet{}, next: &unstructured.Unstructured{}}
	r.next.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	if err := s.API.Get(ctx, s.key(name), r.next); err != nil {
		return r, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(r.next.Object, r.old); err != nil {
		return r, err
	}
	pods, err := lookup.Pods(ctx, s.API, s.Namespace)
	if err != nil {
		return r, err
	}
	if err := rollout.CheckRecreatable(r.old, changes, pods); err != nil {
		return r, err
	}
	asRollout := &v1alpha1.VolumeRollout{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace}}
	asRollout.Spec.Swap.StatefulSet = name
	if err := survey.CheckAlone(ctx, s.API, asRollout); err != nil {
		return r, err
	}
	if changes, err = s.followAttributes(ctx, member.SetOf(r.old), changes); err != nil {
		return r, err
	}
	if err := editTemplates(r.next, changes); err != nil {
		return r, err
	}
	return r, s.rehearse(ctx, r)
}

// followAttributes drops a template's VolumeAttributesClass if a move to another driver has dropped its claims'.
func (s Session) followAttributes(ctx context.Context, set member.Set, changes []rollout.TemplateChange) ([]rollout.TemplateChange, error) {
	changes = slices.Clone(changes)
	for i, change := range changes {
		first := member.Member{Set: set, Ordinal: set.First}
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.API, s.Namespace, first.ClaimName(change.Template))
		if err != nil {
			return nil, err
		}
		changes[i].DropsAttributes = change.Class != "" && claim != nil && ptr.Deref(claim.Spec.VolumeAttributesClassName, "") == ""
	}
	return changes, nil
}

// editTemplates turns set, as it was read, into one that can be created.
func editTemplates(set *unstructured.Unstructured, changes []rollout.TemplateChange) error {
	unstructured.RemoveNestedField(set.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(set.Object, "metadata", field)
	}
	templates, _, err := unstructured.NestedSlice(set.Object, "spec", "volumeClaimTemplates")
	errs := []error{err}
	for _, item := range templates {
		template := unstructured.Unstructured{}
		template.Object, _ = item.(map[string]any)
		at := slices.IndexFunc(changes, func(c rollout.TemplateChange) bool { return c.Template == template.GetName() })
		if at < 0 {
			continue
		}
		if class := changes[at].Class; class != "" {
			unstructured.RemoveNestedField(template.Object, "metadata", "annotations", corev1.BetaStorageClassAnnotation)
			errs = append(errs, unstructured.SetNestedField(template.Object, class, "spec", "storageClassName"))
		}
		if changes[at].DropsAttributes {
			unstructured.RemoveNestedField(template.Object, "spec", "volumeAttributesClassName")
		}
		if use := changes[at].Populator; use != nil {
			errs = append(errs, setPopulator(&template, *use))
		}
		if size := changes[at].Size; !size.IsZero() {
			errs = append(errs, unstructured.SetNestedField(template.Object, size.String(), "spec", "resources", "requests", "storage"))
		}
	}
	return errors.Join(append(errs, unstructured.SetNestedSlice(set.Object, templates, "spec", "volumeClaimTemplates"))...)
}

// setPopulator removes dataSource too, since a claim whose two sources differ is refused.
func setPopulator(template *unstructured.Unstructured, use bool) error {
	unstructured.RemoveNestedField(template.Object, "spec", "dataSource")
	unstructured.RemoveNestedField(template.Object, "spec", "dataSourceRef")
	if !use {
		return nil
	}
	ref, err := runtime.DefaultUnstructuredConverter.ToUnstructured(v1alpha1.MemberVolumeRef())
	return errors.Join(err, unstructured.SetNestedMap(template.Object, ref, "spec", "dataSourceRef"))
}

// rehearse makes a dry run of each write of the update.
func (s Session) rehearse(ctx context.Context, r replacement) error {
	// The API server looks for an object of the same name only after validation and admission have passed.
	if err := s.API.Create(ctx, r.next.DeepCopy(), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("the new set would be refused: %w", err)
	}
	// Under another name, the reply shows what admission would make of the pod template.
	twin := r.next.DeepCopy()
	twin.SetName("dry-run-" + rand.String(8))
	if s.API.Create(ctx, twin, client.DryRunAll) == nil {
		podTemplate := func(set *unstructured.Unstructured) map[string]any {
			template, _, _ := unstructured.NestedMap(set.Object, "spec", "template")
			return template
		}
		if !equality.Semantic.DeepEqual(podTemplate(twin), podTemplate(r.next)) {
			return errors.New("admission would change the new set's pod template, which restarts its pods; " +
				"apply that change to the set first")
		}
	}
	if err := s.orphan(ctx, r.old, client.DryRunAll); err != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("the set could not be deleted: %w", err)
	}
	return nil
}
