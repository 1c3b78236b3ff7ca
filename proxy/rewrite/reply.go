package rewrite

import (
	"context"
	"fmt"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
)

// noteFailure may itself fail: the next attempt then repeats the topology, and counts as a repeat.
func (c *call) noteFailure(ctx context.Context, cause error) {
	full := status.Code(cause) == codes.ResourceExhausted
	if !full && (!c.counted || !rule.DidNothing(cause)) {
		return
	}
	_ = c.amend(ctx, func(record *v1alpha1.VolumeRecord) {
		decision := record.Spec.Decision
		if c.counted {
			decision.Attempts = max(0, decision.Attempts-1)
		}
		// The scheduler now picks another node, and the next request comes with other choices.
		if full && record.Status.State != v1alpha1.Created {
			decision.Placement = nil
		}
	})
}

// checkReply looks at what the driver made of the decision.
func (c *call) checkReply(ctx context.Context, volume *csi.Volume) error {
	if err := c.checkRestored(ctx, volume); err != nil {
		return err
	}
	asked, got := c.decision.Placement.Topology, provision.Segments(volume.GetAccessibleTopology())
	if len(asked) > 0 && len(got) > 0 && !placement.Meet(asked, got) {
		// Returned all the same: failing the call would leak the disk.
		message := fmt.Sprintf("the driver made the volume in %s, though %s asked for %s",
			placement.DescribeZones(got, c.env.ZoneKey), c.decision.Placement.Reason, placement.DescribeZones(asked, c.env.ZoneKey))
		c.env.Report.Warn(ctx, kube.AboutClaim(c.subject.Claim), reasons.WrongTopology, message)
		_ = c.amend(ctx, func(record *v1alpha1.VolumeRecord) { record.Note(time.Now(), string(reasons.WrongTopology), message) })
	}
	return nil
}

// checkRestored refuses a volume that may not have been made from the added source. It does
// not compare IDs: some drivers name the snapshot in another form.
func (c *call) checkRestored(ctx context.Context, volume *csi.Volume) error {
	if c.decision.Source == nil {
		return nil
	}
	if volume.GetContentSource().GetSnapshot().GetSnapshotId() == "" {
		if err := c.checkReplyWithoutSource(ctx, volume); err != nil {
			return err
		}
	}
	if bytes := volume.GetCapacityBytes(); c.request.TooSmall(bytes) {
		// It is returned, so that the provisioner deletes it. That then asks again, and is refused.
		return c.amend(ctx, func(record *v1alpha1.VolumeRecord) { record.Spec.Decision.ShortBytes = bytes })
	}
	return nil
}

// checkReplyWithoutSource accepts the reply of a driver that, on a retry, omits both the source and the topology.
// A reply that has the topology and no source says that the volume is empty.
func (c *call) checkReplyWithoutSource(ctx context.Context, volume *csi.Volume) (err error) {
	ctx, cancel := c.env.Afterwards(ctx)
	defer cancel()
	omitsTopology, accepted := false, false
	if len(volume.GetAccessibleTopology()) == 0 {
		omitsTopology, err = c.HasTopology(ctx)
		if err != nil {
			return err
		}
	}
	err = c.amend(ctx, func(record *v1alpha1.VolumeRecord) {
		if record.Status.State == v1alpha1.Created {
			accepted = record.Status.VolumeID == volume.GetVolumeId()
			return
		}
		accepted = omitsTopology && record.Spec.Decision.Attempts > 1
		if !accepted {
			record.Spec.Decision.SourceIgnored, record.Status.VolumeID = true, volume.GetVolumeId()
		}
	})
	if err != nil || accepted {
		return err
	}
	return provision.Refusal(creation.Unconfirmed(c.decision.Source, volume.GetVolumeId()))
}

// amend changes the stored decision after the driver has answered.
func (c *call) amend(ctx context.Context, change func(*v1alpha1.VolumeRecord)) error {
	ctx, cancel := c.env.Afterwards(ctx)
	defer cancel()
	_, err := c.env.Ledger.EditRecord(ctx, c.recordName, func(record *v1alpha1.VolumeRecord) error {
		if record.Spec.Decision != nil {
			change(record)
		}
		return nil
	})
	return err
}
