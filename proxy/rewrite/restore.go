package rewrite

import (
	"context"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

// beginRestore comes before each call that may make a volume from an injected source. It counts
// the call before it is forwarded, since a proxy that is killed cannot do so afterwards.
func (c *creation) beginRestore(ctx context.Context, record *v1alpha1.VolumeRecord) error {
	decision := record.Spec.Decision
	if decision.Source == nil || record.Status.State == v1alpha1.Created {
		return nil
	}
	// Asked each time, since the driver may have been restarted as one that ignores a source.
	if able, err := ask(ctx, c.env.Driver.HasSnapshots); err != nil {
		return err
	} else if !able {
		return provision.Refuse("driver %q cannot restore snapshots, and would make an empty volume; use a StorageClass of one that can", c.env.DriverName)
	}
	if asked := c.request.GetCapacityRange().GetRequiredBytes(); short(decision.ShortBytes, asked) {
		return provision.Refuse("the driver restores VolumeSnapshot %q at %s, and the claim asks for %s; give the template that size, delete the claim, and expand it afterwards (%s)",
			decision.Source.VolumeSnapshot, resource.NewQuantity(decision.ShortBytes, resource.BinarySI), resource.NewQuantity(asked, resource.BinarySI), member.TemplateAdvice)
	}
	decision.Attempts++
	record.Status.State, c.counted = v1alpha1.Creating, true
	return nil
}

// short is true for a volume that the provisioner deletes. A capacity of zero is an unknown one.
func short(bytes, asked int64) bool { return bytes > 0 && bytes < asked }

// confirmRestore refuses a volume that may not have been made from the injected source. It does
// not compare IDs: some drivers name the snapshot in another form.
func (c *creation) confirmRestore(ctx context.Context, volume *csi.Volume) error {
	if c.decision.Source == nil {
		return nil
	}
	if volume.GetContentSource().GetSnapshot().GetSnapshotId() == "" {
		if err := c.excuseSilence(ctx, volume); err != nil {
			return err
		}
	}
	if bytes := volume.GetCapacityBytes(); short(bytes, c.request.GetCapacityRange().GetRequiredBytes()) {
		// It is returned, so that the provisioner deletes it. That then asks again, and is refused.
		return c.amend(ctx, func(record *v1alpha1.VolumeRecord) { record.Spec.Decision.ShortBytes = bytes })
	}
	return nil
}

// excuseSilence judges a reply that names no source. Some drivers answer a repeat with neither
// source nor topology. One that describes the volume otherwise in full is saying that it is blank.
func (c *creation) excuseSilence(ctx context.Context, volume *csi.Volume) error {
	ctx, cancel := c.env.Afterwards(ctx)
	defer cancel()
	bare := false
	if len(volume.GetAccessibleTopology()) == 0 {
		var err error
		if bare, err = ask(ctx, c.env.Driver.HasTopology); err != nil {
			return err
		}
	}
	excused := false
	err := c.amend(ctx, func(record *v1alpha1.VolumeRecord) {
		decision := record.Spec.Decision
		if record.Status.State == v1alpha1.Created {
			excused = record.Status.VolumeID == volume.GetVolumeId()
		} else if excused = bare && decision.Attempts > 1; !excused {
			decision.SourceIgnored, record.Status.VolumeID = true, volume.GetVolumeId()
		}
	})
	if err != nil || excused {
		return err
	}
	return provision.Unconfirmed(c.decision.Source, volume.GetVolumeId())
}

// driverError is a driver's failure to give its capabilities. It prints only the code, since the text may quote a secret.
type driverError struct{ cause error }

func (e *driverError) Error() string {
	return "the call for the driver's capabilities ended with " + status.Code(e.cause).String()
}

func ask(ctx context.Context, capability func(context.Context) (bool, error)) (bool, error) {
	has, err := capability(ctx)
	if err != nil {
		return false, &driverError{cause: err}
	}
	return has, nil
}
