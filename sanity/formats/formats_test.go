package formats

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"
	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/kubeview"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/file"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// namespace has the set db in each folder's ledger file. Member 0 has its volume, which node n1 holds.
// Member 1's was asked for from the snapshot "old", with no answer. The snapshot "new" came after that.
const namespace = "fixtures"

// contents is every record and hold in a ledger, as JSON.
func contents(t *testing.T, l *ledger.Ledger) (all [][]byte) {
	for _, record := range rig.Must(l.Records(t.Context()))(t) {
		all = append(all, rig.Must(json.Marshal(record))(t))
	}
	for _, hold := range rig.Must(l.Holds(t.Context(), "", ""))(t) {
		all = append(all, rig.Must(json.Marshal(hold))(t))
	}
	return all
}

func TestLedgerFileOpensWhole(t *testing.T) {
	eachFormat(t, func(t *testing.T, folder string) {
		stored, now := documents(t, filepath.Join(folder, "ledger.yaml")), contents(t, rig.Must(file.Open(t.Context(), unpack(t, folder)))(t))
		rig.OK(t, rig.Is("records and holds", len(now), len(stored)))
		for i := range stored {
			wantKept(t, stored[i], now[i])
		}
	})
}

func TestProxyGoesOnFromLedgerFile(t *testing.T) {
	eachFormat(t, func(t *testing.T, folder string) {
		path, objects := unpack(t, folder), filepath.Join(folder, "objects.yaml")
		proxy := func(node string) *rig.Proxy {
			return rig.StartProxy(t, rig.StartDriver(t, rig.DriverName), "--ledger="+path, "--objects="+objects, "--node-name="+node, "--record-retention=1000000h")
		}
		claim := func(name string) *corev1.PersistentVolumeClaim {
			return rig.Must(rig.Must(kubeview.FromFile(objects))(t).Claims.Get(t.Context(), namespace, name))(t)
		}
		controller, holder, second := proxy(""), proxy("n1"), proxy("n2")
		volume := "id-" + rig.Request(claim("data-db-0")).GetName()

		rig.Fails(t, second.Publish(volume, "/target"), codes.FailedPrecondition, `is held by node "n1"`)
		rig.Fails(t, controller.Attach(volume, "id-n2"), codes.FailedPrecondition, `"id-n1"`)
		rig.Fails(t, controller.Delete(volume), codes.FailedPrecondition, `is held by node "n1"`)
		rig.OK(t, holder.Unpublish(volume, "/target"))
		rig.OK(t, holder.Unstage(volume, "/staging"))
		rig.OK(t, second.Publish(volume, "/target"))

		for name, want := range map[string]string{"data-db-0": "handle-old-data-db-0 in a", "data-db-1": "handle-old-data-db-1 in b"} {
			rig.OK(t, controller.Create(rig.Request(claim(name), "c", "b", "a")))
			sent := controller.Driver.LastCreate()
			got := sent.GetVolumeContentSource().GetSnapshot().GetSnapshotId() + " in " + sent.GetAccessibilityRequirements().GetPreferred()[0].GetSegments()[rig.ZoneKey]
			rig.OK(t, rig.Is("the decision for "+name, got, want))
		}
		// A record is still found by its volume's ID.
		records := rig.Must(rig.Must(file.Open(t.Context(), path))(t).RecordsOfVolume(t.Context(), volumes.Volume{Driver: rig.DriverName, ID: volume}))(t)
		rig.OK(t, rig.Is("records of the volume", len(records), 1))
	})
}

func TestResourcesDecodeStrictly(t *testing.T) {
	eachFormat(t, func(t *testing.T, folder string) {
		found := map[string]bool{}
		for _, document := range documents(t, filepath.Join(folder, "resources.yaml")) {
			object := decode(t, document)
			wantKept(t, document, rig.Must(json.Marshal(object))(t))
			found[object.GetObjectKind().GroupVersionKind().Kind] = true
			switch object := object.(type) {
			case *v1alpha1.VolumeSwap:
				found["running swap"] = found["running swap"] || (object.Running() && object.Status.Switching)
				found["finished swap"] = found["finished swap"] || (!object.Running() && object.Outcome().Status == "True")
			case *corev1.PersistentVolume:
				stored, note := object.Annotations[v1alpha1.KeepAnnotation], rig.Must(retention.Read(object))(t)
				wantKept(t, []byte(stored), rig.Must(json.Marshal(note))(t))
				found["kept volume"] = found["kept volume"] || note.Kept()
			}
		}
		for _, want := range []string{"VolumeRecord", "VolumeHold", "running swap", "finished swap", "kept volume"} {
			rig.OK(t, rig.Is("whether there is a "+want, found[want], true))
		}
	})
}
