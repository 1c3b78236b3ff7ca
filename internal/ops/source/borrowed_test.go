package source

import (
	"strings"
	"testing"

	storagev1 "k8s.io/api/storage/v1"
)

func TestClassThatTiesAVolumeToItsNamespaceIsFound(t *testing.T) {
	for parameter, ties := range map[string]bool{
		"csi.storage.k8s.io/node-stage-secret-namespace=${pvc.namespace}": true,
		"csi.storage.k8s.io/provisioner-secret-namespace=prod":            true,
		"csi.storage.k8s.io/node-stage-secret-name=${pvc.name}":           true,
		"subDir=${pvc.metadata.namespace}/${pv.metadata.name}":            true,
		"csi.storage.k8s.io/node-stage-secret-namespace=kube-system":      false,
		"csi.storage.k8s.io/node-stage-secret-name=${pv.name}":            false,
		"pool=prod": false,
	} {
		key, value, _ := strings.Cut(parameter, "=")
		if got := tiesToNamespace(&storagev1.StorageClass{Parameters: map[string]string{key: value}}, "prod"); (got == key) != ties {
			t.Errorf("%s: found %q, want whether it ties to be %t", parameter, got, ties)
		}
	}
}
