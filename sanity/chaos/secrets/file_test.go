package secrets

import (
	"fmt"
	"os"
	"testing"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

func TestSecretsStayOutOfLogsAndLedgerFile(t *testing.T) {
	s := newScene(t, fileWorld{t, rig.NewFiles(t)}, "ns", process.Bug{})
	s.walk()
	s.wantNoLeak("objects file")
}

func TestSecretsThatLeakAreFoundOnFile(t *testing.T) {
	s := newScene(t, fileWorld{t, rig.NewFiles(t)}, "ns", leaky)
	s.walk()
	wantLeaks(t, s.end(), inLogs, inMetrics, inLedger)
}

type fileWorld struct {
	t     *testing.T
	files *rig.Files
}

func (w fileWorld) flags(string) []string {
	return []string{"--ledger=" + w.files.LedgerPath, "--objects=" + w.files.ObjectsPath}
}

func (w fileWorld) add(objects ...client.Object) {
	var all []runtime.Object
	for _, object := range objects {
		all = append(all, object)
	}
	w.files.Add(all...)
}

func (w fileWorld) addSnapshot(snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) {
	w.add(snapshot, content)
}

func (w fileWorld) outages(during func()) {
	path := w.files.LedgerPath
	rig.OK(w.t, os.Rename(path, path+".away"))
	during()
	rig.OK(w.t, os.Rename(path+".away", path))

	// Slips in writing a PV by hand. A parser's error likes to quote what it stumbled on.
	for _, spec := range []string{
		"{mountOptions: %[1]s}",
		"{mountOptions: [{password: %[1]s}]}",
		"{mountOptions: [*%[1]s]}",
		"{mountOptions: [!!int %[1]s]}",
		"{csi: {volumeAttributes: {token: [%[1]s]}}}",
		"{csi: {volumeAttributes: {token: {{%[1]s}}}}}",
		"{csi: {volumeAttributes: {token: %[1]s, token: %[1]s}}}",
		"{csi: {volumeAttributes: {~: %[1]s}}}",
		"{csi: {volumeAttributes: {token: '%[1]s}}}",
	} {
		text := "{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: " + fmt.Sprintf(spec, marker("slip")) + "}"
		rig.OK(w.t, rig.Replace(w.files.ObjectsPath, []byte(text)))
		during()
	}
	w.files.Add()
}

// stored is the file's bytes, which have the pages that bbolt has freed too.
func (w fileWorld) stored() map[place]string {
	return map[place]string{inLedger: string(rig.Must(os.ReadFile(w.files.LedgerPath))(w.t))}
}
