package reference

import (
	"cmp"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	replicationParameter = "replication-type"
	regionKey            = "topology.kubernetes.io/region"
)

// chooseZones takes the first preferred zones, then the first requisite ones: two for a regional
// disk and otherwise one. A request that names none gets home.
func (c Config) chooseZones(req *csi.CreateVolumeRequest, home string) ([]string, error) {
	count := 1
	switch replication := req.GetParameters()[replicationParameter]; replication {
	case "", "none":
	case "regional":
		count = 2
	default:
		return nil, status.Errorf(codes.InvalidArgument, "%s %q is unknown; choose none or regional", replicationParameter, replication)
	}
	asked := slices.Concat(req.GetAccessibilityRequirements().GetPreferred(), req.GetAccessibilityRequirements().GetRequisite())
	zones := c.zonesOf(asked)
	switch {
	case c.has(noTopology):
		return nil, nil
	case c.has(ignoreTopology):
		zones = []string{c.Zone}
	case len(asked) == 0:
		zones = []string{home}
	case len(zones) == 0:
		return nil, status.Errorf(codes.InvalidArgument, "no topology in the request has the key %s", c.zoneKey())
	}
	if len(zones) < count {
		return nil, status.Errorf(codes.InvalidArgument, "a regional disk needs two zones, and the request allows only %q", zones)
	}
	return zones[:count], nil
}

// allows tells whether a volume in zones meets the request.
func (c Config) allows(req *csi.CreateVolumeRequest, zones []string) bool {
	requisite := c.zonesOf(req.GetAccessibilityRequirements().GetRequisite())
	return c.has(noTopology) || c.has(ignoreTopology) || len(requisite) == 0 || overlap(zones, requisite)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(zone string) bool { return slices.Contains(b, zone) })
}

// zonesOf keeps the order and drops repeats.
func (c Config) zonesOf(topologies []*csi.Topology) []string {
	var zones []string
	for _, topology := range topologies {
		if zone := topology.GetSegments()[c.zoneKey()]; zone != "" && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	return zones
}

func (c Config) zoneKey() string { return cmp.Or(c.ZoneKey, ZoneKey) }

func (c Config) topologyOf(zone string) *csi.Topology {
	segments := map[string]string{c.zoneKey(): zone}
	if c.Region != "" {
		segments[regionKey] = c.Region
	}
	return &csi.Topology{Segments: segments}
}
