package volumes

import (
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	csitranslation "k8s.io/csi-translation-lib"
)

// Migrated is an in-tree PV as Kubernetes shows it to the CSI driver that has taken over from the volume plugin.
// It is nil for every other PV, and for one that does not translate, which kubelet cannot mount either.
func Migrated(pv *corev1.PersistentVolume) *corev1.PersistentVolume {
	translator := csitranslation.New()
	if pv.Spec.CSI != nil || !translator.IsPVMigratable(pv) {
		return nil
	}
	migrated, err := translator.TranslateInTreePVToCSI(logr.Discard(), pv)
	if err != nil {
		return nil
	}
	return migrated
}

// ServingDriver is the CSI driver behind a migrated plugin's name, such as kubernetes.io/aws-ebs. Any other name stays as it is.
func ServingDriver(provisioner string) string {
	if driver, err := csitranslation.New().GetCSINameFromInTreeName(provisioner); err == nil {
		return driver
	}
	return provisioner
}
