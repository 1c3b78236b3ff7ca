package operate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

// An attempt is one named snapshot, while it is being taken.
type attempt struct {
	*Session
	set, name string
	parts     []*part
	// patience is how long a driver's refusal must last to count as final.
	patience time.Duration
}

// take creates the parts and waits for them. Ctrl-C ends only the wait, so that it never leaves some parts unmade.
func (a attempt) take(ctx context.Context) error {
	waiting, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for i, p := range a.parts {
		if err := a.api.Create(ctx, p.VolumeSnapshot); err != nil {
			return a.giveUp(ctx, a.parts[:i], fmt.Errorf("create VolumeSnapshot %q: %w", p.Name, err))
		}
	}
	err := a.await(waiting)
	if err == nil {
		return nil
	}
	if _, failed := errors.AsType[*partError](err); failed {
		return a.giveUp(ctx, a.parts, err)
	}
	// Nothing could show later that such a part has captured another claim of the same name.
	if p := sift.First(a.parts, func(p *part) bool { return !p.settled && p.volumeID() == "" }); p != nil {
		return a.giveUp(ctx, a.parts, fmt.Errorf("stopped waiting (%w) before Kubernetes had begun VolumeSnapshot %q", err, p.Name))
	}
	return fmt.Errorf("stopped waiting (%w), and snapshot %s goes on; follow it with: %s",
		err, a.name, a.kubectl("get", "volumesnapshots", "-l", selector(a.set, a.name)))
}

// giveUp deletes the parts that were made. It spares a ready one whose claim has been deleted, which may be the last copy.
func (a attempt) giveUp(ctx context.Context, made []*part, cause error) error {
	ctx = context.WithoutCancel(ctx)
	var claims corev1.PersistentVolumeClaimList
	_ = a.api.List(ctx, &claims, client.InNamespace(a.Namespace)) // if this fails, every ready part is spared
	var spared []string
	var errs []error
	for _, p := range made {
		lives := func(c corev1.PersistentVolumeClaim) bool { return c.UID == p.claim.UID && c.DeletionTimestamp == nil }
		if p.settled && snapshots.Ready(p.VolumeSnapshot) && !slices.ContainsFunc(claims.Items, lives) {
			spared = append(spared, p.Name)
			continue
		}
		errs = append(errs, a.deletePart(ctx, gate.FailedSnapshot{Snapshot: p.VolumeSnapshot, Name: a.name}))
	}
	if err := errors.Join(errs...); err != nil {
		return errors.Join(cause, err)
	}
	if len(spared) > 0 {
		return fmt.Errorf("%w; snapshot %s is not whole, and its parts are deleted but for %s, which may be the last copy of a deleted claim",
			cause, a.name, strings.Join(spared, ", "))
	}
	return fmt.Errorf("%w; snapshot %s was not taken, and its parts are deleted", cause, a.name)
}

func (a attempt) await(ctx context.Context) error {
	return a.poll(ctx, "Snapshot", func() (string, error) {
		if err := a.refresh(ctx); err != nil {
			return "", err
		}
		ready, first := 0, ""
		for _, p := range slices.Backward(a.parts) {
			switch waitingFor, err := p.waitingFor(time.Now(), a.patience); {
			case err != nil:
				return "", err
			case waitingFor == "":
				ready++
			default:
				first = waitingFor
			}
		}
		if ready == len(a.parts) {
			return "", nil
		}
		return fmt.Sprintf("%d of %d ready; waiting for %s", ready, len(a.parts), first), nil
	})
}

// refresh reads the parts again, and checks the source of each that is not settled.
func (a attempt) refresh(ctx context.Context) error {
	var list snapshotv1.VolumeSnapshotList
	labels := client.MatchingLabels{v1alpha1.SetLabel: a.set, v1alpha1.SnapshotLabel: a.name}
	if err := a.api.List(ctx, &list, client.InNamespace(a.Namespace), labels); err != nil {
		return err
	}
	for _, p := range a.parts {
		now := sift.First(lookup.Pointers(list.Items), func(v *snapshotv1.VolumeSnapshot) bool { return v.UID == p.UID })
		if now == nil || now.DeletionTimestamp != nil {
			return &partError{p.Name, "was deleted"}
		}
		p.VolumeSnapshot = now
	}
	unsettled := sift.Only(a.parts, func(p *part) bool { return !p.settled })
	if len(unsettled) == 0 {
		return nil
	}
	var claims corev1.PersistentVolumeClaimList
	if err := a.api.List(ctx, &claims, client.InNamespace(a.Namespace)); err != nil {
		return err
	}
	for _, p := range unsettled {
		claim := sift.First(lookup.Pointers(claims.Items), func(c *corev1.PersistentVolumeClaim) bool { return c.Name == p.claim.Name })
		if err := a.checkSource(ctx, p, claim); err != nil {
			return err
		}
	}
	return nil
}

// poll shows what look waits for, until that is nothing. It waits through an outage of the API server.
func (s *Session) poll(ctx context.Context, step string, look func() (waitingFor string, err error)) error {
	progress := newProgress(s.prose)
	defer progress.end()
	// A large disk can take an hour, so the looks grow further apart.
	for pause := pollEvery / 2; ; pause = min(pause+pause/8, 5*time.Second) {
		waitingFor, err := look()
		_, failed := errors.AsType[*partError](err)
		switch {
		case failed, denied(err), err == nil && waitingFor == "":
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			waitingFor = "waiting for the API server: " + err.Error()
		}
		progress.show(step, waitingFor)
		progress.pause(ctx, pause)
	}
}
