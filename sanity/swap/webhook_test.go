//go:build api && full

package swap

import (
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestHangingWebhookHoldsUpNoOtherNamespace(t *testing.T) {
	// Its own controller, so that a failure here stalls no other test.
	own := rig.Must(startCluster(fakenode.Options{}))(t)
	t.Cleanup(own.stop)
	jam := own.NewJam(t, 6)
	s := own.newScene(t, fakenode.Driver{}, 1).run()

	// A swap that waits behind the jam also ends, once the API server has given up on the webhook.
	// So one has to end before that, and a slow machine gets more tries.
	for range 3 {
		jam.Hang()
		s.Succeeds(s.NewSwap(fromEmpty, 0))
		overtook := jam.Unbroken()
		jam.Clear()
		if overtook {
			return
		}
	}
	t.Error("the swap ended only after a call to the other namespace's webhook had timed out")
}
