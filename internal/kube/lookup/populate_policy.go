package lookup

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/optin"
)

// PopulatePolicy looks for the optional admission policy and its binding, in whichever version the cluster serves.
func PopulatePolicy(ctx context.Context, reader client.Reader) (optin.Policy, error) {
	for _, version := range []string{"v1", "v1beta1"} {
		exists := func(kind string) (bool, error) {
			object := &metav1.PartialObjectMetadata{}
			object.SetGroupVersionKind(schema.GroupVersionKind{Group: admissionv1.GroupName, Version: version, Kind: kind})
			err := reader.Get(ctx, client.ObjectKey{Name: v1alpha1.PopulatePolicyName}, object)
			return err == nil, client.IgnoreNotFound(err)
		}
		found := optin.Policy{Served: true}
		var err error
		if found.Exists, err = exists("MutatingAdmissionPolicy"); err == nil {
			found.Bound, err = exists("MutatingAdmissionPolicyBinding")
		}
		if err == nil {
			return found, nil
		}
		if !meta.IsNoMatchError(err) {
			return optin.Policy{}, fmt.Errorf("read the admission policy %s: %w", v1alpha1.PopulatePolicyName, err)
		}
	}
	return optin.Policy{}, nil
}
