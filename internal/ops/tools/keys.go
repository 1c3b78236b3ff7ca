package tools

import (
	"context"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

const (
	namePrefix = moverapi.Program + "-"
	// rootSecret is in the controller's namespace.
	rootSecret = namePrefix + "root"
	secretType = "csi-ordinal.io/mover-key"
	keyEntry   = "key"
)

// Keys derives each swap's key from one root key. So a controller that restarts has the key again, with no right to read a tenant's Secrets.
type Keys struct {
	// Namespace is the controller's own.
	Namespace string

	mu   sync.Mutex
	root []byte
}

func (k *Keys) of(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) ([]byte, error) {
	k.mu.Lock()
	root := k.root
	k.mu.Unlock()
	if root == nil {
		var err error
		if root, err = k.readRoot(ctx, c); err != nil {
			return nil, fmt.Errorf("read Secret %s in namespace %s: %w", rootSecret, k.Namespace, err)
		}
		k.mu.Lock()
		k.root = root
		k.mu.Unlock()
	}
	return hkdf.Key(sha256.New, root, nil, string(swap.UID), moverapi.KeySize)
}

// readRoot creates the root key when it is first needed.
func (k *Keys) readRoot(ctx context.Context, c client.Client) ([]byte, error) {
	secret, err := lookup.Find[corev1.Secret](ctx, c, k.Namespace, rootSecret)
	if err == nil && secret == nil {
		key := make([]byte, moverapi.KeySize)
		_, _ = rand.Read(key) // it never fails
		secret = newSecret(metav1.ObjectMeta{Namespace: k.Namespace, Name: rootSecret}, key)
		err = c.Create(ctx, secret)
	}
	if err != nil {
		return nil, err
	}
	if len(secret.Data[keyEntry]) < moverapi.KeySize {
		return nil, fmt.Errorf("its key is shorter than %d bytes; delete the Secret", moverapi.KeySize)
	}
	return secret.Data[keyEntry], nil
}

func newSecret(meta metav1.ObjectMeta, key []byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: meta, Type: secretType, Immutable: new(true), Data: map[string][]byte{keyEntry: key}}
}

func secretName(swap *v1alpha1.VolumeSwap) string { return namePrefix + string(swap.UID) }

func deleteSecret(ctx context.Context, c client.Writer, swap *v1alpha1.VolumeSwap) error {
	secret := &corev1.Secret{ObjectMeta: ownMeta(swap, secretName(swap))}
	if err := c.Delete(ctx, secret); !apierrors.IsForbidden(err) {
		return client.IgnoreNotFound(err)
	}
	return nil // the tools were uninstalled meanwhile, and the Secret goes with the swap
}
