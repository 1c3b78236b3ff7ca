package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CloneEnd is the other end of a clone.
type CloneEnd struct {
	// Namespace is the one that is cloned from in cloneOf, and the one that is cloned into in allowsClone.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Name is that of the workload which is cloned.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// SourceNamespace has the swap's VolumeSnapshots, and so also the scratch claims through which they are restored.
func (s *VolumeSwap) SourceNamespace() string {
	if s.Spec.CloneOf != nil {
		return s.Spec.CloneOf.Namespace
	}
	return s.Namespace
}

// Borrows tells whether the swap's data is another namespace's.
func (s *VolumeSwap) Borrows() bool { return s.SourceNamespace() != s.Namespace }

// Consent is the swap that must exist for a swap that borrows.
func (s *VolumeSwap) Consent() *VolumeSwap {
	return &VolumeSwap{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.SourceNamespace(), Name: s.Name},
		Spec:       SwapSpec{From: *s.Spec.From.DeepCopy(), AllowsClone: &CloneEnd{Namespace: s.Namespace, Name: s.Spec.CloneOf.Name}},
	}
}
