package kubeview

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/csi-ordinal/csi-ordinal/internal/base/yamllimit"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
)

// FromFile reads from a file of manifests, and follows changes to it. With no path there are no objects.
func FromFile(path string) (*Objects, error) {
	f := &file{path: path}
	if _, err := f.load(); err != nil {
		return nil, err
	}
	claims := kindIn[corev1.PersistentVolumeClaim](f)
	return &Objects{
		Claims:           claims,
		Volumes:          kindIn[corev1.PersistentVolume](f),
		Namespaces:       kindIn[corev1.Namespace](f),
		Events:           kindIn[corev1.Event](&file{}),
		Sets:             kindIn[appsv1.StatefulSet](f),
		Classes:          kindIn[storagev1.StorageClass](f),
		Drivers:          kindIn[storagev1.CSIDriver](f),
		Snapshots:        kindIn[snapshotv1.VolumeSnapshot](f),
		SnapshotContents: kindIn[snapshotv1.VolumeSnapshotContent](f),
		SnapshotClasses:  kindIn[snapshotv1.VolumeSnapshotClass](f),
		ClaimNames:       claims,
		Nodes:            kindIn[corev1.Node](f),
		CSINodes:         kindIn[storagev1.CSINode](f),
	}, nil
}

type file struct {
	path string

	mu      sync.Mutex
	text    []byte
	objects []runtime.Object
}

// load fails rather than serve the last good contents, which may ask for an older snapshot.
func (f *file) load() ([]runtime.Object, error) {
	if f.path == "" {
		return nil, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var spent yamllimit.Budget
	text, err := readBounded(f.path, &spent)
	if err == nil && (f.text == nil || !bytes.Equal(text, f.text)) {
		var objects []runtime.Object
		if objects, err = parse(text, &spent); err == nil {
			f.text, f.objects = text, objects
		}
	}
	if err != nil {
		return nil, fmt.Errorf("objects file %q: %w", f.path, err)
	}
	return f.objects, nil
}

func readBounded(path string, spent *yamllimit.Budget) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	source, err := os.Open(path) //nolint:gosec // the user names this file
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	return spent.Read(source)
}

// kind is the objects of one type in a file.
type kind[T any, P kube.Object[T]] struct{ file *file }

func kindIn[T any, P kube.Object[T]](f *file) kind[T, P] { return kind[T, P]{file: f} }

func (k kind[T, P]) All(ctx context.Context) ([]*T, error) { return k.Now(ctx) }

func (k kind[T, P]) Now(ctx context.Context) ([]*T, error) { return k.List(ctx, kube.Filter{}) }

// List selects by namespace and labels. Only Events are selected by field, and a file has none.
func (k kind[T, P]) List(_ context.Context, filter kube.Filter) ([]*T, error) {
	objects, err := k.file.load()
	selector := labels.SelectorFromValidatedSet(filter.Labels)
	var found []*T
	for _, object := range objects {
		if o, ok := object.(P); ok && (filter.Namespace == "" || filter.Namespace == o.GetNamespace()) && selector.Matches(labels.Set(o.GetLabels())) {
			found = append(found, o)
		}
	}
	return found, err
}

func (k kind[T, P]) Get(ctx context.Context, namespace, name string) (*T, error) {
	objects, err := k.List(ctx, kube.Filter{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if P(object).GetName() == name {
			return object, nil
		}
	}
	return nil, fmt.Errorf("%q: %w", name, kube.ErrNotFound)
}
