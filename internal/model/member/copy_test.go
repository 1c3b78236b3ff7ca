package member

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

func TestCopyHasClaimsOfItsOwnName(t *testing.T) {
	for _, c := range []struct{ claim, as, want string }{
		{"web", "copy", "copy"},
		{"web-data", "copy", "copy-data"},
		{"data-web", "copy", "data-copy"},
		{"a-web-b", "copy", "a-copy-b"},
		{"website", "copy", "copy-website"},
		{"files", "web", "files"},
	} {
		original := sole(Set{Kind: v1alpha1.DeploymentWorkload, Name: "web", PodTemplate: &corev1.PodTemplateSpec{}}, c.claim)
		if got := (Member{Set: original.Set.CopyAs("other", c.as)}).Slots()[0].Claim(); got != c.want {
			t.Errorf("claim %s of web, as %s = %s, want %s", c.claim, c.as, got, c.want)
		}
	}
}
