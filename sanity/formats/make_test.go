//go:build api && full

package formats

import (
	"bytes"
	"compress/gzip"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
)

var fixtures = flag.String("fixtures", "", "Write this version's fixtures to this new `folder`, and not to a temporary one.")

func TestMakeFixtures(t *testing.T) {
	folder := *fixtures
	if folder == "" {
		folder = filepath.Join(t.TempDir(), "fixtures")
	}
	rig.OK(t, os.Mkdir(folder, 0o750)) // one that exists is never rewritten
	write := func(name string, data []byte) { rig.OK(t, os.WriteFile(filepath.Join(folder, name), data, 0o600)) }

	files := rig.NewFiles(t)
	provision(t, files.Proxy(""), files.Proxy("n1"), func(object client.Object) { files.Add(object) },
		func(snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) {
			files.Add(snapshot, content)
		})
	storeEveryField(t, files.Ledger)
	var packed bytes.Buffer
	packer := rig.Must(gzip.NewWriterLevel(&packed, gzip.BestCompression))(t)
	rig.Must(packer.Write(rig.Must(os.ReadFile(files.LedgerPath))(t)))(t)
	rig.OK(t, packer.Close())
	write("ledger.gz", packed.Bytes())
	write("ledger.yaml", asYAML(t, contents(t, files.Ledger)))
	write("objects.yaml", rig.Must(os.ReadFile(files.ObjectsPath))(t))
	write("resources.yaml", asYAML(t, resources(t)))
}

func asYAML(t *testing.T, documents [][]byte) []byte {
	var texts []string
	for _, document := range documents {
		texts = append(texts, string(rig.Must(yaml.JSONToYAML(document))(t)))
	}
	return []byte(strings.Join(texts, separator))
}

// provision leaves what [namespace] describes, a refused claim, and a clone that has been deleted.
func provision(t *testing.T, proxy, node *rig.Proxy, add func(client.Object), addSnapshot func(*snapshotv1.VolumeSnapshot, *snapshotv1.VolumeSnapshotContent)) {
	set := rig.Set(namespace, "db", policy.Annotations{v1alpha1.InitialSnapshotAnnotation: "latest", v1alpha1.ZonesAnnotation: "a,b"}, "data")
	set.Spec.Replicas = new(int32(0)) // the claims are made here
	add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	add(set)
	snapshot := func(name string, taken time.Time) {
		for ordinal := range 2 {
			addSnapshot(rig.Snapshot(rig.DriverName, name, set, "data", ordinal, taken))
		}
	}
	request := func(ordinal int) *csi.CreateVolumeRequest {
		claim := rig.ClaimOf(set, "data", ordinal)
		add(claim)
		return rig.Request(claim, "a", "b")
	}
	snapshot("old", time.Now().Add(-time.Hour))
	first := request(0)
	volume := "id-" + first.GetName()
	rig.OK(t, proxy.Create(first))
	rig.OK(t, proxy.Attach(volume, "id-n1"))
	rig.OK(t, node.Stage(volume, "/staging"))
	rig.OK(t, node.Publish(volume, "/target"))
	rig.Fails(t, proxy.Create(request(2)), codes.FailedPrecondition)

	clone := request(4)
	clone.VolumeContentSource = &csi.VolumeContentSource{Type: &csi.VolumeContentSource_Volume{Volume: &csi.VolumeContentSource_VolumeSource{VolumeId: volume}}}
	rig.OK(t, proxy.Create(clone))
	rig.OK(t, proxy.Delete("id-"+clone.GetName()))

	proxy.Driver.Fail("CreateVolume", status.Error(codes.Unavailable, "no answer"))
	rig.Fails(t, proxy.Create(request(1)), codes.Unavailable, "no answer")
	snapshot("new", time.Now())
}

// resources runs proxies and the controller on a real control plane, and returns states that its API server served.
func resources(t *testing.T) [][]byte {
	plane := rig.Must(fakenode.Start(fakenode.Options{}))(t)
	t.Cleanup(plane.Stop)
	cluster := installed.On(t, plane.Cluster, "../../deploy")
	seen := watch(t, plane.API)
	account := rig.Must(cluster.Account("csi-ordinal", controller.Name))(t)
	running := rig.Run(t, &controller.Options{}, "--kubeconfig="+account.Kubeconfig)

	w := plane.NewWorld(t, fakenode.Driver{Immediate: true})
	set := w.Set("db", 1, "data")
	set.Annotations = map[string]string{v1alpha1.KeepForAnnotation: "72h"}
	w.Run(set)
	_, original := w.Bound("data-db-0")
	swap := func(name string, from v1alpha1.SwapSource, to *v1alpha1.Destination, want metav1.ConditionStatus) {
		claim, _ := w.Bound("data-db-0")
		s := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name}, Spec: v1alpha1.SwapSpec{
			StatefulSet: "db", Ordinals: []int32{0}, From: from, To: to, Replaces: map[string]types.UID{claim.Name: claim.UID},
		}}
		w.Create(s)
		fakenode.Eventually(t, func() error {
			rig.OK(t, w.Get(name, s))
			return rig.Is("the step of "+name, s.Status.Step, v1alpha1.StepDone)
		})
		rig.OK(t, rig.Is(s.Outcome().Message, s.Outcome().Status, want))
	}
	swap("move", v1alpha1.SwapSource{Current: true}, &v1alpha1.Destination{Zone: "b"}, metav1.ConditionTrue)
	swap("undo", v1alpha1.SwapSource{Volumes: map[string]string{"data-db-0": original.Name}}, nil, metav1.ConditionTrue)
	swap("no-snapshot", v1alpha1.SwapSource{Snapshot: "missing"}, nil, metav1.ConditionFalse)
	swap("no-volume-snapshot", v1alpha1.SwapSource{VolumeSnapshots: map[string]string{"data-db-0": "missing"}}, nil, metav1.ConditionFalse)
	swap("no-node", v1alpha1.SwapSource{Empty: true}, &v1alpha1.Destination{Node: "missing"}, metav1.ConditionFalse)
	w.TakeSnapshot("safe", "data-db-0", nil)
	clone := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Neighbour().Namespace, Name: "clone"}, Spec: v1alpha1.SwapSpec{
		StatefulSet: "db", Ordinals: []int32{0}, Seeds: []string{"data-db-0"}, CloneOf: &v1alpha1.CloneEnd{Namespace: w.Namespace, Name: "db"},
		From: v1alpha1.SwapSource{VolumeSnapshots: map[string]string{"data-db-0": "safe"}},
	}}
	consent := clone.Consent()
	w.Create(consent, clone)
	fakenode.Eventually(t, func() error {
		rig.OK(t, w.Get(consent.Name, consent))
		return rig.Is("the step of the consent", consent.Status.Step, v1alpha1.StepDone)
	})
	running.Stop()

	proxy := func(node string) *rig.Proxy {
		return rig.StartProxy(t, rig.StartDriver(t, rig.DriverName), "--kubeconfig="+cluster.Kubeconfig, "--node-name="+node)
	}
	for _, zone := range []string{"a", "b"} {
		node, registered := rig.NodeIn("node-"+zone, zone, rig.DriverName)
		cluster.Create(t, node, registered)
	}
	provision(t, proxy(""), proxy("n1"), func(object client.Object) { cluster.Create(t, object) },
		func(snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) {
			cluster.CreateSnapshot(t, snapshot, content)
		})
	return seen.choose(createEveryField(t, cluster))
}
