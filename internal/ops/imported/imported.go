// Package imported gives a snapshot that was taken outside Kubernetes the two objects that a restore needs.
// Their deletion policy is Retain, and they belong to no series, so nothing ever deletes the snapshot itself.
package imported

import (
	"context"
	"errors"
	"fmt"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/destroy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// A Handle is a driver's own ID for a snapshot.
type Handle struct{ Driver, ID string }

// An Import is the objects for one handle in one namespace.
type Import struct {
	Handle
	Content  *snapshotv1.VolumeSnapshotContent
	Snapshot *snapshotv1.VolumeSnapshot
	// failingSince is when the driver began to answer with an error. It is zero while the driver does not.
	failingSince time.Time
}

// Draft changes nothing.
func Draft(ctx context.Context, c client.Reader, namespace string, handle Handle) (*Import, error) {
	// A class adds only the Secret for the driver's lookup, and where its snapshots can be restored, so it may be missing.
	var class *string
	if name, err := source.SnapshotClassOf(ctx, c, handle.Driver, ""); err == nil {
		class = &name
	} else if !step.Refused(err) {
		return nil, fmt.Errorf("find the VolumeSnapshotClass of driver %q: %w", handle.Driver, err)
	}
	name := "imported-" + rand.String(8)
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: snapshotv1.SchemeGroupVersion.String(), Kind: kind}
	}
	return &Import{
		Handle: handle,
		Content: &snapshotv1.VolumeSnapshotContent{
			TypeMeta: kind("VolumeSnapshotContent"), ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: snapshotv1.VolumeSnapshotContentSpec{
				Driver: handle.Driver, DeletionPolicy: snapshotv1.VolumeSnapshotContentRetain, VolumeSnapshotClassName: class,
				Source:            snapshotv1.VolumeSnapshotContentSource{SnapshotHandle: &handle.ID},
				VolumeSnapshotRef: corev1.ObjectReference{Namespace: namespace, Name: name},
			},
		},
		Snapshot: &snapshotv1.VolumeSnapshot{
			TypeMeta: kind("VolumeSnapshot"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec: snapshotv1.VolumeSnapshotSpec{Source: snapshotv1.VolumeSnapshotSource{VolumeSnapshotContentName: &name}},
		},
	}, nil
}

// DeletedWith returns the VolumeSnapshots whose deletion would delete the snapshot all the same, as namespace/name.
func (h Handle) DeletedWith(contents []snapshotv1.VolumeSnapshotContent) (owners []string) {
	for _, content := range contents {
		same := content.Spec.Driver == h.Driver && content.Status != nil && ptr.Deref(content.Status.SnapshotHandle, "") == h.ID
		if ref := content.Spec.VolumeSnapshotRef; same && content.Spec.DeletionPolicy == snapshotv1.VolumeSnapshotContentDelete {
			owners = append(owners, ref.Namespace+"/"+ref.Name)
		}
	}
	return owners
}

// Check asks the API server whether the caller may create the objects, and whether admission leaves the policy alone.
func (i *Import) Check(ctx context.Context, c client.Writer) error {
	trial := Import{Handle: i.Handle, Content: i.Content.DeepCopy(), Snapshot: i.Snapshot.DeepCopy()}
	return trial.create(ctx, c, client.DryRunAll)
}

func (i *Import) create(ctx context.Context, c client.Writer, options ...client.CreateOption) error {
	switch err := c.Create(ctx, i.Content, options...); {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w. A handle can name any tenant's data, so ask a cluster admin to run this command", err)
	case err != nil:
		return fmt.Errorf("create a VolumeSnapshotContent: %w", source.SnapshotsMissing(err))
	case i.Content.Spec.DeletionPolicy != snapshotv1.VolumeSnapshotContentRetain:
		return errors.New("admission changes the deletion policy of a new VolumeSnapshotContent, so the snapshot could be deleted " +
			"with it; let those whose names begin with imported- have Retain")
	}
	if err := c.Create(ctx, i.Snapshot, options...); err != nil {
		return fmt.Errorf("create a VolumeSnapshot: %w", err)
	}
	return nil
}

// Imports are those of one restore.
type Imports []*Import

// Make creates the objects, and returns once all are ready. If that fails or ctx ends, it removes them again.
// show is told what is being waited for.
func (all Imports) Make(ctx context.Context, c client.Client, show func(waitingFor string)) error {
	err := all.createAndAwait(ctx, c, show)
	if err != nil {
		return errors.Join(err, all.Withdraw(context.WithoutCancel(ctx), c))
	}
	return nil
}

func (all Imports) createAndAwait(ctx context.Context, c client.Client, show func(waitingFor string)) error {
	for _, i := range all {
		if err := i.create(context.WithoutCancel(ctx), c); err != nil {
			return err
		}
	}
	for _, i := range all {
		err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			waitingFor, err := i.look(ctx, c)
			if waitingFor != "" {
				show(waitingFor)
			}
			return err == nil && waitingFor == "", err
		})
		if ctx.Err() != nil {
			return fmt.Errorf("stopped waiting (%w) before snapshot %q was ready", context.Cause(ctx), i.ID)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Withdraw deletes the objects of imports that no swap uses. The snapshots stay on the storage.
func (all Imports) Withdraw(ctx context.Context, c client.Client) error {
	var errs []error
	for _, i := range all {
		if i.Content.UID == "" {
			continue
		}
		content, err := lookup.Find[snapshotv1.VolumeSnapshotContent](ctx, c, "", i.Content.Name)
		var refusal *gate.Refusal
		if content != nil {
			refusal, err = destroy.Import(ctx, c, gate.UnusedImport{Content: content, Snapshot: i.Snapshot})
		}
		if refusal != nil {
			err = errors.New(refusal.Message)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("the VolumeSnapshot and VolumeSnapshotContent %s are left: %w", i.Content.Name, err))
		}
	}
	return errors.Join(errs...)
}
