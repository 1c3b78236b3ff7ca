package step

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
)

// OverQuota tells whether a ResourceQuota turned an object down.
func OverQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

// rejected is true if admission turned an object down, and false if the caller may not create any.
func rejected(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || (apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "cannot create resource"))
}

// CreationError turns what admission said of a scratch claim or a snapshot into a refusal.
func CreationError(what string, err error) error {
	switch {
	case OverQuota(err):
		return Refuse(reasons.Quota, "there is no room for %s beside the present volumes; raise the quota: %v", what, err)
	case rejected(err):
		return Refuse(reasons.Claim, "%s is not admitted: %v", what, err)
	}
	return err
}
