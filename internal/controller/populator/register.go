package populator

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// register creates a VolumePopulator once that kind exists. Without it, the kind's validator warns on each
// of our claims. It cannot be among the manifests, which must apply to clusters that lack the kind.
func (c Config) register(ctx context.Context) error {
	_ = wait.PollUntilContextCancel(ctx, c.Recheck, true, func(ctx context.Context) (bool, error) { // it fails only when the manager stops
		err := c.createRegistration(ctx)
		if err != nil && !lookup.KindMissing(err) && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot register the VolumePopulator; claims are served all the same")
		}
		return err == nil, nil
	})
	return nil
}

// createRegistration makes the controller's namespace the owner, so that an uninstall removes the object.
func (c Config) createRegistration(ctx context.Context) error {
	home := &corev1.Namespace{}
	if err := c.Client.Get(ctx, client.ObjectKey{Name: c.Namespace}, home); err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: map[string]any{
		"sourceKind": map[string]any{"group": v1alpha1.Group, "kind": v1alpha1.MemberVolumeKind},
	}}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: "populator.storage.k8s.io", Version: "v1beta1", Kind: "VolumePopulator"})
	object.SetName("csi-ordinal")
	object.SetLabels(map[string]string{"app.kubernetes.io/part-of": "csi-ordinal"})
	object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: home.Name, UID: home.UID}})
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, object))
}
