package swap

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
)

// hasLasted tells whether the driver's answer about a claim is final. GCE reports a rate limit as PermissionDenied.
func (r *run) hasLasted(planned *v1alpha1.SwapClaim, message string) bool {
	if !plan.FinalError(message) {
		planned.FailingSince = nil
		return false
	}
	if planned.FailingSince == nil {
		planned.FailingSince = new(metav1.NowMicro())
	}
	return plan.Unimplemented(message) || time.Since(planned.FailingSince.Time) >= r.DriverErrorWait
}
