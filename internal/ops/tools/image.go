// Package tools runs the pods from the tools image: a swap's movers, those that only mount a volume or wait for a node, and a browse's.
package tools

import (
	"context"
	"fmt"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
)

// policyName is that of the admission policy which holds the controller to the tools image.
const policyName = "ordinal-movers"

// HowToAdd ends a message about a swap that needs the tools image.
const HowToAdd = "an admin adds it by applying the manifests again, made with --tools-image beside their other flags, " +
	"or with the chart's value tools.enabled"

// Image is the tools image. It is empty if that is not installed.
func Image(ctx context.Context, c client.Reader) (string, error) {
	policy, err := lookup.Find[admissionv1.ValidatingAdmissionPolicy](ctx, c, "", policyName)
	if policy == nil {
		return "", err
	}
	for _, variable := range policy.Spec.Variables {
		if image, err := strconv.Unquote(variable.Expression); variable.Name == "image" && err == nil {
			return image, nil
		}
	}
	return "", fmt.Errorf("ValidatingAdmissionPolicy %s has no variable image with a name in double quotes", policyName)
}
