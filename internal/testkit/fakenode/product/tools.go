package product

import (
	"os"
	"path/filepath"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/deploy"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// InstallTools lets the controller run movers until the test ends. That changes every swap in the cluster,
// so no test that expects no tools may run meanwhile.
func InstallTools(t testing.TB, cluster *fakenode.Cluster) {
	t.Helper()
	manifests, file := rig.Must(deploy.RenderTools("tools.example/mover:test"))(t), filepath.Join(t.TempDir(), "tools.yaml")
	rig.OK(t, os.WriteFile(file, []byte(manifests), 0o600))
	rig.OK(t, cluster.Apply(manifests))
	t.Cleanup(func() { rig.Must(cluster.Kubectl("delete", "--wait=false", "-f", file))(t) })

	// A new role takes a moment to come into force.
	api := rig.Must(client.New(cluster.Config, client.Options{}))(t)
	for _, right := range []authorizationv1.ResourceAttributes{
		{Verb: "create", Resource: "pods"},
		{Verb: "get", Resource: "secrets", Namespace: v1alpha1.ControllerNamespace, Name: "ordinal-mover-root"},
	} {
		fakenode.Eventually(t, func() error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:" + v1alpha1.ControllerNamespace + ":" + v1alpha1.ControllerName, ResourceAttributes: &right,
			}}
			rig.OK(t, api.Create(t.Context(), review))
			return rig.Is("whether the controller may "+right.Verb+" "+right.Resource, review.Status.Allowed, true)
		})
	}
}
