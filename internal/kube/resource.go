package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// Object is a pointer to an API type.
type Object[T any] interface {
	*T
	metav1.Object
	runtime.Object
}

// Filter selects objects by exact values. Its zero value selects all.
type Filter struct {
	Namespace string
	Labels    labels.Set
	Fields    fields.Set
}

// Resource reads and writes one kind. Nothing is cached.
type Resource[T any, P Object[T]] struct {
	client   rest.Interface
	resource schema.GroupResource
	list     runtime.Object
}

// For returns the resource of type T, which must be in [NewScheme].
func For[T any, P Object[T]](c *Client) *Resource[T, P] {
	kinds, _, err := c.scheme.ObjectKinds(P(new(T)))
	utilruntime.Must(err)
	kind := kinds[0]
	list, err := c.scheme.New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	utilruntime.Must(err)
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return &Resource[T, P]{client: c.groups[kind.GroupVersion()], resource: plural.GroupResource(), list: list}
}

func (r *Resource[T, P]) request(verb, namespace string) *rest.Request {
	return r.client.Verb(verb).NamespaceIfScoped(namespace, namespace != "").Resource(r.resource.Resource)
}

// Get returns [ErrNotFound] for a missing object, and for a name that no object can have.
func (r *Resource[T, P]) Get(ctx context.Context, namespace, name string) (*T, error) {
	if name == "" || len(rest.IsValidPathSegmentName(name))+len(rest.IsValidPathSegmentName(namespace)) > 0 {
		return nil, fmt.Errorf("get %s %q: %w", r.resource, name, ErrNotFound)
	}
	object := new(T)
	if err := r.request("GET", namespace).Name(name).Do(ctx).Into(P(object)); err != nil {
		return nil, explain("get", r.resource, name, err)
	}
	return object, nil
}

// List returns what filter selects.
func (r *Resource[T, P]) List(ctx context.Context, filter Filter) ([]*T, error) {
	items, _, err := r.page(ctx, filter.Namespace, metav1.ListOptions{LabelSelector: filter.Labels.String(), FieldSelector: filter.Fields.AsSelector().String()})
	return items, err
}

// page also returns what continues the list, which is empty at its end.
func (r *Resource[T, P]) page(ctx context.Context, namespace string, options metav1.ListOptions) (items []*T, next string, err error) {
	list := r.list.DeepCopyObject()
	if err := r.request("GET", namespace).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Do(ctx).Into(list); err != nil {
		return nil, "", explain("list", r.resource, "", err)
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(P); ok {
			items = append(items, object)
		}
		return nil
	})
	if err == nil {
		next, err = meta.NewAccessor().Continue(list)
	}
	return items, next, err
}

// Create stores a new object and gives it its version. It returns [ErrConflict] if the name is taken.
func (r *Resource[T, P]) Create(ctx context.Context, object *T) error {
	return r.write(ctx, "create", r.request("POST", P(object).GetNamespace()).Body(P(object)), object)
}

// Change stores how object differs from before, and gives object its new version. It patches, so that fields which are
// newer than this program stay. It returns [ErrConflict] unless the stored version is before's.
func (r *Resource[T, P]) Change(ctx context.Context, before, object *T) error {
	// Without a version in the base, the patch has one, and so is conditional.
	base := *before
	P(&base).SetResourceVersion("")
	from, fromErr := json.Marshal(&base)
	to, toErr := json.Marshal(object)
	patch, patchErr := jsonpatch.CreateMergePatch(from, to)
	if err := cmp.Or(fromErr, toErr, patchErr); err != nil {
		return fmt.Errorf("encode %s: %w", r.resource, err)
	}
	namespace, name := P(object).GetNamespace(), P(object).GetName()
	request := r.request("PATCH", namespace).Name(name).SetHeader("Content-Type", string(types.MergePatchType))
	err := r.write(ctx, "update", request.Body(patch), object)
	if apierrors.IsForbidden(err) {
		// Roles that allow no patch were installed with CRDs that have no newer fields.
		err = r.write(ctx, "update", r.request("PUT", namespace).Name(name).Body(P(object)), object)
	}
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("update %s %q: %w", r.resource, name, ErrConflict)
	}
	return err
}

func (r *Resource[T, P]) write(ctx context.Context, verb string, request *rest.Request, object *T) error {
	var stored T
	if err := request.Do(ctx).Into(P(&stored)); err != nil {
		return explain(verb, r.resource, P(object).GetName(), err)
	}
	*object = stored
	return nil
}

// Delete removes object. It returns [ErrConflict] unless the stored version is object's.
func (r *Resource[T, P]) Delete(ctx context.Context, object *T) error {
	o := P(object)
	options := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())}}
	err := r.request("DELETE", o.GetNamespace()).Name(o.GetName()).Body(options).Do(ctx).Error()
	if namesMissingObject(err) {
		return fmt.Errorf("delete %s %q: %w", r.resource, o.GetName(), ErrConflict)
	}
	return explain("delete", r.resource, o.GetName(), err)
}

// Await returns once the stored object may differ from object. It watches that one name.
func (r *Resource[T, P]) Await(ctx context.Context, object *T) error {
	o := P(object)
	seen := o.GetResourceVersion()
	// An object's own version may be too old to watch from, so the watch starts from the present state.
	options := metav1.ListOptions{Watch: true, FieldSelector: fields.OneTermEqualSelector("metadata.name", o.GetName()).String()}
	watcher, err := r.request("GET", o.GetNamespace()).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
	if err != nil {
		return explain("watch", r.resource, o.GetName(), err)
	}
	defer watcher.Stop()
	// A watch is silent about an object that went before it began.
	if now, err := r.Get(ctx, o.GetNamespace(), o.GetName()); errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil || P(now).GetResourceVersion() != seen {
		return err
	}
	for event := range watcher.ResultChan() {
		if now, ok := event.Object.(P); ok && (event.Type == watch.Deleted || now.GetResourceVersion() != seen) {
			return nil
		}
	}
	return explain("watch", r.resource, o.GetName(), cmp.Or(ctx.Err(), io.ErrUnexpectedEOF))
}
