package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/container-storage-interface/spec/lib/go/csi"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

var readWriteOnce = &csi.VolumeCapability{
	AccessType: &csi.VolumeCapability_Mount{Mount: &csi.VolumeCapability_MountVolume{}},
	AccessMode: &csi.VolumeCapability_AccessMode{Mode: csi.VolumeCapability_AccessMode_SINGLE_NODE_MULTI_WRITER},
}

// provision gives a member a new claim, and asks for its volume as csi-provisioner does: by the
// claim's UID alone, empty, in any zone but preferring one. It returns the volume's record.
func (c *cluster) provision(ctx context.Context, ordinal int, preferred string) (*v1alpha1.VolumeRecord, error) {
	claim := c.objects.newClaim(ordinal)
	if err := c.objects.save(); err != nil {
		return nil, err
	}
	in := func(zone string) *csi.Topology {
		return &csi.Topology{Segments: map[string]string{reference.ZoneKey: zone}}
	}
	name := "pvc-" + string(claim.UID)
	if _, err := c.controller.CreateVolume(ctx, &csi.CreateVolumeRequest{
		Name:               name,
		CapacityRange:      &csi.CapacityRange{RequiredBytes: volumeBytes},
		VolumeCapabilities: []*csi.VolumeCapability{readWriteOnce},
		AccessibilityRequirements: &csi.TopologyRequirement{
			Requisite: []*csi.Topology{in(homeZone), in(otherZone)},
			Preferred: []*csi.Topology{in(preferred)},
		},
	}); err != nil {
		return nil, fmt.Errorf("create the volume of %s: %w", claim.Name, err)
	}
	record, err := c.ledger.Record(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("read the record of %s: %w", claim.Name, err)
	}
	if record.Spec.Member == nil || record.Spec.Claim == nil {
		return nil, fmt.Errorf("the record of %s names no member", claim.Name)
	}
	return record, nil
}

// node makes kubelet's calls, and a pod's reads and writes.
type node struct {
	name, zone, folder string
	client             csi.NodeClient
}

func (n node) target(volume string) string { return filepath.Join(n.folder, volume) }

// publish returns the proxy's error as it is.
func (n node) publish(ctx context.Context, volume string) error {
	_, err := n.client.NodePublishVolume(ctx, &csi.NodePublishVolumeRequest{VolumeId: volume, TargetPath: n.target(volume), VolumeCapability: readWriteOnce})
	return err
}

func (n node) unpublish(ctx context.Context, volume string) error {
	if _, err := n.client.NodeUnpublishVolume(ctx, &csi.NodeUnpublishVolumeRequest{VolumeId: volume, TargetPath: n.target(volume)}); err != nil {
		return fmt.Errorf("unpublish %s on %s: %w", volume, n.name, err)
	}
	return nil
}

func (n node) publishAndWrite(ctx context.Context, volume, text string) error {
	if err := n.publish(ctx, volume); err != nil {
		return fmt.Errorf("publish %s on %s: %w", volume, n.name, err)
	}
	return os.WriteFile(filepath.Join(n.target(volume), "note"), []byte(text), 0o600)
}

// publishAndRead fails unless the volume has the text want.
func (n node) publishAndRead(ctx context.Context, volume, want string) (string, error) {
	if err := n.publish(ctx, volume); err != nil {
		return "", fmt.Errorf("publish %s on %s: %w", volume, n.name, err)
	}
	text, err := os.ReadFile(filepath.Join(n.target(volume), "note"))
	if err == nil && string(text) != want {
		err = fmt.Errorf("%s read %q from %s, not %q", n.name, text, volume, want)
	}
	return string(text), err
}
