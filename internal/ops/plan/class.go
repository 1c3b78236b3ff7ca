package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/gate"
)

const byHand = "make a PV by hand, and restore with --from-volume"

// chooseClass takes the class of the volume that is really behind the claim. A claim's own may be that of an earlier volume.
func (s *planner) chooseClass(ctx context.Context, _ *plannedMember, one *plannedClaim) (err error) {
	name := cmp.Or(volume.GetPersistentVolumeClass(one.pv), volume.GetPersistentVolumeClaimClass(one.claim))
	one.class, err = lookup.Find[storagev1.StorageClass](ctx, s.c, "", name)
	switch {
	case err != nil:
		return err
	case name == "":
		return Refuse(reasons.Claim, "claim %s has no StorageClass, so nothing can make it a new volume; %s", one.claim.Name, byHand)
	case one.class == nil:
		return Refuse(reasons.Claim, "StorageClass %q of claim %s does not exist; create it again, or %s", name, one.claim.Name, byHand)
	case one.class.Provisioner == volume.NotSupportedProvisioner:
		return Refuse(reasons.Claim, "StorageClass %q of claim %s makes no volumes; %s", name, one.claim.Name, byHand)
	}
	if key := secretNamedAfterClaim(one.class); key != "" {
		return Refuse(reasons.Claim, "the parameter %s of StorageClass %q names a Secret after the claim. A new volume is made through a scratch claim of another name, "+
			"so it would name a Secret that does not exist; %s", key, name, byHand)
	}
	if one.profile, err = lookup.Profile(ctx, s.c, one.class.Provisioner); err != nil {
		return err
	}
	if refusal := gate.Decide(gate.Provision{Class: one.class, Profile: one.profile}); refusal != nil {
		return Refuse(reasons.SharedStorage, "%s", refusal.Message)
	}
	one.planned.StorageClass, one.planned.Separate = name, one.profile.SeparateVolumes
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
