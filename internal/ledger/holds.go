package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// HoldKey names the hold of one kind on one volume.
type HoldKey struct {
	volumes.Volume
	Kind v1alpha1.HoldKind
}

// KeyOf is the key that finds hold.
func KeyOf(hold *v1alpha1.VolumeHold) HoldKey {
	return HoldKey{Volume: volumes.Volume{Driver: hold.Spec.Driver, ID: hold.Spec.VolumeID}, Kind: hold.Spec.Kind}
}

// name has the cluster in it, so that a hold restored from elsewhere is never in the way.
func (k HoldKey) name(cluster string) string {
	return strings.ToLower(string(k.Kind)) + "-" + volumes.Hash(cluster, k.Driver, k.ID)
}

// HeldError says that another node has the hold.
type HeldError struct{ Hold *v1alpha1.VolumeHold }

func (e *HeldError) Error() string {
	return fmt.Sprintf("volume %q is held by node %q", e.Hold.Spec.VolumeID, e.Hold.Spec.Node)
}

// Hold returns [ErrNotFound] while nobody holds the volume.
func (l *Ledger) Hold(ctx context.Context, key HoldKey) (*v1alpha1.VolumeHold, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return nil, err
	}
	return l.holds.Get(ctx, "", key.name(cluster))
}

// Holds lists the holds of one driver on one node. An empty name stands for any.
func (l *Ledger) Holds(ctx context.Context, driver, node string) ([]*v1alpha1.VolumeHold, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return nil, err
	}
	wanted := fields.Set{}
	if driver != "" {
		wanted[holdDriverField] = driver
	}
	if node != "" {
		wanted[holdNodeField] = node
	}
	holds, err := l.holds.List(ctx, kube.Filter{Fields: wanted})
	return slices.DeleteFunc(holds, func(hold *v1alpha1.VolumeHold) bool { return hold.Spec.Cluster != cluster }), err
}

// Take makes node the holder and stores admission, in place of any earlier one for its path.
// It tells whether there was one. It returns a [*HeldError] if another node is the holder.
func (l *Ledger) Take(ctx context.Context, key HoldKey, node string, admission v1alpha1.Admission) (repeat bool, err error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return false, err
	}
	err = untilStored(ctx, func() error {
		repeat = false
		hold, err := l.holds.Get(ctx, "", key.name(cluster))
		switch {
		case errors.Is(err, ErrNotFound):
			return l.holds.Create(ctx, &v1alpha1.VolumeHold{
				ObjectMeta: metav1.ObjectMeta{Name: key.name(cluster)},
				Spec: v1alpha1.HoldSpec{
					Cluster: cluster, Driver: key.Driver, VolumeID: key.ID, Kind: key.Kind, Node: node,
					Admissions: []v1alpha1.Admission{admission},
				},
			})
		case err != nil:
			return err
		case hold.Spec.Node != node:
			return &HeldError{Hold: hold}
		case hold.DeletionTimestamp != nil:
			return fmt.Errorf("hold %q is being deleted; remove its finalizers", hold.Name)
		}
		before, stored := hold.DeepCopy(), admission
		if i := slices.IndexFunc(hold.Spec.Admissions, func(a v1alpha1.Admission) bool { return a.Path == admission.Path }); i >= 0 {
			repeat = true
			stored.Unseen = stored.Unseen || hold.Spec.Admissions[i].Unseen
			hold.Spec.Admissions[i] = stored
		} else {
			hold.Spec.Admissions = append(hold.Spec.Admissions, stored)
		}
		return l.holds.Change(ctx, before, hold)
	})
	return repeat, err
}

// Release removes the admissions that have these tokens, and ends the hold with its last one.
// A path that was admitted again has a new token, and stays. seen is the hold as last read, if it was.
func (l *Ledger) Release(ctx context.Context, key HoldKey, seen *v1alpha1.VolumeHold, tokens ...string) (ended bool, err error) {
	err = l.changeHold(ctx, key, seen, func(hold *v1alpha1.VolumeHold) error {
		before := hold.DeepCopy()
		hold.Spec.Admissions = slices.DeleteFunc(hold.Spec.Admissions, func(a v1alpha1.Admission) bool { return slices.Contains(tokens, a.Token) })
		switch len(hold.Spec.Admissions) {
		case len(before.Spec.Admissions):
			return nil
		case 0:
			err := l.holds.Delete(ctx, hold)
			ended = err == nil
			return err
		}
		return l.holds.Change(ctx, before, hold)
	})
	return ended, err
}

// MarkUnseen stores that the mount at path does not show in the holder's mount table.
func (l *Ledger) MarkUnseen(ctx context.Context, key HoldKey, node, path string) error {
	return l.changeHold(ctx, key, nil, func(hold *v1alpha1.VolumeHold) error {
		i := slices.IndexFunc(hold.Spec.Admissions, func(a v1alpha1.Admission) bool { return a.Path == path && !a.Unseen })
		if i < 0 || hold.Spec.Node != node {
			return nil
		}
		before := hold.DeepCopy()
		hold.Spec.Admissions[i].Unseen = true
		return l.holds.Change(ctx, before, hold)
	})
}

// changeHold runs write on the hold, read anew after each lost race. With no hold there is nothing to change.
func (l *Ledger) changeHold(ctx context.Context, key HoldKey, seen *v1alpha1.VolumeHold, write func(*v1alpha1.VolumeHold) error) error {
	return untilStored(ctx, func() error {
		hold := seen.DeepCopy()
		seen = nil
		if hold == nil {
			var err error
			if hold, err = l.Hold(ctx, key); errors.Is(err, ErrNotFound) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return write(hold)
	})
}

// End removes a hold whatever it admits. It returns [ErrConflict] if the hold has changed since it was read.
func (l *Ledger) End(ctx context.Context, hold *v1alpha1.VolumeHold) error {
	return l.holds.Delete(ctx, hold)
}

// AwaitChange returns once hold may have changed or ended.
func (l *Ledger) AwaitChange(ctx context.Context, hold *v1alpha1.VolumeHold) error {
	return l.holds.Await(ctx, hold)
}

// NoteAttachment stores the holder's VolumeAttachment. It returns [ErrConflict] if the hold has changed since it was read.
func (l *Ledger) NoteAttachment(ctx context.Context, hold *v1alpha1.VolumeHold, name string) error {
	noted := hold.DeepCopy()
	noted.Status.Attachment = name
	return l.holds.Change(ctx, hold, noted)
}
