package swap

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// stepClient spares the API server repeated reads of a claim, a PV or the set within one try of one step.
// Every patch is conditional on the version that was read, so a copy that is moments old is as safe as a fresh one.
type stepClient struct {
	client.WithWatch
	claims map[client.ObjectKey]*corev1.PersistentVolumeClaim
	pvs    map[client.ObjectKey]*corev1.PersistentVolume
	set    *appsv1.StatefulSet
}

func newStepClient(live client.WithWatch) *stepClient {
	return &stepClient{
		WithWatch: live,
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
	if claim, is := into.(*corev1.PersistentVolumeClaim); is && c.claims[key] != nil {
		c.claims[key].DeepCopyInto(claim)
		return nil
	}
	if pv, is := into.(*corev1.PersistentVolume); is && c.pvs[key] != nil {
		c.pvs[key].DeepCopyInto(pv)
		return nil
	}
	if set, is := into.(*appsv1.StatefulSet); is && c.set != nil && client.ObjectKeyFromObject(c.set) == key {
		c.set.DeepCopyInto(set)
		return nil
	}
	if err := c.WithWatch.Get(ctx, key, into, options...); err != nil {
		return err
	}
	return c.remember(into, nil)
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
