package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/rest"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/source"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/operate"
)

// A setting is what a run knows of the cluster.
type setting struct {
	// class is the one that is tried. model is the same, but names the CSI driver where class names a migrated plugin.
	class, model *storagev1.StorageClass
	// copy is the run's own class.
	copy *storagev1.StorageClass
	// driver is nil if the provisioner has no CSIDriver object.
	driver  *storagev1.CSIDriver
	profile profile.Profile
	nodes   nodeSet

	// snapshotClass is nil if there is none to use, and noSnapshots then says why.
	snapshotClass *snapshotv1.VolumeSnapshotClass
	noSnapshots   string
	// snapshotClasses counts the driver's.
	snapshotClasses int

	image    string
	hasTools bool
	// noController is empty if a controller runs.
	noController string
}

func (r *run) readSetting(ctx context.Context) error {
	for _, read := range []func(context.Context) error{r.readClass, r.readDriver, r.readNodes, r.readSnapshotClass, r.readProduct} {
		if err := read(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) readClass(ctx context.Context) error {
	var list storagev1.StorageClassList
	if err := r.API.List(ctx, &list); err != nil {
		return fmt.Errorf("list StorageClasses: %w", err)
	}
	var classes []*storagev1.StorageClass
	var runs []string
	for _, class := range lookup.Pointers(list.Items) {
		if class.Labels[v1alpha1.SelftestLabel] == "" {
			classes = append(classes, class)
		} else {
			runs = append(runs, class.Name)
		}
	}
	if len(runs) > 0 {
		r.Warn("these selftests are running, or were killed and need --cleanup: " + text.List(runs))
	}
	r.class = sift.Named(classes, r.options.Class)
	switch {
	case r.class == nil:
		names := sift.Map(classes, (*storagev1.StorageClass).GetName)
		return fmt.Errorf("StorageClass %.253q does not exist; %s", r.options.Class, text.Choices("classes", names))
	case r.class.Provisioner == volume.NotSupportedProvisioner:
		return fmt.Errorf("StorageClass %q makes no volumes, and selftest never writes to a PV that was made by hand; "+
			"name a class that has a provisioner", r.class.Name)
	}
	r.model = r.class
	if volumes.ServingDriver(r.class.Provisioner) != r.class.Provisioner {
		var err error
		if r.model, _, err = volumes.CSIClass(r.class, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) readDriver(ctx context.Context) (err error) {
	name := r.model.Provisioner
	if len(rest.IsValidPathSegmentName(name)) == 0 {
		r.driver, err = lookup.Find[storagev1.CSIDriver](ctx, r.API, "", name)
	}
	if err == nil {
		r.profile, err = lookup.Profile(ctx, r.API, name)
	}
	if err != nil {
		return fmt.Errorf("read CSIDriver %q: %w", name, err)
	}
	return nil
}

func (r *run) readNodes(ctx context.Context) error {
	var nodes corev1.NodeList
	var registered storagev1.CSINodeList
	if err := cmp.Or(r.API.List(ctx, &nodes), r.API.List(ctx, &registered)); err != nil {
		return fmt.Errorf("list nodes: %w", err)
	}
	r.nodes = usableNodes(r.model, r.driver != nil, lookup.Pointers(nodes.Items), lookup.Pointers(registered.Items))
	if len(r.nodes.all) == 0 {
		return fmt.Errorf("no node can run the test's pods; they need a Linux node that is Ready, has no taint or cordon, "+
			"runs %s and is allowed by the class", r.model.Provisioner)
	}
	return nil
}

// readSnapshotClass chooses the class that a move would.
func (r *run) readSnapshotClass(ctx context.Context) error {
	var like corev1.PersistentVolume
	like.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: r.model.Provisioner}
	name, err := source.SnapshotClass(ctx, r.API, &like, "")
	if step.Refused(err) {
		r.noSnapshots = err.Error()
		return nil
	}
	var list snapshotv1.VolumeSnapshotClassList
	if err := cmp.Or(err, r.API.List(ctx, &list)); err != nil {
		return fmt.Errorf("list VolumeSnapshotClasses: %w", err)
	}
	own := sift.Only(lookup.Pointers(list.Items), func(class *snapshotv1.VolumeSnapshotClass) bool {
		return class.Driver == r.model.Provisioner
	})
	r.snapshotClass, r.snapshotClasses = sift.Named(own, name), len(own)
	if r.snapshotClass == nil {
		r.noSnapshots = fmt.Sprintf("VolumeSnapshotClass %q has just been deleted", name)
	}
	return nil
}

func (r *run) readProduct(ctx context.Context) error {
	installed, err := tools.Image(ctx, r.API)
	if err != nil && r.options.Image == "" {
		return fmt.Errorf("find the tools image, or name an image with --image: %w", err)
	}
	r.image, r.hasTools = cmp.Or(r.options.Image, installed), installed != ""
	if r.image == "" {
		return errors.New("the tools image is not installed; name it, or any image that has a shell, with --image")
	}
	if err := (operate.Session{Session: r.Session}).CheckController(ctx); err != nil {
		r.noController, _, _ = strings.Cut(withoutRemedies(err).Error(), "; ")
	}
	return nil
}

// withoutRemedies leaves out commands, which would be for a namespace that is about to go.
func withoutRemedies(err error) error {
	if advised, is := errors.AsType[*advice.Error](err); is {
		return errors.New(advised.Message)
	}
	return err
}
