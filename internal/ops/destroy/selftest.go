package destroy

import (
	"context"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
)

// SelftestPV deletes the object of a selftest's PV. The folder stays, with all its files.
func SelftestPV(ctx context.Context, c client.Writer, request gate.SelftestPV) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	return nil, remove(ctx, c, request.PV)
}

// SelftestContent deletes a VolumeSnapshotContent with its data. Kubernetes waits with that until its VolumeSnapshot is deleted.
func SelftestContent(ctx context.Context, c client.Writer, request gate.SelftestContent) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	content := request.Content
	if err := lookup.Patch(ctx, c, content, func() { content.Spec.DeletionPolicy = snapshotv1.VolumeSnapshotContentDelete }); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return nil, remove(ctx, c, content)
}

// SelftestNamespace deletes a selftest's namespace.
func SelftestNamespace(ctx context.Context, c client.Writer, request gate.SelftestNamespace) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	return nil, remove(ctx, c, request.Namespace)
}
