package ledger

import (
	"k8s.io/apimachinery/pkg/fields"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// The fields that the CRDs declare selectable. The file selects by the same ones.
const (
	holdDriverField     = "spec.driver"
	holdNodeField       = "spec.node"
	claimNamespaceField = "spec.claim.namespace"
	claimNameField      = "spec.claim.name"
)

// HoldFields has the values by which a hold can be selected.
func HoldFields(hold *v1alpha1.VolumeHold) fields.Set {
	return fields.Set{holdDriverField: hold.Spec.Driver, holdNodeField: hold.Spec.Node}
}

// RecordFields has the values by which a record can be selected.
func RecordFields(record *v1alpha1.VolumeRecord) fields.Set {
	if record.Spec.Claim == nil {
		return nil
	}
	return fields.Set{claimNamespaceField: record.Spec.Claim.Namespace, claimNameField: record.Spec.Claim.Name}
}
