//go:build api

package ledger_test

import (
	"errors"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

func TestClusterLedger(t *testing.T) {
	cluster := rig.Must(testcluster.Start(testcluster.Options{}))(t)
	t.Cleanup(cluster.Stop)
	open := func() *ledger.Ledger { return ledger.InCluster(rig.Must(kube.NewClient(cluster.Config))(t)) }

	// A missing kind is a 404 too, and must never pass for "nobody holds it".
	for _, installed := range []string{"", "csi-ordinal.io_volumerecords.yaml"} {
		if installed != "" {
			rig.Must(cluster.Kubectl("apply", "-f", "../../deploy/crds/"+installed))(t)
			rig.Eventually(t, func() error { _, err := open().Records(t.Context()); return err })
		}
		if _, err := open().Hold(t.Context(), key(t)); errors.Is(err, ledger.ErrNotFound) || !errors.Is(err, kube.ErrNotInstalled) {
			t.Fatalf("reading a hold without its CRD = %v, want it to say what is missing", err)
		}
	}
	rig.OK(t, cluster.ApplyKustomize("../../deploy/crds"))
	suite(t, open)
}
