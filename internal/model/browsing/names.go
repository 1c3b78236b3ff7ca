// Package browsing has the rules of browse: what the plugin and the controller tell each other, which volume may be lent,
// where the pod runs, and where it has its mounts. It does no I/O.
package browsing

import (
	"fmt"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

const namePrefix = "ordinal-browse-"

var (
	podName   = regexp.MustCompile("^" + namePrefix + "[0-9a-f]{8}$")
	claimName = regexp.MustCompile("^(" + namePrefix + "[0-9a-f]{8})-([0-9]{1,2})-(probe|copy|kept)$")
)

// PodName is that of the browse with this random ID.
func PodName(id uint32) string { return fmt.Sprintf("%s%08x", namePrefix, id) }

// IsPod tells whether pod, which may be nil, is a browse.
func IsPod(pod *corev1.Pod) bool {
	return pod != nil && podName.MatchString(pod.Name) && pod.Labels[v1alpha1.BrowseLabel] == pod.Name
}

// Role is what a browse has a claim for.
type Role string

// The roles.
const (
	// Probe gets an empty volume, which shows whether the class makes separate storage.
	Probe Role = "probe"
	// Copy gets a temporary volume with a snapshot's data.
	Copy Role = "copy"
	// Loan borrows a kept volume.
	Loan Role = "kept"
)

// Claim is one of a browse's claims. Its name says all of this, because a Released PV has only the name.
type Claim struct {
	Pod string
	// Volume is the place in [Request.Volumes].
	Volume int
	Role   Role
}

// Name does not end in a number, as a member's claim does.
func (c Claim) Name() string { return fmt.Sprintf("%s-%d-%s", c.Pod, c.Volume, c.Role) }

// Temporary tells whether the claim's volume is deleted after the browse.
func (c Claim) Temporary() bool { return c.Role == Probe || c.Role == Copy }

// ParseClaim returns the zero value for a name that does not come from [Claim.Name].
func ParseClaim(name string) Claim {
	match := claimName.FindStringSubmatch(name)
	if match == nil {
		return Claim{}
	}
	volume, _ := strconv.Atoi(match[2]) // it has one or two digits
	return Claim{Pod: match[1], Volume: volume, Role: Role(match[3])}
}

// ClaimOf is the claim that pv points at. It is the zero value unless that claim is a browse's.
func ClaimOf(pv *corev1.PersistentVolume) Claim {
	if pv.Spec.ClaimRef == nil {
		return Claim{}
	}
	return ParseClaim(pv.Spec.ClaimRef.Name)
}

// IsLent tells whether pv points at the claim through which a browse borrows a kept volume.
func IsLent(pv *corev1.PersistentVolume) bool { return ClaimOf(pv).Role == Loan }
