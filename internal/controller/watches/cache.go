package watches

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Cache reads the manager's cache, which may lag. It refuses the kinds that are cached with parts left out.
type Cache struct {
	// Trimmed reads those kinds too. Its caller must need none of the fields that [CacheOptions] blanks.
	Trimmed client.Reader
}

// Get is [client.Reader]'s.
func (c Cache) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if err := checkWhole(into); err != nil {
		return err
	}
	return c.Trimmed.Get(ctx, key, into, options...)
}

// List is [client.Reader]'s.
func (c Cache) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	if err := checkWhole(into); err != nil {
		return err
	}
	return c.Trimmed.List(ctx, into, options...)
}

func checkWhole(into runtime.Object) error {
	switch into.(type) {
	case *corev1.Node, *corev1.NodeList, *appsv1.StatefulSet, *appsv1.StatefulSetList, *appsv1.Deployment, *appsv1.DeploymentList,
		*corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaimList, *corev1.PersistentVolume, *corev1.PersistentVolumeList:
		return fmt.Errorf("the cache has only parts of a %T; read it live, or through Trimmed", into)
	}
	return nil
}

// CacheOptions leaves out the bulky parts that nothing reads from the cache. A cached PV is the
// base of merge patches, so its annotations stay whole: a patch that emptied them would erase the rest too.
func CacheOptions() cache.Options {
	return cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Node{}: {Transform: kube.Trimmed(func(node *corev1.Node) {
				node.Annotations = nil
				node.Status = corev1.NodeStatus{Conditions: slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type != corev1.NodeReady })}
			})},
			&appsv1.StatefulSet{}: {Transform: kube.Trimmed(func(set *appsv1.StatefulSet) {
				delete(set.Annotations, corev1.LastAppliedConfigAnnotation)
				set.Spec.Template = onlyClaims(set.Spec.Template)
			})},
			&appsv1.Deployment{}: {Transform: kube.Trimmed(func(deployment *appsv1.Deployment) {
				delete(deployment.Annotations, corev1.LastAppliedConfigAnnotation)
				deployment.Spec.Template, deployment.Status = onlyClaims(deployment.Spec.Template), appsv1.DeploymentStatus{}
			})},
			&corev1.PersistentVolumeClaim{}: {Transform: kube.Trimmed(func(claim *corev1.PersistentVolumeClaim) {
				maps.DeleteFunc(claim.Annotations, func(key, _ string) bool {
					return key != v1alpha1.ClaimKeepForAnnotation && key != v1alpha1.ClaimReuseAnnotation && !v1alpha1.UsesPopulator(&claim.Spec)
				})
				claim.Spec.Resources = corev1.VolumeResourceRequirements{}
				claim.Status = corev1.PersistentVolumeClaimStatus{Phase: claim.Status.Phase}
			})},
			&corev1.PersistentVolume{}: {Transform: kube.Trimmed(func(pv *corev1.PersistentVolume) {
				if pv.Spec.CSI != nil {
					pv.Spec.CSI.VolumeAttributes = volumes.PlaceAttributes(pv.Spec.CSI.VolumeAttributes)
				}
			})},
		},
	}
}

// onlyClaims keeps of a pod template the volumes that name a claim.
func onlyClaims(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	claims := sift.Only(template.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Volumes: claims}}
}
