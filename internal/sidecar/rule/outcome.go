package rule

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// MayBeRunning is true for the codes that kubelet, too, takes to mean that the driver may still be at work.
func MayBeRunning(err error) bool {
	switch status.Code(err) {
	case codes.Canceled, codes.DeadlineExceeded, codes.Unavailable, codes.ResourceExhausted, codes.Aborted:
		return true
	default:
		return false
	}
}

// DidNothing is true for the codes with which a driver turns a request down. After Internal or
// Unknown it may have got halfway, and AlreadyExists says that the volume is there.
func DidNothing(err error) bool {
	switch status.Code(err) {
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.OutOfRange,
		codes.Unimplemented, codes.PermissionDenied, codes.Unauthenticated:
		return true
	default:
		return false
	}
}
