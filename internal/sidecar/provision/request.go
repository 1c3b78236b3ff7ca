package provision

import (
	"fmt"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Malformed tells whether the request lacks a required field. The driver owns that error.
func Malformed(request *csi.CreateVolumeRequest) bool {
	return request.GetName() == "" || len(request.GetVolumeCapabilities()) == 0
}

// Segments is topology as a record keeps it.
func Segments(topology []*csi.Topology) []v1alpha1.Segments {
	var entries []v1alpha1.Segments
	for _, entry := range topology {
		if len(entry.GetSegments()) > 0 {
			entries = append(entries, entry.GetSegments())
		}
	}
	return entries
}

// RefusedError is the proxy's own "no" to a request. Its text names the cause and the fix.
type RefusedError struct{ message string }

// Refuse makes a [*RefusedError].
func Refuse(format string, args ...any) error {
	return &RefusedError{message: fmt.Sprintf(format, args...)}
}

// Unconfirmed refuses a volume for which the driver's reply did not name source.
func Unconfirmed(source *v1alpha1.Source, volumeID string) error {
	return Refuse("the driver did not confirm that volume %q was made %s, so it may be empty; "+
		"delete that volume at the backend, and the claim, to try again", volumeID, source.Describe())
}

func (r *RefusedError) Error() string { return r.message }

// GRPCStatus is final, since nothing was forwarded. It is not InvalidArgument, which would park the claim for five minutes.
func (r *RefusedError) GRPCStatus() *status.Status {
	return status.New(codes.FailedPrecondition, "csi-ordinal: "+r.message)
}
