package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

const selectedNodeAnnotation = "volume.kubernetes.io/selected-node"

// decidePlacement honours annotations in both modes, and changes a request unasked only in enforce mode.
func (c *creation) decidePlacement(ctx context.Context, asked policy.Set, source *v1alpha1.Source) (*v1alpha1.Placement, error) {
	unchanged := &v1alpha1.Placement{}
	if c.subject.Claim == nil {
		return unchanged, nil
	}
	wish, err := c.wish(ctx, asked, source)
	// Many drivers clone only beside the source, so a clone is steered only where an annotation asks.
	clone := c.request.GetVolumeContentSource().GetVolume() != nil
	if err != nil || (len(wish.Demands) == 0 && (c.slot == nil || clone)) {
		return unchanged, err
	}
	choices, err := c.choices(ctx)
	if err != nil {
		return nil, err
	}
	result, err := placement.Place(choices, wish)
	if err != nil {
		return nil, provision.Refuse("%v", err)
	}
	if len(result.Topology) == 0 {
		return unchanged, nil
	}
	where := placement.DescribeZones(result.Topology[:min(len(result.Topology), 5)], c.env.ZoneKey)
	if len(wish.Demands) == 0 {
		mode, err := c.mode(ctx)
		if err != nil || mode == policy.Observe {
			if result.Moved {
				c.news = append(c.news, news{reasons.WouldPlace, fmt.Sprintf("enforce mode would send the volume to %s, because of %s", where, result.Reason)})
			}
			return unchanged, err
		}
	}
	if result.Moved || len(wish.Demands) > 0 {
		message := fmt.Sprintf("the volume goes to %s, because of %s", where, result.Reason)
		if result.NoNode {
			message += "; that zone has no node now, so the pod stays Pending until you or an autoscaler add one"
		}
		c.news = append(c.news, news{reasons.Placed, message})
	}
	if result.Apart {
		c.news = append(c.news, news{reasons.ClaimsApart, fmt.Sprintf("no node in %s reaches all the other volumes of member %s, so its pod cannot run until they are together", where, c.slot.Name())})
	}
	return &result.Placement, nil
}

// recallPlacement is for a volume that one call made while another found no room and forgot the
// topology. Asked for in another zone, a driver whose names are zonal would make a second one.
func (c *creation) recallPlacement(ctx context.Context, record *v1alpha1.VolumeRecord) error {
	decision := record.Spec.Decision
	if len(record.Status.Topology) > 0 {
		decision.Placement = &v1alpha1.Placement{Topology: record.Status.Topology, Reason: "an earlier call"}
		return nil
	}
	asked, err := c.annotations()
	if err == nil {
		c.siblings, err = c.readSiblings(ctx)
	}
	if err == nil {
		decision.Placement, err = c.decidePlacement(ctx, asked, decision.Source)
	}
	return err
}

func (c *creation) mode(ctx context.Context) (policy.Mode, error) {
	driver, driverErr := kubeview.AnnotationsOf(ctx, c.env.Objects.Drivers, c.env.DriverName)
	namespace, namespaceErr := kubeview.AnnotationsOf(ctx, c.env.Objects.Namespaces, c.subject.Claim.Namespace)
	if err := cmp.Or(driverErr, namespaceErr); err != nil {
		return "", err
	}
	mode, err := policy.Scopes{Driver: driver, Namespace: namespace, Claim: c.subject.Claim.Annotations}.Mode(c.env.Mode)
	if err != nil {
		return "", provision.Refuse("%v", err)
	}
	return mode, nil
}

func (c *creation) wish(ctx context.Context, asked policy.Set, source *v1alpha1.Source) (placement.Wish, error) {
	demands, err := c.demands(ctx, asked, source)
	wish := placement.Wish{Demands: demands, Selected: c.subject.Claim.Annotations[selectedNodeAnnotation]}
	if err != nil || c.slot == nil {
		return wish, err
	}
	wish.Member = &c.slot.Member
	for _, s := range c.siblings {
		if place := s.place(); place != nil {
			wish.Siblings = append(wish.Siblings, place)
			continue
		}
		class, err := kubeview.Find(ctx, c.env.Objects.Classes, "", s.class)
		if err != nil {
			return wish, err
		}
		wish.Coming = append(wish.Coming, placement.Allows(class))
	}
	return wish, nil
}

func (c *creation) choices(ctx context.Context) (placement.Choices, error) {
	requirement := c.request.GetAccessibilityRequirements()
	choices := placement.Choices{
		Offered: provision.Segments(slices.Concat(requirement.GetPreferred(), requirement.GetRequisite())),
		ZoneKey: c.env.ZoneKey,
	}
	if len(choices.Offered) == 0 {
		// Under --immediate-topology=false, the request of a driver with topology has none either.
		if able, err := ask(ctx, c.env.Driver.HasTopology); err != nil || !able {
			return choices, err
		}
	}
	class, err := kubeview.Find(ctx, c.env.Objects.Classes, "", ptr.Deref(volumes.ClassName(c.subject.Claim), ""))
	if err != nil {
		return choices, err
	}
	annotations := ptr.Deref(class, storagev1.StorageClass{}).Annotations
	if choices.ZonesPerVolume, err = policy.ZonesPerVolume(annotations, c.request.GetParameters()); err != nil {
		return choices, provision.Refuse("StorageClass %q: %v", class.Name, err)
	}
	if choices.Nodes, err = c.env.Objects.Nodes.All(ctx); err != nil {
		return choices, err
	}
	registered, err := c.env.Objects.CSINodes.All(ctx)
	others := placement.Entries(c.env.DriverName, choices.Nodes, registered, placement.Allows(class))
	if c.slot != nil && len(others) > 0 {
		first := int(c.slot.Ordinal) % len(others) // spreads a set, as the provisioner's own order does
		others = slices.Concat(others[first:], others[:first])
	}
	choices.Others, choices.Listed = others, placement.Listed(class)
	return choices, err
}
