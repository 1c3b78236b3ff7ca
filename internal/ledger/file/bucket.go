package file

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
)

// changeCheck is how often a waiter looks at the file, which has no watch.
const changeCheck = 25 * time.Millisecond

// bucket is a store in the file that behaves as the API server does.
type bucket[T any, P kube.Object[T]] struct {
	file   *database
	name   string
	fields func(*T) fields.Set
}

func (b *bucket[T, P]) decode(key, value []byte) (*T, error) {
	if value == nil {
		return nil, fmt.Errorf("%s %q: %w", b.name, key, ledger.ErrNotFound)
	}
	body, err := unseal(key, value)
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := json.Unmarshal(body, object); err != nil {
		return nil, damaged(err.Error())
	}
	return object, nil
}

func (b *bucket[T, P]) read(tx *bbolt.Tx, name string) (*T, error) {
	return b.decode([]byte(name), tx.Bucket([]byte(b.name)).Get([]byte(name)))
}

func (b *bucket[T, P]) Get(ctx context.Context, _, name string) (object *T, err error) {
	err = b.file.transact(ctx, reading, func(tx *bbolt.Tx) error {
		object, err = b.read(tx, name)
		return err
	})
	return object, err
}

func (b *bucket[T, P]) List(ctx context.Context, filter kube.Filter) (objects []*T, err error) {
	byLabel, byField := labels.SelectorFromValidatedSet(filter.Labels), filter.Fields.AsSelector()
	err = b.file.transact(ctx, reading, func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte(b.name)).ForEach(func(key, value []byte) error {
			object, err := b.decode(key, value)
			if err == nil && byLabel.Matches(labels.Set(P(object).GetLabels())) && byField.Matches(b.fields(object)) {
				objects = append(objects, object)
			}
			return err
		})
	})
	return objects, err
}

// swap runs write if the stored version is object's. An object that is not stored has the empty version.
func (b *bucket[T, P]) swap(ctx context.Context, object P, write func(*bbolt.Tx) error) error {
	return b.file.transact(ctx, writing, func(tx *bbolt.Tx) error {
		version := ""
		if stored, err := b.read(tx, object.GetName()); err == nil {
			version = P(stored).GetResourceVersion()
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		if version != object.GetResourceVersion() {
			return fmt.Errorf("%s %q: %w", b.name, object.GetName(), ledger.ErrConflict)
		}
		return write(tx)
	})
}

func (b *bucket[T, P]) Create(ctx context.Context, object *T) error {
	P(object).SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	return b.Change(ctx, nil, object)
}

func (b *bucket[T, P]) Change(ctx context.Context, _, object *T) error {
	next := *object
	err := b.swap(ctx, object, func(tx *bbolt.Tx) error {
		// One sequence serves the whole file, so a name that is used again never repeats a version.
		version, err := tx.Bucket([]byte(metaBucket)).NextSequence()
		if err != nil {
			return err
		}
		P(&next).SetResourceVersion(strconv.FormatUint(version, 10))
		body, err := json.Marshal(&next)
		if err != nil {
			return err
		}
		return put(tx, b.name, []byte(P(object).GetName()), body)
	})
	if err == nil {
		*object = next
	}
	return err
}

func (b *bucket[T, P]) Delete(ctx context.Context, object *T) error {
	return b.swap(ctx, object, func(tx *bbolt.Tx) error { return put(tx, b.name, []byte(P(object).GetName()), nil) })
}

func (b *bucket[T, P]) Await(ctx context.Context, object *T) error {
	return wait.PollUntilContextCancel(ctx, changeCheck, true, func(ctx context.Context) (bool, error) {
		now, err := b.Get(ctx, "", P(object).GetName())
		if errors.Is(err, ledger.ErrNotFound) {
			return true, nil
		}
		return err == nil && P(now).GetResourceVersion() != P(object).GetResourceVersion(), err
	})
}
