package schedules

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// kinds are those of a schedule's objects, in the order in which they are made. No run starts before it has its rights.
var (
	kinds = []schema.GroupVersionKind{accountKind, roleKind, bindingKind, clusterRoleKind, clusterBindingKind, cronJobKind}

	accountKind        = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	roleKind           = rbacv1.SchemeGroupVersion.WithKind("Role")
	bindingKind        = rbacv1.SchemeGroupVersion.WithKind("RoleBinding")
	clusterRoleKind    = rbacv1.SchemeGroupVersion.WithKind("ClusterRole")
	clusterBindingKind = rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")
	cronJobKind        = batchv1.SchemeGroupVersion.WithKind("CronJob")
)

// keyOf says where a schedule's object of one kind is.
func keyOf(kind schema.GroupVersionKind, namespace, name string) client.ObjectKey {
	if kind == clusterRoleKind || kind == clusterBindingKind {
		return client.ObjectKey{Name: "ordinal-schedule:" + namespace + ":" + name}
	}
	return client.ObjectKey{Namespace: namespace, Name: name}
}

// A part is an object of one of kinds that exists, and has a schedule's name. It may be somebody else's.
type part struct{ *unstructured.Unstructured }

type parts []part

// readParts returns those that it could read even with an error.
func (s Session) readParts(ctx context.Context, name string) (found parts, failure error) {
	for _, kind := range kinds {
		key, object := keyOf(kind, s.Namespace, name), &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		switch err := s.API.Get(ctx, key, object); {
		case err == nil:
			found = append(found, part{object})
		case apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err) && key.Namespace == "": // a tenant makes no such objects
		default:
			failure = fmt.Errorf("read %s %q: %w", kind.Kind, key.Name, err)
		}
	}
	return found, failure
}

// of is nil if there is no part of that kind.
func (all parts) of(kind schema.GroupVersionKind) *part {
	if i := slices.IndexFunc(all, func(p part) bool { return p.GroupVersionKind() == kind }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (all parts) suspended() bool {
	job := all.of(cronJobKind)
	if job == nil {
		return false
	}
	suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend") // the API server has checked its type
	return suspended
}

func (p part) String() string { return p.GetKind() + " " + p.GetName() }

// checkOwn fails unless p belongs to a schedule of target.
func (p part) checkOwn(target string) error {
	_, labelled := p.GetLabels()[v1alpha1.ScheduleLabel]
	switch owner := p.GetAnnotations()[v1alpha1.ScheduleTargetAnnotation]; {
	case !labelled || owner == "":
		return fmt.Errorf("%s exists and is no part of a schedule", p)
	case owner != target:
		return fmt.Errorf("%s belongs to a schedule of %s", p, owner)
	}
	return nil
}

// remove deletes parts, the CronJob first and with its Jobs. It deletes no successor of the same name.
func (s Session) remove(ctx context.Context, all parts) error {
	for _, p := range slices.Backward(all) {
		schedulePart := p.Unstructured
		err := s.API.Delete(ctx, schedulePart,
			client.Preconditions{UID: new(schedulePart.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("delete %s: %w", p, err) // a CronJob that stays keeps its rights
		}
	}
	return nil
}
