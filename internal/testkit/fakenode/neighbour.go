package fakenode

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Neighbour is a second namespace on the world's driver, nodes and backend. Its workloads come from the first world's
// Set, Deployment and Claim, with the namespace changed.
func (w *World) Neighbour() *World {
	w.t.Helper()
	other := &World{backend: w.backend, API: w.API, Namespace: w.Namespace + "-copy", Driver: w.Driver, t: w.t, cluster: w.cluster}
	w.cluster.mu.Lock()
	w.cluster.worlds = append(w.cluster.worlds, other)
	w.cluster.mu.Unlock()
	w.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: other.Namespace}})
	return other
}

// DropVolume deletes a volume at the backend, as an admin can behind Kubernetes' back.
func (w *World) DropVolume(id string) { w.deleteVolume(id) }
