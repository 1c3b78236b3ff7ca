// Package ledger keeps records and holds: in the Kubernetes API, or in a file where there is no cluster.
package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
)

var (
	// ErrNotFound means that there is no such record or hold.
	ErrNotFound = kube.ErrNotFound
	// ErrConflict means that a write lost a race, and nothing was stored.
	ErrConflict = kube.ErrConflict
)

// Store keeps one kind. Every write compares versions, and no read comes from a cache.
type Store[T any] interface {
	Get(ctx context.Context, namespace, name string) (*T, error)
	List(ctx context.Context, filter kube.Filter) ([]*T, error)
	Create(ctx context.Context, object *T) error
	Change(ctx context.Context, before, object *T) error
	Delete(ctx context.Context, object *T) error
	Await(ctx context.Context, object *T) error
}

// Ledger is safe for concurrent use, and several processes may share what is behind it.
type Ledger struct {
	records Store[v1alpha1.VolumeRecord]
	holds   Store[v1alpha1.VolumeHold]
	cluster func(context.Context) (string, error)
}

// New returns a ledger on these stores. cluster returns what its records and holds have in spec.cluster.
func New(records Store[v1alpha1.VolumeRecord], holds Store[v1alpha1.VolumeHold], cluster func(context.Context) (string, error)) *Ledger {
	return &Ledger{records: records, holds: holds, cluster: cluster}
}

// Cluster is what this ledger's own records and holds have in spec.cluster.
func (l *Ledger) Cluster(ctx context.Context) (string, error) { return l.cluster(ctx) }

// untilStored repeats a read, change and write until it wins its race.
func untilStored(ctx context.Context, attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, ErrConflict) {
			return err
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("other writers kept winning: %w", err)
		}
	}
}
