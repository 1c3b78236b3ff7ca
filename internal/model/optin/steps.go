package optin

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// Runs has the arguments of kubectl commands, each of which is to run only if the one before it has succeeded.
type Runs [][]string

// Steps says how to send the new claims of set to the populator. It has no command if only the set's owner can do that.
func Steps(set *appsv1.StatefulSet, p Policy) (leadIn string, runs Runs) {
	switch {
	case p.InForce():
		return "To use the populator for every StatefulSet of the namespace, run:",
			Runs{{"label", "--overwrite", "namespace", set.Namespace, v1alpha1.PopulateLabel + "=true"}}
	case len(set.OwnerReferences) > 0:
		return "To use the populator, have " + ownerOf(set) + " add this to the claim template's spec: " + Field, nil
	}
	return replacement(set, "To use the populator")
}

// RemovalSteps is [Steps] for taking the populator out of set's claim templates.
func RemovalSteps(set *appsv1.StatefulSet) (leadIn string, runs Runs) {
	if len(set.OwnerReferences) > 0 {
		return "Have " + ownerOf(set) + " remove the dataSourceRef.", nil
	}
	return replacement(set, "To stop using the populator", "--remove")
}

func ownerOf(set *appsv1.StatefulSet) string {
	return set.OwnerReferences[0].Kind + " " + set.OwnerReferences[0].Name
}

func replacement(set *appsv1.StatefulSet, purpose string, flags ...string) (leadIn string, runs Runs) {
	leadIn = purpose + ", create the StatefulSet again with this command, which keeps its pods and PVCs"
	// A snapshot's name works once for each claim of a set, so a new set could roll a claim back a second time.
	if initial := policy.InitialSnapshot(strings.TrimSpace(set.Annotations[v1alpha1.InitialSnapshotAnnotation])); initial.Named() {
		leadIn += fmt.Sprintf(". It first removes initial-snapshot; set that again only if new PVCs are still to start from %q", initial)
		runs = Runs{{"annotate", "statefulset", set.Name, "-n", set.Namespace, v1alpha1.InitialSnapshotAnnotation + "-"}}
	}
	return leadIn + ":", append(runs, append([]string{"ordinal", "use-populator", "sts/" + set.Name, "-n", set.Namespace}, flags...))
}
