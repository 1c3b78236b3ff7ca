package placement_test

import (
	"strings"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

const (
	standard = "topology.kubernetes.io/zone"
	beta     = "failure-domain.beta.kubernetes.io/zone"
	ebs      = "topology.ebs.csi.aws.com/zone"
	azure    = "topology.disk.csi.azure.com/zone"
)

type entries = []v1alpha1.Segments

func TestZoneKeyIsTheDriversOwn(t *testing.T) {
	for name, c := range map[string]struct {
		entries           entries
		given, key, zones string
	}{
		"an EBS node": {entries: entries{{ebs: "us-east-1a", standard: "us-east-1a", "kubernetes.io/os": "linux"}}, key: ebs, zones: "us-east-1a"},
		"an EBS node on an outpost": {
			entries: entries{{ebs: "us-east-1a", standard: "us-east-1a", "topology.ebs.csi.aws.com/outpost-id": "op-1", "topology.ebs.csi.aws.com/region": "us-east-1"}},
			key:     ebs, zones: "us-east-1a",
		},
		"an EBS volume":                   {entries: entries{{standard: "us-east-1b"}}, key: standard, zones: "us-east-1b"},
		"the standard key among others":   {entries: entries{{standard: "a", beta: "a", "kubernetes.io/os": "linux"}}, key: standard, zones: "a"},
		"Azure, with a node in no zone":   {entries: entries{{azure: "", standard: "0"}, {azure: "eastus-2", standard: "eastus-2"}}, key: azure, zones: "eastus-2"},
		"Azure, in a region without any":  {entries: entries{{azure: "", standard: "0"}, {azure: "", standard: "1"}}, key: azure, zones: ""},
		"one key, whatever it is called":  {entries: entries{{"example.com/node": "n1"}, {"example.com/node": "n2"}}, key: "example.com/node", zones: "n1,n2"},
		"the flag beats the driver's own": {entries: entries{{azure: "", standard: "0"}}, given: standard, key: standard, zones: "0"},
	} {
		if key, err := placement.ZoneKey(c.entries, c.given); key != c.key || err != nil {
			t.Errorf("%s: key = %q, %v; want %q", name, key, err, c.key)
		}
		if zones := placement.DescribeZones(c.entries, c.given); zones != c.zones {
			t.Errorf("%s: zones = %q, want %q", name, zones, c.zones)
		}
	}
}

func TestUnclearZoneKeyIsNeverGuessed(t *testing.T) {
	for want, c := range map[string]struct {
		entries entries
		given   string
	}{
		"(rack, row) names a zone; give the proxy --zone-key": {entries: entries{{"rack": "1", "row": "a"}}},
		"(a/zone, b/zone, " + standard + ") names a zone":     {entries: entries{{"a/zone": "1", "b/zone": "2", standard: "3"}}},
		"topology keys are " + ebs + "; correct":              {entries: entries{{ebs: "us-east-1a"}}, given: azure},
	} {
		if key, err := placement.ZoneKey(c.entries, c.given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("key of %v = %q, %v; want an error with %q", c.entries, key, err, want)
		}
	}
}
