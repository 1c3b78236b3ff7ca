package reference_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/driver/reference"
)

func (d *driver) attach(volume string) error {
	_, err := d.ControllerPublishVolume(d.t.Context(), &csi.ControllerPublishVolumeRequest{
		VolumeId: volume, NodeId: d.config.NodeID, VolumeCapability: d.capability(singleNode),
	})
	return err
}

func (d *driver) mustDetach(volume, node string) {
	d.t.Helper()
	_, err := d.ControllerUnpublishVolume(d.t.Context(), &csi.ControllerUnpublishVolumeRequest{VolumeId: volume, NodeId: node})
	must(d.t, err)
}

// startTwoNodes gives both nodes one root folder.
func startTwoNodes(t *testing.T, config reference.Config) (a, b *driver) {
	a = start(t, config)
	config.Root, config.NodeID = a.config.Root, "node-b"
	return a, start(t, config)
}

func TestForcedDetachStopsTheOldWriterOnlyWithFence(t *testing.T) {
	eachWayToMount(t, func(t *testing.T, config reference.Config) {
		for fence, want := range map[bool]string{false: "after the detach", true: "before"} {
			config.Attach, config.Fence = true, fence
			a, b := startTwoNodes(t, config)
			volume := a.mustCreate("volume")
			must(t, a.attach(volume))
			old := a.mustPublish(volume)
			write(t, old, "before")
			open, err := os.OpenFile(filepath.Join(old, "file"), os.O_WRONLY, 0)
			must(t, err)

			b.mustDetach(volume, "node-a")
			must(t, b.attach(volume))
			target := b.mustPublish(volume)
			_, err = open.WriteString("after the detach")
			must(t, err)
			must(t, open.Close())
			wantText(t, target, want)
			if err := os.WriteFile(filepath.Join(old, "new"), nil, 0o644); (err != nil) != fence {
				t.Errorf("with Fence %t, a new file on the detached node = %v", fence, err)
			}
		}
	})
}

func TestFencedVolumeIsOnlyOnItsAttachedNode(t *testing.T) {
	a, b := startTwoNodes(t, reference.Config{Attach: true, Fence: true})
	volume := a.mustCreate("volume")
	must(t, a.attach(volume))
	must(t, a.attach(volume))
	target := a.mustPublish(volume)

	a.mustDetach(volume, "node-b") // not where it is
	write(t, target, "data")
	wantCode(t, "attach to a second node", b.attach(volume), codes.FailedPrecondition)
	_, err := b.publish(volume, singleNode)
	wantCode(t, "publish with no attach", err, codes.FailedPrecondition)

	a.mustUnpublish(volume, target)
	a.mustDetach(volume, "") // from any node
	_, err = a.publish(volume, singleNode)
	wantCode(t, "publish after the detach", err, codes.FailedPrecondition)
	must(t, b.attach(volume))
	wantText(t, b.mustPublish(volume), "data")
	a.mustDetach("gone", "node-a")
}
