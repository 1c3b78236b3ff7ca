package tools

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OptedOut is the metadata of a pod that is to get no mesh's sidecar, and keep its node until it has ended.
func OptedOut() metav1.ObjectMeta {
	return metav1.ObjectMeta{Labels: maps.Clone(optOutLabels), Annotations: maps.Clone(optOutAnnotations)}
}
