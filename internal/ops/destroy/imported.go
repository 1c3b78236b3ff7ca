package destroy

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
)

// Import deletes the two objects of an imported snapshot. The snapshot stays on the storage.
func Import(ctx context.Context, c client.Writer, request gate.UnusedImport) (*gate.Refusal, error) {
	if refusal := gate.Decide(request); refusal != nil {
		return refusal, nil
	}
	if request.Snapshot.UID != "" {
		if err := remove(ctx, c, request.Snapshot); err != nil {
			return nil, err
		}
	}
	return nil, remove(ctx, c, request.Content)
}
