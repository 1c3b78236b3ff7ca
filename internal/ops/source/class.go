package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

const byHand = "make a PV by hand, and restore with --from-volume"

// chooseClass takes the class of the volume that is really behind the claim. A claim's own may be that of an earlier volume.
func chooseClass(ctx context.Context, c client.Reader, one *Claim) (err error) {
	name := cmp.Or(volume.GetPersistentVolumeClass(one.PV), volume.GetPersistentVolumeClaimClass(one.PVC))
	one.Class, err = lookup.Find[storagev1.StorageClass](ctx, c, "", name)
	switch {
	case err != nil:
		return err
	case name == "":
		return step.Refuse(reasons.Claim, "claim %s has no StorageClass, so nothing can make it a new volume; %s", one.PVC.Name, byHand)
	case one.Class == nil:
		return step.Refuse(reasons.Claim, "StorageClass %q of claim %s does not exist; create it again, or %s", name, one.PVC.Name, byHand)
	case one.Class.Provisioner == volume.NotSupportedProvisioner:
		return step.Refuse(reasons.Claim, "StorageClass %q of claim %s makes no volumes; %s", name, one.PVC.Name, byHand)
	}
	if key := secretNamedAfterClaim(one.Class); key != "" {
		return step.Refuse(reasons.Claim, "the parameter %s of StorageClass %q names a Secret after the claim. A new volume is made through a scratch claim of another name, "+
			"so it would name a Secret that does not exist; %s", key, name, byHand)
	}
	if one.Profile, err = lookup.Profile(ctx, c, one.Class.Provisioner); err != nil {
		return err
	}
	if refusal := gate.Decide(gate.Provision{Class: one.Class, Profile: one.Profile}); refusal != nil {
		return step.Refuse(reasons.SharedStorage, "%s", refusal.Message)
	}
	one.Planned.StorageClass, one.Planned.Separate = name, one.Profile.SeparateVolumes
	return nil
}

// secretNamedAfterClaim returns the key of a parameter that takes a Secret's name from the claim's name or annotations.
func secretNamedAfterClaim(class *storagev1.StorageClass) string {
	for _, key := range slices.Sorted(maps.Keys(class.Parameters)) {
		value := class.Parameters[key]
		namesSecret := strings.HasSuffix(key, "-secret-name") || strings.HasSuffix(key, "SecretName")
		if namesSecret && strings.HasPrefix(key, "csi") && (strings.Contains(value, "${pvc.name}") || strings.Contains(value, "${pvc.annotations[")) {
			return key
		}
	}
	return ""
}
