//go:build api

package ledger_test

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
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

	t.Run("a write keeps the fields of a newer version", func(t *testing.T) {
		const addField = `[{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/newer","value":{"type":"string"}}]`
		l, ctx := open(), t.Context()
		rig.Must(l.Take(ctx, key(t), "node", v1alpha1.Admission{Path: "/one", Token: "1", Time: metav1.Now()}))(t)
		rig.Must(l.EditRecord(ctx, "skew", func(r *v1alpha1.VolumeRecord) error {
			r.Spec.Driver, r.Status.State = "d", v1alpha1.Creating
			return nil
		}))(t)
		objects := map[string]string{"volumeholds": rig.Must(l.Hold(ctx, key(t)))(t).Name, "volumerecords": "skew"}
		newer := func(kind string) string {
			return rig.Must(cluster.Kubectl("get", kind, objects[kind], "-o", "jsonpath={.spec.newer}"))(t)
		}
		for kind, name := range objects {
			rig.Must(cluster.Kubectl("patch", "crd", kind+".csi-ordinal.io", "--type=json", "-p", addField))(t)
			rig.Eventually(t, func() error {
				rig.Must(cluster.Kubectl("patch", kind, name, "--type=merge", "-p", `{"spec":{"newer":"kept"}}`))(t)
				return rig.Is("the newer field", newer(kind), "kept")
			})
		}
		rig.Must(l.Take(ctx, key(t), "node", v1alpha1.Admission{Path: "/two", Token: "2", Time: metav1.Now()}))(t)
		rig.OK(t, l.Note(ctx, "skew", "Noted", "by an older version"))
		for kind := range objects {
			rig.OK(t, rig.Is("the newer field in "+kind, newer(kind), "kept"))
		}
	})
}
