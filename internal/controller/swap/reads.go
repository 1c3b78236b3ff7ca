package swap

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// stepClient spares the API server repeated reads of a claim, a PV or the set within one try of one step.
// Every patch is conditional on the version that was read, so a copy that is moments old is as safe as a fresh one.
type stepClient struct {
	client.WithWatch
	cache client.Reader
	// claims has nil for a claim that was not found.
	claims map[client.ObjectKey]*corev1.PersistentVolumeClaim
	pvs    map[client.ObjectKey]*corev1.PersistentVolume
	set    *appsv1.StatefulSet
}

func newStepClient(live client.WithWatch, cache client.Reader) *stepClient {
	return &stepClient{
		WithWatch: live,
		cache:     cache,
		claims:    map[client.ObjectKey]*corev1.PersistentVolumeClaim{},
		pvs:       map[client.ObjectKey]*corev1.PersistentVolume{},
	}
}

// forget makes the next read of each object a live one.
func (c *stepClient) forget() {
	clear(c.claims)
	clear(c.pvs)
	c.set = nil
}

// remember keeps what a request has returned. After an error, nothing that was read is trusted.
func (c *stepClient) remember(object client.Object, err error) error {
	if err != nil {
		c.forget()
		return err
	}
	switch typed := object.(type) {
	case *corev1.PersistentVolumeClaim:
		c.claims[client.ObjectKeyFromObject(typed)] = typed.DeepCopy()
	case *corev1.PersistentVolume:
		c.pvs[client.ObjectKeyFromObject(typed)] = typed.DeepCopy()
	case *appsv1.StatefulSet:
		c.set = typed.DeepCopy()
	}
	return nil
}

func (c *stepClient) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	switch typed := into.(type) {
	case *corev1.PersistentVolumeClaim:
		return c.getClaim(ctx, key, typed)
	case *corev1.PersistentVolume:
		if pv := c.pvs[key]; pv != nil {
			pv.DeepCopyInto(typed)
			return nil
		}
	case *appsv1.StatefulSet:
		if c.set != nil && client.ObjectKeyFromObject(c.set) == key {
			c.set.DeepCopyInto(typed)
			return nil
		}
	}
	if err := c.WithWatch.Get(ctx, key, into, options...); err != nil {
		return err
	}
	return c.remember(into, nil)
}

func (c *stepClient) getClaim(ctx context.Context, key client.ObjectKey, into *corev1.PersistentVolumeClaim) error {
	claim, read := c.claims[key]
	if !read {
		var err error
		if claim, err = lookup.Find[corev1.PersistentVolumeClaim](ctx, c.WithWatch, key.Namespace, key.Name); err != nil {
			return err
		}
		c.claims[key] = claim
	}
	if claim == nil {
		return apierrors.NewNotFound(corev1.Resource("persistentvolumeclaims"), key.Name)
	}
	claim.DeepCopyInto(into)
	return nil
}

// List takes namespaces from the cache. A swap lists them only for their labels, which pod affinity may select.
func (c *stepClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if _, is := list.(*corev1.NamespaceList); is {
		return c.cache.List(ctx, list, options...)
	}
	return c.WithWatch.List(ctx, list, options...)
}

func (c *stepClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.remember(object, c.WithWatch.Patch(ctx, object, patch, options...))
}

// Create forgets everything, since admission can take many seconds.
func (c *stepClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	c.forget()
	return c.WithWatch.Create(ctx, object, options...)
}

func (c *stepClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	c.forget()
	return c.WithWatch.Delete(ctx, object, options...)
}
