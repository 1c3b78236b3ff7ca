// Package rollout has the decisions of a VolumeRollout: what each member needs, whose turn it is, and when a growth
// in place has failed. It does no I/O.
package rollout

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Claim is one claim as it is, and as it is wanted. What is not wanted is zero.
type Claim struct {
	Name string
	// Class and Capacity are those of the PV that is called Volume.
	Class, Volume     string
	Request, Capacity resource.Quantity
	// Expands is true if its volume may be grown in place.
	Expands bool

	WantClass, WantVolume string
	WantSize              resource.Quantity
}

// Way is the cheapest way to what is wanted. It is empty if the claim is there already.
func (c Claim) Way() v1alpha1.Way {
	if (c.WantClass != "" && c.WantClass != c.Class) || (c.WantVolume != "" && c.WantVolume != c.Volume) {
		return v1alpha1.BySwap
	}
	asksMore, hasRoom := c.WantSize.Cmp(c.Request), c.Capacity.Cmp(c.WantSize) >= 0
	switch {
	case c.WantSize.IsZero():
		return ""
	case asksMore < 0:
		return v1alpha1.BySwap
	case hasRoom && (asksMore == 0 || !c.Expands): // a driver may round up, and a local PV is as large as its disk
		return ""
	case c.Expands:
		return v1alpha1.ByGrowth
	}
	return v1alpha1.BySwap
}

// WayOf is the way for a member. A swap replaces all of a member's claims, so one claim that needs it decides for the rest.
func WayOf(claims []Claim, misplaced bool) v1alpha1.Way {
	if misplaced {
		return v1alpha1.BySwap
	}
	var way v1alpha1.Way
	for _, claim := range claims {
		if needs := claim.Way(); needs == v1alpha1.BySwap {
			return needs
		} else if needs != "" {
			way = needs
		}
	}
	return way
}
