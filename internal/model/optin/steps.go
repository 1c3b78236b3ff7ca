package optin

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Step says how to send the new claims of set to the populator. args are kubectl's, and nil if only the set's owner can do that.
func Step(set *appsv1.StatefulSet, p Policy) (leadIn string, args []string) {
	switch {
	case p.InForce():
		return "To use the populator for every StatefulSet of the namespace, run:",
			[]string{"label", "--overwrite", "namespace", set.Namespace, v1alpha1.PopulateLabel + "=true"}
	case len(set.OwnerReferences) > 0:
		return "To use the populator, have " + ownerOf(set) + " add this to the claim template's spec: " + Field, nil
	}
	return replacement(set, "To use the populator")
}

// RemovalStep is [Step] for taking the populator out of set's claim templates.
func RemovalStep(set *appsv1.StatefulSet) (leadIn string, args []string) {
	if len(set.OwnerReferences) > 0 {
		return "Have " + ownerOf(set) + " remove the dataSourceRef.", nil
	}
	return replacement(set, "To stop using the populator", "--remove")
}

func ownerOf(set *appsv1.StatefulSet) string {
	return set.OwnerReferences[0].Kind + " " + set.OwnerReferences[0].Name
}

func replacement(set *appsv1.StatefulSet, purpose string, flags ...string) (leadIn string, args []string) {
	return purpose + ", create the StatefulSet again with this command, which keeps its pods and PVCs:",
		append([]string{"ordinal", "use-populator", "sts/" + set.Name, "-n", set.Namespace}, flags...)
}
