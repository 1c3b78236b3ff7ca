package member

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MadeBySet tells whether a StatefulSet created claim, even once that set is gone. A set leaves no
// mark of its own, but the controller manager makes claims only for sets and for ephemeral volumes.
func MadeBySet(claim *corev1.PersistentVolumeClaim) bool {
	owner := metav1.GetControllerOf(claim)
	ephemeral := owner != nil && owner.Kind == "Pod" && strings.HasPrefix(claim.Name, owner.Name+"-")
	return !ephemeral && len(SetNames(claim.Name)) > 0 && slices.ContainsFunc(claim.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "kube-controller-manager" && wroteAccessModes(entry)
	})
}

// wroteAccessModes is true only of a claim's creator: the field is required, and cannot be changed.
func wroteAccessModes(entry metav1.ManagedFieldsEntry) bool {
	var fields struct {
		Spec struct {
			AccessModes *struct{} `json:"f:accessModes"`
		} `json:"f:spec"`
	}
	return entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && fields.Spec.AccessModes != nil
}
