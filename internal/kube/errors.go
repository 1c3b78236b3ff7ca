package kube

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

var (
	// ErrNotFound means that the object does not exist.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that the object was made, changed or deleted since it was read.
	ErrConflict = errors.New("changed by another writer")
	// ErrNotInstalled means that the object's whole kind does not exist, which says nothing of the object.
	ErrNotInstalled = errors.New("its CustomResourceDefinition is not installed")
)

const applyAdvice = "apply what `kubectl ordinal manifests` prints with your installation's flags, or upgrade its Helm release"

// explain names the request, sorts its error into the kinds above, and says how to mend the installation.
func explain(verb string, resource schema.GroupResource, name string, err error) error {
	if err == nil {
		return nil
	}
	request := verb + " " + resource.String()
	if name != "" {
		request += fmt.Sprintf(" %q", name)
	}
	switch {
	case namesMissingObject(err):
		return fmt.Errorf("%s: %w", request, ErrNotFound)
	case apierrors.IsNotFound(err) && resource.Group == v1alpha1.Group:
		return fmt.Errorf("%s: %w; %s", request, ErrNotInstalled, applyAdvice)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%s: %w", request, ErrNotInstalled)
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return fmt.Errorf("%s: %w", request, ErrConflict)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; %s, and for a proxy the ClusterRoleBinding that `kubectl ordinal inject` adds", err, applyAdvice)
	}
	return fmt.Errorf("%s: %w", request, err)
}

// namesMissingObject tells a missing object from a missing kind. Both are a 404, but only for
// the first does the API server itself name the object.
func namesMissingObject(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}
