package imported

import (
	"context"
	"fmt"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

const (
	// errorWait is how long an error has to last. Some drivers report a rate limit as a refusal.
	errorWait = time.Minute
	// notListed is the snapshotter's message when the driver's ListSnapshots has no such snapshot.
	notListed = "can not find snapshot for snapshotID"
)

// look says what the import waits for, and is empty once it is ready. It waits through an outage of the API server.
func (i *Import) look(ctx context.Context, c client.Reader) (waitingFor string, err error) {
	now := &snapshotv1.VolumeSnapshot{}
	switch err := c.Get(ctx, client.ObjectKeyFromObject(i.Snapshot), now); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return "", fmt.Errorf("read VolumeSnapshot %q: %w", i.Snapshot.Name, err)
	case err != nil:
		return fmt.Sprintf("waiting for the API server: %v", err), nil
	}
	return i.waitingFor(now, time.Now())
}

func (i *Import) waitingFor(v *snapshotv1.VolumeSnapshot, now time.Time) (string, error) {
	var message string
	if v.Status != nil && v.Status.Error != nil {
		message = ptr.Deref(v.Status.Error.Message, "")
	}
	if message == "" || i.failingSince.IsZero() {
		i.failingSince = now
	}
	switch {
	case snapshots.Ready(v):
		return "", nil
	case v.Status == nil:
		return "waiting for the snapshot controller to take up " + v.Name, nil
	case message == "":
		return fmt.Sprintf("waiting for driver %q to say that snapshot %q is ready", i.Driver, i.ID), nil
	case strings.Contains(message, notListed):
		return "", fmt.Errorf("driver %q has no snapshot %q; write the ID as that driver does, "+
			"like the status.snapshotHandle of its VolumeSnapshotContents, or name a class of another driver with --class", i.Driver, i.ID)
	case now.Sub(i.failingSince) >= errorWait:
		return "", fmt.Errorf("driver %q could not look up snapshot %q: %s", i.Driver, i.ID, message)
	}
	return fmt.Sprintf("waiting for snapshot %q, which is being tried again: %s", i.ID, message), nil
}
