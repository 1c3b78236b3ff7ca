package secretrefs_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
)

func TestOnlyTheProvisionersSecretMayNotBeNamedAfterTheClaim(t *testing.T) {
	const csi = "csi.storage.k8s.io/"
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"key": "k"}}}
	for name, test := range map[string]struct {
		parameters map[string]string
		refusal    string
	}{
		"a node's":                    {parameters: map[string]string{csi + "node-stage-secret-name": "${pvc.name}-${pvc.annotations['key']}"}},
		"a missing annotation":        {map[string]string{"csiNodeStageSecretName": "${pvc.annotations['other']}"}, "annotation other"},
		"the provisioner's":           {map[string]string{csi + "provisioner-secret-name": "${pvc.name}"}, "after the claim"},
		"the provisioner's, older":    {map[string]string{"csiProvisionerSecretName": "${pvc.annotations['key']}"}, "after the claim"},
		"the default":                 {map[string]string{csi + "secret-name": "${pvc.name}"}, "after the claim"},
		"the default, for the others": {parameters: map[string]string{csi + "secret-name": "${pvc.name}", csi + "provisioner-secret-name": "fixed"}},
	} {
		err := secretrefs.Check(&storagev1.StorageClass{Parameters: test.parameters}, claim)
		if (err == nil) != (test.refusal == "") || (err != nil && !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%s: error = %v, want %q", name, err, test.refusal)
		}
	}
}
