//go:build api

package fakenode

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestWorldKeepsWritesAndLosesWhatIsDeleted(t *testing.T) {
	cluster := rig.Must(Start(Options{}))(t)
	t.Cleanup(cluster.Stop)
	for name, driver := range map[string]Driver{"WaitForFirstConsumer": {}, "Immediate": {Immediate: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := cluster.NewWorld(t, driver)
			set := w.Run(w.Set("db", 2, "data"))

			first := w.AwaitReady("db-1")
			rig.OK(t, w.API.Delete(t.Context(), first))
			second := w.AwaitReady("db-1")
			writes := w.Volume("data-db-1").Writes
			rig.OK(t, rig.Is("first writer", writes[0].Pod, first.UID))
			rig.OK(t, rig.Is("last writer", writes[len(writes)-1].Pod, second.UID))

			snapshot := w.TakeSnapshot("safe", "data-db-1", nil)
			copied := rig.Claim(w.Namespace, "copy")
			copied.Annotations = map[string]string{volume.AnnSelectedNode: w.Node("c")}
			copied.Spec.StorageClassName = &w.Namespace
			copied.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: new("snapshot.storage.k8s.io"), Kind: "VolumeSnapshot", Name: "safe"}
			w.Create(copied)
			if got := w.Volume("copy"); got.Zone != "c" || len(got.Writes) < len(writes) || !slices.Equal(got.Writes, snapshot.Writes) {
				t.Fatalf("the copy is %+v, want %+v in zone c", got, snapshot.Writes)
			}
			w.Change(copied, func() { copied.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi") })
			rig.Eventually(t, func() error { return rig.Is("size", w.Volume("copy").Bytes, 2*rig.Size) })

			w.Corrupt("data-db-1")
			rig.Eventually(t, func() error {
				rig.OK(t, w.Get("db-1", second))
				return rig.Is("Ready", podReady(second), false)
			})

			rig.OK(t, w.API.Delete(t.Context(), set))
			rig.Must(cluster.Kubectl("delete", "pvc,volumesnapshots", "--all", "--namespace", w.Namespace))(t)
			rig.Eventually(t, func() error { return rig.Is("volumes and snapshots", len(w.Volumes())+len(w.Snapshots()), 0) })
		})
	}
}
