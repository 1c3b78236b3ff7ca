package rewrite

import (
	"context"
	"errors"
	"fmt"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

// demands lists the places that annotations ask for. A target on the claim replaces the set's zones.
func (c *creation) demands(ctx context.Context, asked policy.Set, source *v1alpha1.Source) ([]placement.Demand, error) {
	annotations := policy.Annotations(c.subject.Claim.Annotations)
	if c.slot != nil {
		annotations = policy.WithoutInherited(annotations, c.slot.Set.Annotations)
	}
	target, err := policy.ParseClaim(annotations)
	if err != nil {
		return nil, provision.Refuse("claim %q: %v", c.subject.Claim.Name, err)
	}
	var demands []placement.Demand
	if target.Node != "" {
		demands = append(demands, placement.Demand{Of: "the claim's annotation " + v1alpha1.TargetNodeAnnotation, Node: target.Node})
	}
	if target.Zone != "" {
		demands = append(demands, placement.Demand{Of: "the claim's annotation " + v1alpha1.TargetZoneAnnotation, Zone: target.Zone})
	}
	if len(demands) == 0 && len(asked.Zones) > 0 {
		demands = append(demands, placement.Demand{Of: "the set's annotation " + v1alpha1.ZonesAnnotation, Zone: asked.Zone(c.slot.Ordinal)})
	}

	snapshot := c.subject.DataSource()
	if source != nil {
		snapshot = types.NamespacedName{Namespace: c.subject.Claim.Namespace, Name: source.VolumeSnapshot}
	}
	content, err := c.zonalContent(ctx, snapshot)
	if content == nil {
		return demands, err
	}
	of := fmt.Sprintf("%s on the class of VolumeSnapshot %q", v1alpha1.SnapshotReachAnnotation, snapshot.Name)
	records, err := c.env.Ledger.RecordsOfVolume(ctx, volumes.Volume{Driver: c.env.DriverName, ID: ptr.Deref(content.Spec.Source.VolumeHandle, "")})
	for _, record := range records {
		if len(record.Status.Topology) > 0 {
			return append(demands, placement.Demand{Of: of, ZonesOf: record.Status.Topology}), nil
		}
	}
	if err == nil && len(demands) == 0 {
		err = provision.Refuse("%s asks for the zone of its source volume, which has no record; annotate the claim with %s", of, v1alpha1.TargetZoneAnnotation)
	}
	return demands, err
}

// zonalContent returns the snapshot's content if it can be restored only in its source's zone, and else nil.
func (c *creation) zonalContent(ctx context.Context, name types.NamespacedName) (*snapshotv1.VolumeSnapshotContent, error) {
	snapshot, err := kubeview.Find(ctx, c.env.Objects.Snapshots, name.Namespace, name.Name)
	if errors.Is(err, kube.ErrNotInstalled) {
		return nil, nil
	} else if snapshot == nil {
		return nil, err
	}
	content, err := kubeview.Find(ctx, c.env.Objects.SnapshotContents, "", snapshots.ContentName(snapshot))
	if content == nil {
		return nil, err
	}
	class := snapshots.ClassName(snapshot, content)
	annotations, err := kubeview.AnnotationsOf(ctx, c.env.Objects.SnapshotClasses, class)
	if err != nil {
		return nil, err
	}
	if zonal, err := policy.SnapshotsAreZonal(annotations); err != nil {
		return nil, provision.Refuse("VolumeSnapshotClass %q: %v", class, err)
	} else if !zonal {
		return nil, nil
	}
	return content, nil
}
