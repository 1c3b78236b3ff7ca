package source

import (
	"cmp"
	"context"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

const byHand = "make a PV by hand, and restore with --from-volume"

// className is the one that the swap names, or else that of the volume which is really behind the claim.
// A claim's own may be that of an earlier volume.
func (s empty) className(one *Claim) string {
	named := s.swap.Spec.From.Data().StorageClasses[one.PVC.Name]
	if named == "" && one.PV != nil {
		named = volume.GetPersistentVolumeClass(one.PV)
	}
	return cmp.Or(named, volume.GetPersistentVolumeClaimClass(one.PVC))
}

// findClass returns nil if there is no such class.
func (s empty) findClass(ctx context.Context, name string) (*storagev1.StorageClass, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	return lookup.Find[storagev1.StorageClass](ctx, s.c, "", name)
}

// noSuchClass refuses a class that the swap names.
func (s empty) noSuchClass(ctx context.Context, name string) error {
	var classes storagev1.StorageClassList
	if err := s.c.List(ctx, &classes); err != nil {
		return err
	}
	names := sift.Map(classes.Items, func(class storagev1.StorageClass) string { return class.Name })
	return step.Refuse(reasons.Claim, "StorageClass %.253q does not exist; %s", name, text.Choices("classes", names))
}

// reshape notes the class and the size that the swap names for a claim. driver will have the new volume.
func (s empty) reshape(one *Claim, class, driver string) {
	data := s.swap.Spec.From.Data()
	if size, named := data.Sizes[one.PVC.Name]; named {
		one.Size = size.Quantity()
	}
	one.Planned.StorageClass = class
	if data.Reshapes() {
		one.Planned.Shape = shapeOf(one, class, driver)
	}
}

func shapeOf(one *Claim, class, driver string) *v1alpha1.ClaimShape {
	shape := &v1alpha1.ClaimShape{StorageClass: class, Size: one.Size.String()}
	if one.PV == nil || driver == volumes.HeldUnder(one.PV).Driver { // an attributes class is one driver's
		shape.AttributesClass = ptr.Deref(one.PVC.Spec.VolumeAttributesClassName, "")
	}
	return shape
}

// chooseClass finds the class that makes the claim's new volume.
func (s empty) chooseClass(ctx context.Context, one *Claim) (err error) {
	name := s.className(one)
	one.Class, err = s.findClass(ctx, name)
	switch {
	case err != nil:
		return err
	case name == "":
		return step.Refuse(reasons.Claim, "claim %s has no StorageClass, so nothing can make it a new volume; name one with --class, or %s", one.PVC.Name, byHand)
	case one.Class == nil && s.swap.Spec.From.Data().StorageClasses[one.PVC.Name] != "":
		return s.noSuchClass(ctx, name)
	case one.Class == nil:
		return step.Refuse(reasons.Claim, "StorageClass %q of claim %s does not exist; create it again, run move with another --class, or %s",
			name, one.PVC.Name, byHand)
	case one.Class.Provisioner == volume.NotSupportedProvisioner:
		return step.Refuse(reasons.Claim, "StorageClass %q of claim %s makes no volumes; run move with another --class, or %s",
			name, one.PVC.Name, byHand)
	}
	if err := secretrefs.Check(one.Class, one.PVC); err != nil {
		return step.Refuse(reasons.Claim, "%v; %s", err, byHand)
	}
	if one.Profile, err = lookup.Profile(ctx, s.c, one.Class.Provisioner); err != nil {
		return err
	}
	if refusal := gate.Decide(gate.Provision{Class: one.Class, Profile: one.Profile}); refusal != nil {
		return step.Refuse(reasons.SharedStorage, "%s", refusal.Message)
	}
	one.Planned.Separate = one.Profile.SeparateVolumes
	s.reshape(one, name, one.Driver())
	return nil
}
