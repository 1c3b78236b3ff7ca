package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// story follows member 0 through the proxy's three jobs. It prints each step only once that has
// happened, and fails if one goes another way.
type story struct {
	*cluster
	out io.Writer

	first *v1alpha1.VolumeRecord // of member 0's first volume
	note  string                 // what member 0 wrote
}

func (s *story) record(ctx context.Context) error {
	s.heading("1. Record: StatefulSet %s gets its volumes, and the ledger knows whose each one is", setName)
	var records []*v1alpha1.VolumeRecord
	for ordinal := range members {
		record, err := s.provision(ctx, ordinal, []string{homeZone, otherZone}[ordinal%2])
		if err != nil {
			return err
		}
		records = append(records, record)
	}
	s.first = records[0]
	s.table(records...)
	return nil
}

func (s *story) guard(ctx context.Context) error {
	member, volume, holder, second := s.first.Spec.Member.Name, s.first.Status.VolumeID, s.nodes[0], s.nodes[1]
	s.heading("\n2. Guard: one node at a time, on a driver that would admit them all")
	s.note = fmt.Sprintf("%s was here at %s", member, time.Now().Format(time.TimeOnly))
	if err := holder.publishAndWrite(ctx, volume, s.note); err != nil {
		return err
	}
	s.step("%s mounts %s's volume and writes %q", holder.name, member, s.note)

	refusal := status.Convert(second.publish(ctx, volume))
	if refusal.Code() != codes.FailedPrecondition {
		return fmt.Errorf("publish %s on %s gave %s %q, not a refusal", volume, second.name, refusal.Code(), refusal.Message())
	}
	s.step("%s is refused: %s: %s", second.name, refusal.Code(), refusal.Message())

	if err := holder.unpublish(ctx, volume); err != nil {
		return err
	}
	text, err := second.publishAndRead(ctx, volume, s.note)
	if err != nil {
		return err
	}
	s.step("%s lets go; %s is admitted and reads %q", holder.name, second.name, text)
	return second.unpublish(ctx, volume)
}

func (s *story) rewrite(ctx context.Context) error {
	const snapshot = "nightly"
	member, old, far := s.first.Spec.Member.Name, s.first.Status.VolumeID, s.nodes[2]
	s.heading("\n3. Rewrite: %s comes back from its snapshot, in another zone", member)
	taken, err := s.controller.CreateSnapshot(ctx, &csi.CreateSnapshotRequest{Name: snapshot, SourceVolumeId: old})
	if err != nil {
		return fmt.Errorf("snapshot %s: %w", old, err)
	}
	s.objects.addSnapshot(snapshot, 0, taken.GetSnapshot())
	if _, err := s.controller.DeleteVolume(ctx, &csi.DeleteVolumeRequest{VolumeId: old}); err != nil {
		return fmt.Errorf("delete %s: %w", old, err)
	}
	s.objects.set.Annotations = map[string]string{v1alpha1.InitialSnapshotAnnotation: snapshot, v1alpha1.ZonesAnnotation: far.zone}
	s.step("Snapshot %q is taken, and %s's claim and volume are deleted", snapshot, member)
	s.step("The set is given %s=%s and %s=%s", v1alpha1.InitialSnapshotAnnotation, snapshot, v1alpha1.ZonesAnnotation, far.zone)

	restored, err := s.provision(ctx, 0, homeZone)
	if err != nil {
		return err
	}
	if restored.Status.Zone != far.zone {
		return fmt.Errorf("the new volume is in %q, not in %s", restored.Status.Zone, far.zone)
	}
	deleted, err := s.ledger.Record(ctx, s.first.Name)
	if err != nil {
		return fmt.Errorf("read the record of %s: %w", old, err)
	}
	s.step("The provisioner asks for an empty volume, preferring %s; the proxy rewrites that", homeZone)
	s.table(deleted, restored)
	text, err := far.publishAndRead(ctx, restored.Status.VolumeID, s.note)
	if err != nil {
		return err
	}
	s.step("%s in %s mounts the new volume and reads %q", far.name, far.zone, text)
	return nil
}
