package rig

import (
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger/file"
)

// DriverName is the driver's name where a test has only one.
const DriverName = "rig.example"

// Files is a ledger file and an objects file for proxies to share.
type Files struct {
	Ledger      *ledger.Ledger
	LedgerPath  string
	ObjectsPath string

	t       testing.TB
	objects []runtime.Object
}

// NewFiles starts with an empty ledger and these objects.
func NewFiles(t testing.TB, objects ...runtime.Object) *Files {
	t.Helper()
	dir := Dir(t)
	f := &Files{t: t, LedgerPath: filepath.Join(dir, "ledger"), ObjectsPath: filepath.Join(dir, "objects.yaml")}
	f.Ledger = Must(file.Open(t.Context(), f.LedgerPath))(t)
	f.Add(objects...)
	return f
}

// Proxy starts a driver and a proxy for node, which is empty for a controller pod.
func (f *Files) Proxy(node string, args ...string) *Proxy {
	f.t.Helper()
	return StartProxy(f.t, StartDriver(f.t, DriverName), append([]string{"--ledger=" + f.LedgerPath, "--objects=" + f.ObjectsPath, "--node-name=" + node}, args...)...)
}

// Add writes the file again, with more objects and with any changes to those that it has.
func (f *Files) Add(objects ...runtime.Object) {
	f.t.Helper()
	f.objects = append(f.objects, objects...)
	scheme := kube.NewScheme()
	text := []byte("# never empty\n")
	for _, object := range f.objects {
		kinds, _, err := scheme.ObjectKinds(object)
		OK(f.t, err)
		object.GetObjectKind().SetGroupVersionKind(kinds[0])
		text = slices.Concat(text, []byte("---\n"), Must(yaml.Marshal(object))(f.t))
	}
	OK(f.t, Replace(f.ObjectsPath, text))
}

// Remove takes objects out of the file.
func (f *Files) Remove(objects ...runtime.Object) {
	f.t.Helper()
	f.objects = slices.DeleteFunc(f.objects, func(o runtime.Object) bool { return slices.Contains(objects, o) })
	f.Add()
}
