// Package recorder keeps a record of every volume that is created or deleted through the proxy.
package recorder

import (
	"context"
	"fmt"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/rule"
	"github.com/csi-ordinal/csi-ordinal/proxy"
)

type recorder struct{ env rule.Env }

// Hooks must come before the rewrite's, which stores its decision in the record.
func Hooks(env rule.Env) []proxy.Hook {
	r := recorder{env: env}
	return []proxy.Hook{
		proxy.On(csi.Controller_CreateVolume_FullMethodName, r.create),
		proxy.On(csi.Controller_DeleteVolume_FullMethodName, r.delete),
	}
}

func (r recorder) delete(ctx context.Context, request *csi.DeleteVolumeRequest,
	forward func(context.Context, *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error),
) (*csi.DeleteVolumeResponse, error) {
	if request.GetVolumeId() == "" {
		return forward(ctx, request)
	}
	volume := volumes.Volume{Driver: r.env.DriverName, ID: request.GetVolumeId()}
	step := fmt.Sprintf("record the deletion of volume %q", volume.ID)
	names, err := r.recordNames(ctx, volume)
	if err != nil {
		return nil, r.env.Report.Unreachable(ctx, nil, step, err)
	}
	reply, err := forward(ctx, request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := r.env.Afterwards(ctx)
	defer cancel()
	for _, name := range names {
		_, err := r.env.Ledger.EditRecord(ctx, name, func(record *v1alpha1.VolumeRecord) error {
			if record.Spec.Driver == "" {
				record.Spec.Driver, record.Status.VolumeID = volume.Driver, volume.ID
			}
			record.MarkDeleted(time.Now(), "the driver deleted the volume")
			return nil
		})
		if err != nil {
			return nil, r.env.Report.Unreachable(ctx, nil, step, err) // the caller retries, and deleting twice is harmless
		}
	}
	return reply, nil
}

// recordNames makes one up for a volume that has no record.
func (r recorder) recordNames(ctx context.Context, volume volumes.Volume) ([]string, error) {
	ctx, cancel := r.env.Step(ctx)
	defer cancel()
	records, err := r.env.Ledger.RecordsOfVolume(ctx, volume)
	if len(records) == 0 {
		return []string{"volume-" + volume.Hash()}, err
	}
	var names []string
	for _, record := range records {
		names = append(names, record.Name)
	}
	return names, err
}
