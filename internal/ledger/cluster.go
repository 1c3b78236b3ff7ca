package ledger

import (
	"context"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
)

// InCluster keeps the ledger as custom resources. The API server need not be reachable yet.
func InCluster(client *kube.Client) *Ledger {
	namespaces := kube.For[corev1.Namespace](client)
	var known atomic.Pointer[string]
	return &Ledger{
		records: kube.For[v1alpha1.VolumeRecord](client),
		holds:   kube.For[v1alpha1.VolumeHold](client),
		// kube-system cannot be deleted and a restore does not carry its UID, so that tells clusters apart.
		cluster: func(ctx context.Context) (string, error) {
			if id := known.Load(); id != nil {
				return *id, nil
			}
			system, err := namespaces.Get(ctx, "", metav1.NamespaceSystem)
			if err != nil {
				// Not wrapped: a caller must not take this for a missing record or hold.
				return "", fmt.Errorf("identify the cluster: %s", err.Error())
			}
			known.Store(new(string(system.UID)))
			return string(system.UID), nil
		},
	}
}
