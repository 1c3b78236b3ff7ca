package cluster

import (
	"path"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// holdIndex has holds by driver and by the last part of their volume's ID.
// The two holds on a migrated in-tree PV can differ in the other parts.
type holdIndex map[volumes.Volume][]*v1alpha1.VolumeHold

func holdIndexKey(v volumes.Volume) volumes.Volume {
	return volumes.Volume{Driver: v.Driver, ID: path.Base(v.ID)}
}

func indexHolds(holds []*v1alpha1.VolumeHold) holdIndex {
	index := holdIndex{}
	for _, hold := range holds {
		key := holdIndexKey(ledger.KeyOf(hold).Volume)
		index[key] = append(index[key], hold)
	}
	return index
}

// on returns the holds on v.
func (index holdIndex) on(v *Volume) []*v1alpha1.VolumeHold {
	name := volumes.Volume{Driver: v.Driver, ID: v.ID}
	if v.PV != nil {
		name = volumes.HeldUnder(v.PV)
	}
	return sift.Only(index[holdIndexKey(name)], func(hold *v1alpha1.VolumeHold) bool {
		held := ledger.KeyOf(hold).Volume
		return held == name || (v.PV != nil && volumes.HeldAs(v.PV, held))
	})
}
