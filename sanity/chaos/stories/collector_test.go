//go:build api

package stories

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// collectorPolicy turns Kubernetes' garbage collector away from the pods and claims of a labelled namespace, as if
// it had much else to delete first. Only the collector sends both a UID and a propagation policy.
const collectorPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: slow-collector}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {collector: slow}}
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods, persistentvolumeclaims]}
  validations:
  - expression: "!has(request.options.preconditions) || !has(request.options.propagationPolicy)"
    message: the garbage collector has not come to this object yet
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: slow-collector}
spec: {policyName: slow-collector, validationActions: [Deny]}
`

var (
	slowCollector      = event{"the garbage collector falls behind", func(r *run) { r.labelCollector("slow") }}
	collectorCatchesUp = event{"the garbage collector catches up", func(r *run) {
		r.labelCollector("quick")
		r.collect()
	}}
)

func (r *run) labelCollector(speed string) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {"collector": %q}}}`, speed))
	rig.OK(r.t, r.API.Patch(r.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace}}, patch))
}

// collect deletes the pods and claims whose owners have all gone. The real collector would do the same, but it
// backs off for ever longer from what it was refused.
func (r *run) collect() {
	for _, kind := range []client.ObjectList{&corev1.PodList{}, &corev1.PersistentVolumeClaimList{}} {
		r.List(kind)
		rig.OK(r.t, meta.EachListItem(kind, func(item runtime.Object) error {
			object, _ := item.(client.Object)
			owners := object.GetOwnerReferences()
			if len(owners) == 0 || slices.ContainsFunc(owners, r.exists) {
				return nil
			}
			err := r.API.Delete(r.t.Context(), object, client.Preconditions{ResourceVersion: new(object.GetResourceVersion())})
			if apierrors.IsConflict(err) {
				return nil // it may have a new owner
			}
			return client.IgnoreNotFound(err)
		}))
	}
}

// exists counts an owner of an unknown kind as there.
func (r *run) exists(owner metav1.OwnerReference) bool {
	object := map[string]client.Object{"Pod": &corev1.Pod{}, "StatefulSet": &appsv1.StatefulSet{}}[owner.Kind]
	if object == nil {
		return true
	}
	rig.OK(r.t, client.IgnoreNotFound(r.Get(owner.Name, object)))
	return object.GetUID() == owner.UID
}
