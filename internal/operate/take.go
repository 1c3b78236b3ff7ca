package operate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/swap"
)

// A partError is about a VolumeSnapshot that will never be ready.
type partError struct{ name, why string }

func (e *partError) Error() string { return fmt.Sprintf("VolumeSnapshot %q %s", e.name, e.why) }

// take creates the parts and waits for them. Ctrl-C ends only the wait, so that it never leaves some parts unmade.
func (s *Session) take(ctx context.Context, snapshot named) error {
	waiting, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	giveUp := func(made snapshots.Shelf, cause error) error {
		if err := s.deleteParts(context.WithoutCancel(ctx), made); err != nil {
			return errors.Join(cause, err)
		}
		return fmt.Errorf("%w; snapshot %s was not taken, and its parts are deleted", cause, snapshot.name)
	}
	for i, v := range snapshot.parts {
		if err := s.api.Create(ctx, v); err != nil {
			return giveUp(snapshot.parts[:i], fmt.Errorf("create VolumeSnapshot %q: %w", v.Name, err))
		}
	}
	parts := selector(snapshot.parts[0].Labels[v1alpha1.SetLabel], snapshot.name)
	err := s.awaitParts(waiting, snapshot)
	if _, failed := errors.AsType[*partError](err); failed {
		return giveUp(snapshot.parts, err)
	} else if err != nil {
		return fmt.Errorf("stopped waiting (%w), and snapshot %s goes on; follow it with: %s", err, snapshot.name, s.kubectl("get", "volumesnapshots", "-l", parts))
	}
	return nil
}

func (s *Session) awaitParts(ctx context.Context, snapshot named) error {
	progress := newProgress(s.prose)
	defer progress.end()
	labels := client.MatchingLabels{v1alpha1.SetLabel: snapshot.parts[0].Labels[v1alpha1.SetLabel], v1alpha1.SnapshotLabel: snapshot.name}
	// A large disk can take an hour, so the looks grow further apart.
	for pause := pollEvery / 2; ; pause = min(pause+pause/8, 5*time.Second) {
		var list snapshotv1.VolumeSnapshotList
		switch err := s.api.List(ctx, &list, client.InNamespace(s.Namespace), labels); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case denied(err):
			return err
		case err != nil:
			progress.show("Snapshot", "waiting for the API server: "+err.Error())
		default:
			waitingFor, err := pending(snapshot.parts, list.Items)
			if waitingFor == "" {
				return err
			}
			progress.show("Snapshot", waitingFor)
		}
		progress.pause(ctx, pause)
	}
}

// pending says what the parts, as they are now, wait for. It is empty once all are ready or one has failed.
func pending(parts snapshots.Shelf, now []snapshotv1.VolumeSnapshot) (string, error) {
	ready, waitingFor := 0, ""
	for _, part := range slices.Backward(parts) {
		i := slices.IndexFunc(now, func(v snapshotv1.VolumeSnapshot) bool { return v.UID == part.UID && v.DeletionTimestamp == nil })
		if i < 0 {
			return "", &partError{part.Name, "was deleted"}
		}
		switch v := &now[i]; {
		case snapshots.Ready(v):
			ready++
		case v.Status == nil:
			waitingFor = "the snapshot controller to take up " + v.Name
		case v.Status.Error == nil:
			waitingFor = v.Name
		case swap.FinalError(ptr.Deref(v.Status.Error.Message, "")):
			return "", &partError{v.Name, "failed: " + *v.Status.Error.Message}
		default:
			waitingFor = v.Name + ", which is being tried again: " + ptr.Deref(v.Status.Error.Message, "")
		}
	}
	if ready == len(parts) {
		return "", nil
	}
	return fmt.Sprintf("%d of %d ready; waiting for %s", ready, len(parts), waitingFor), nil
}
