package fakenode

import (
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// nameSecrets gives pv the node Secrets that class names, as the provisioner does. It fails for a token that claim has no value for.
func nameSecrets(pv *corev1.PersistentVolume, class *storagev1.StorageClass, claim *corev1.PersistentVolumeClaim) (err error) {
	values := map[string]string{"pv.name": pv.Name, "pvc.name": claim.Name, "pvc.namespace": claim.Namespace}
	for key, value := range claim.Annotations {
		values["pvc.annotations['"+key+"']"] = value
	}
	resolve := func(use string) *corev1.SecretReference {
		template, has := class.Parameters["csi.storage.k8s.io/"+use+"-secret-name"]
		if !has {
			return nil
		}
		return &corev1.SecretReference{Namespace: claim.Namespace, Name: os.Expand(template, func(token string) string {
			if values[token] == "" {
				err = fmt.Errorf("invalid token %q", token)
			}
			return values[token]
		})}
	}
	pv.Spec.CSI.NodeStageSecretRef, pv.Spec.CSI.NodePublishSecretRef = resolve("node-stage"), resolve("node-publish")
	return err
}
