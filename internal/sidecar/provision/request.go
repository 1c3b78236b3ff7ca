package provision

import (
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
)

// Malformed tells whether the request lacks a required field. The driver owns that error.
func Malformed(request *csi.CreateVolumeRequest) bool {
	return request.GetName() == "" || len(request.GetVolumeCapabilities()) == 0
}

// Asked is the request as plain facts.
func Asked(request *csi.CreateVolumeRequest) creation.Request {
	source, size, topology := request.GetVolumeContentSource(), request.GetCapacityRange(), request.GetAccessibilityRequirements()
	mode := corev1.PersistentVolumeFilesystem
	if slices.ContainsFunc(request.GetVolumeCapabilities(), func(v *csi.VolumeCapability) bool { return v.GetBlock() != nil }) {
		mode = corev1.PersistentVolumeBlock
	}
	return creation.Request{
		Name: request.GetName(), Parameters: request.GetParameters(), HasSource: source != nil, Clone: source.GetVolume() != nil,
		RequiredBytes: size.GetRequiredBytes(), LimitBytes: size.GetLimitBytes(), VolumeMode: mode,
		Offered: Segments(slices.Concat(topology.GetPreferred(), topology.GetRequisite())),
	}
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

// Refusal makes a [*RefusedError] of cause. It is nil for a nil cause.
func Refusal(cause error) error {
	if cause == nil {
		return nil
	}
	return &RefusedError{message: cause.Error()}
}

func (r *RefusedError) Error() string { return r.message }

// GRPCStatus is final, since nothing was forwarded. It is not InvalidArgument, which would park the claim for five minutes.
func (r *RefusedError) GRPCStatus() *status.Status {
	return status.New(codes.FailedPrecondition, "csi-ordinal: "+r.message)
}
