package operate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/pvc"
)

// definitionChanges says, in one sentence for each claim, what has to change in Git or in a chart's values.
// before has the claims as they were before the swap.
func definitionChanges(planned []v1alpha1.SwapClaim, before []*corev1.PersistentVolumeClaim) (sentences []string) {
	for _, one := range planned {
		old := sift.Named(before, one.Name)
		next, err := pvc.On(one, nil, "")
		if old == nil || err != nil {
			continue // the swap itself reports a manifest that cannot be read
		}
		if changes := fieldChanges(old, next); len(changes) > 0 {
			sentences = append(sentences, changeInGit(one.Name, changes...))
		}
	}
	return sentences
}

// sayDefinitionChanges goes by the claims as they are now: one that a GitOps tool was first to create again still has its old class.
func (s Session) sayDefinitionChanges(ctx context.Context, spec v1alpha1.SwapSpec, before []*corev1.PersistentVolumeClaim) {
	for _, old := range before {
		if spec.Workload == nil || spec.Replaces[old.Name] != old.UID {
			continue
		}
		now, _ := lookup.Find[corev1.PersistentVolumeClaim](ctx, s.API, s.Namespace, old.Name) // the plan has said what to expect
		if now == nil {
			continue
		}
		if changes := fieldChanges(old, now); len(changes) > 0 {
			s.Warn("now " + changeInGit(old.Name, changes...))
		}
	}
}

func changeInGit(claim string, changes ...string) string {
	return fmt.Sprintf("change PVC %s in Git or in its chart's values, or the next apply fails: %s.", claim, strings.Join(changes, "; "))
}

func fieldChanges(old, next *corev1.PersistentVolumeClaim) (changes []string) {
	compare := func(field, was, is string) {
		if was != is {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", field, cmp.Or(was, `""`), cmp.Or(is, `""`)))
		}
	}
	compare("spec.storageClassName", ptr.Deref(old.Spec.StorageClassName, ""), ptr.Deref(next.Spec.StorageClassName, ""))
	compare("spec.resources.requests.storage", old.Spec.Resources.Requests.Storage().String(), next.Spec.Resources.Requests.Storage().String())
	compare("spec.volumeAttributesClassName",
		ptr.Deref(old.Spec.VolumeAttributesClassName, ""), ptr.Deref(next.Spec.VolumeAttributesClassName, ""))
	if old.Spec.DataSourceRef != nil && next.Spec.DataSourceRef == nil {
		changes = append(changes, "remove spec.dataSource and spec.dataSourceRef")
	}
	if appliesVolumeName(old) && next.UID != old.UID {
		changes = append(changes, "remove spec.volumeName, or give it the new PV's name")
	}
	return changes
}

// appliesVolumeName tells whether the claim's definition names its PV, as kubectl apply or Helm has left it.
func appliesVolumeName(claim *corev1.PersistentVolumeClaim) bool {
	return strings.Contains(claim.Annotations[corev1.LastAppliedConfigAnnotation], `"volumeName"`) ||
		slices.ContainsFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			applied := entry.Operation == metav1.ManagedFieldsOperationApply || entry.Manager == "helm"
			return applied && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:volumeName"`))
		})
}
