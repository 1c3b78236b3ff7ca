package creation

import (
	"fmt"
	"slices"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
)

const selectedNodeAnnotation = "volume.kubernetes.io/selected-node"

// decidePlacement honours annotations in both modes, and changes a request unasked only in enforce mode.
func (d *decider) decidePlacement(source *v1alpha1.Source) (*v1alpha1.Placement, error) {
	unchanged := &v1alpha1.Placement{}
	if d.Claim == nil {
		return unchanged, nil
	}
	demands, err := d.demands(source)
	// Many drivers clone only beside the source, so a clone is steered only where an annotation asks.
	if err != nil || (len(demands) == 0 && (d.slot == nil || d.Request.Clone)) {
		return unchanged, err
	}
	choices, err := d.choices()
	if err != nil {
		return nil, err
	}
	result, err := placement.Place(choices, d.wish(demands))
	if err != nil || len(result.Topology) == 0 {
		return unchanged, err
	}
	where := placement.DescribeZones(result.Topology[:min(len(result.Topology), 5)], d.ZoneKey)
	if len(demands) == 0 {
		d.need(CSIDriver, Namespace)
		mode, err := policy.Scopes{Driver: d.CSIDriver, Namespace: d.Namespace, Claim: d.Claim.Annotations}.Mode(d.DefaultMode)
		if err != nil || mode == policy.Observe {
			if result.Moved {
				d.notify(reasons.WouldPlace, "enforce mode would send the volume to %s, because of %s", where, result.Reason)
			}
			return unchanged, err
		}
	}
	if result.Moved || len(demands) > 0 {
		caveat := ""
		if result.NoNode {
			caveat = "; that zone has no node now, so the pod stays Pending until you or an autoscaler add one"
		}
		d.notify(reasons.Placed, "the volume goes to %s, because of %s%s", where, result.Reason, caveat)
	}
	if result.Apart {
		d.notify(reasons.ClaimsApart, "no node in %s reaches all the other volumes of member %s, so its pod cannot run until they are together",
			where, d.slot.Name())
	}
	return &result.Placement, nil
}

func (d *decider) wish(demands []placement.Demand) placement.Wish {
	wish := placement.Wish{Demands: demands, Selected: d.Claim.Annotations[selectedNodeAnnotation]}
	if d.slot != nil {
		wish.Member = &d.slot.Member
	}
	for _, s := range d.siblings() {
		if place := s.place(); place != nil {
			wish.Siblings = append(wish.Siblings, place)
		} else {
			wish.Coming = append(wish.Coming, placement.Allows(s.Class))
		}
	}
	return wish
}

func (d *decider) choices() (placement.Choices, error) {
	choices := placement.Choices{Offered: d.Request.Offered, ZoneKey: d.ZoneKey}
	if len(choices.Offered) == 0 {
		// Under --immediate-topology=false, the request of a driver with topology has none either.
		d.need(HasTopology)
		if !d.HasTopology {
			return choices, nil
		}
	}
	d.need(Class, Nodes)
	zones, err := policy.ZonesPerVolume(ptr.Deref(d.Class, storagev1.StorageClass{}).Annotations, d.Request.Parameters)
	if err != nil {
		return choices, fmt.Errorf("StorageClass %q: %w", d.Class.Name, err)
	}
	others := placement.Entries(d.Driver, d.Nodes, d.CSINodes, placement.Allows(d.Class))
	if d.slot != nil && len(others) > 0 {
		first := int(d.slot.Ordinal) % len(others) // spreads a set, as the provisioner's own order does
		others = slices.Concat(others[first:], others[:first])
	}
	choices.ZonesPerVolume, choices.Nodes, choices.Others, choices.Listed = zones, d.Nodes, others, placement.Listed(d.Class)
	return choices, nil
}

// demands lists the places that annotations ask for. A target on the claim replaces the set's zones.
func (d *decider) demands(source *v1alpha1.Source) ([]placement.Demand, error) {
	asked, err := d.setPolicy()
	if err != nil {
		return nil, err
	}
	annotations := policy.Annotations(d.Claim.Annotations)
	if d.slot != nil {
		annotations = policy.WithoutInherited(annotations, d.slot.Set.Annotations)
	}
	target, err := policy.ParseClaim(annotations)
	if err != nil {
		return nil, fmt.Errorf("claim %q: %w", d.Claim.Name, err)
	}
	var demands []placement.Demand
	if target.Node != "" {
		demands = append(demands, placement.Demand{Of: "the claim's annotation " + v1alpha1.TargetNodeAnnotation, Node: target.Node})
	}
	if target.Zone != "" {
		demands = append(demands, placement.Demand{Of: "the claim's annotation " + v1alpha1.TargetZoneAnnotation, Zone: target.Zone})
	}
	if len(demands) == 0 && len(asked.Zones) > 0 {
		demands = append(demands, placement.Demand{Of: "the set's annotation " + v1alpha1.ZonesAnnotation, Zone: asked.Zone(d.slot.Ordinal)})
	}
	d.source = snapshots.SourceOf(d.Claim)
	if source != nil {
		d.source = types.NamespacedName{Namespace: d.Claim.Namespace, Name: source.VolumeSnapshot}
	}
	if d.source.Name == "" {
		return demands, nil
	}
	return d.addSourceZone(demands)
}

// addSourceZone adds the demand of a snapshot that can be restored only in the zone where it was taken.
func (d *decider) addSourceZone(demands []placement.Demand) ([]placement.Demand, error) {
	d.need(SourceContent)
	if zonal, err := snapshots.Zonal(d.SourceClass); !zonal {
		return demands, err
	}
	d.need(SourceRecords)
	of := fmt.Sprintf("%s on the class of VolumeSnapshot %q", v1alpha1.SnapshotReachAnnotation, d.source.Name)
	if zones := snapshots.SourceTopology(d.SourceRecords); zones != nil {
		return append(demands, placement.Demand{Of: of, ZonesOf: zones}), nil
	}
	if len(demands) == 0 {
		return nil, fmt.Errorf("%s asks for the zone of its source volume, which has no record; annotate the claim with %s",
			of, v1alpha1.TargetZoneAnnotation)
	}
	return demands, nil
}
