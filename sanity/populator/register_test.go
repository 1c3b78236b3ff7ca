//go:build api

package populator

import (
	"errors"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// populatorKind stands in for the data source validator's CRD.
const populatorKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumepopulators.populator.storage.k8s.io
  annotations: {api-approved.kubernetes.io: unapproved}
spec:
  group: populator.storage.k8s.io
  scope: Cluster
  names: {plural: volumepopulators, kind: VolumePopulator}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func TestPopulatorIsRegisteredOnceTheKindExists(t *testing.T) {
	t.Cleanup(rig.Must(cluster.StartController("--recheck-interval=1s"))(t))
	startsEmpty(newScene(t, immediate))
	rig.OK(t, cluster.Apply(populatorKind))
	fakenode.Eventually(t, func() error {
		got, err := cluster.Kubectl("get", "volumepopulator", "csi-ordinal",
			"--output=jsonpath={.sourceKind.group} {.sourceKind.kind} {.metadata.ownerReferences[0].name}")
		return errors.Join(err, rig.Is("the kind and the owner", got, "csi-ordinal.io MemberVolume csi-ordinal"))
	})
}
