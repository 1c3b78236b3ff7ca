package source

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// borrowedData gives the members the data of another namespace's snapshots. The volumes are made in that namespace.
type borrowedData struct{ snapshotData }

// Prepare tries no mount, since the swap's pods cannot reach a claim of another namespace.
func (borrowedData) Prepare(ctx context.Context, r Run) error { return restoreVolumes(ctx, r) }

func (s borrowedData) Describe(planned *v1alpha1.SwapClaim) string {
	return s.snapshotData.Describe(planned) + " of namespace " + s.swap.SourceNamespace()
}

func (s borrowedData) Choose(ctx context.Context, one *Claim) error {
	if err := s.snapshotData.Choose(ctx, one); err != nil {
		return err
	}
	if key := tiesToNamespace(one.Class, s.swap.SourceNamespace()); key != "" {
		return step.Refuse(reasons.SharedStorage, "the parameter %s of StorageClass %q would leave the clone with a Secret or a folder that belongs to "+
			"namespace %q; name a class without it with --class, or clone within the namespace", key, one.Class.Name, s.swap.SourceNamespace())
	}
	return nil
}

// claimNamespace matches ${pvc.namespace}, ${pvc.metadata.namespace} and ${.PVC.namespace}.
var claimNamespace = regexp.MustCompile(`(?i)pvc(\.metadata)?\.namespace`)

// tiesToNamespace returns the key of a parameter by which a volume that is made in namespace stays tied to it. It is empty if there is none.
func tiesToNamespace(class *storagev1.StorageClass, namespace string) string {
	for _, key := range slices.Sorted(maps.Keys(class.Parameters)) {
		value, name := class.Parameters[key], strings.ToLower(key)
		if claimNamespace.MatchString(value) || (value == namespace && strings.Contains(name, "secret") && strings.HasSuffix(name, "namespace")) {
			return key
		}
	}
	return secretrefs.NamedAfterClaim(class) // the clone's claim may have the name of the original's
}
