// Package secretrefs deals with a StorageClass that names Secrets after a claim. A swap makes each new volume through
// a scratch claim, so the provisioner fills in that claim's name and annotations, and not the member's. It does no I/O.
package secretrefs

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// modifySecret is where the provisioner stores the one Secret that a PV's source has no field for.
const modifySecret = "volume.kubernetes.io/controller-modify-secret-name" //nolint:gosec // it is an annotation's key

var annotationToken = regexp.MustCompile(`\$\{pvc\.annotations\['([^']*)'\]\}`)

// Check tells why a scratch claim cannot get a volume of class with the Secrets of claim.
func Check(class *storagev1.StorageClass, claim *corev1.PersistentVolumeClaim) error {
	// The first of these that the class has is for CreateVolume, which the driver would get with another claim's Secret, or none.
	for _, key := range []string{"csi.storage.k8s.io/provisioner-secret-name", "csiProvisionerSecretName", "csi.storage.k8s.io/secret-name"} {
		name, has := class.Parameters[key]
		if strings.Contains(name, "${pvc.name}") || annotationToken.MatchString(name) {
			return fmt.Errorf("the parameter %s of StorageClass %q names a Secret after the claim. "+
				"A new volume is made through a scratch claim of another name, for which the provisioner would find no Secret", key, class.Name)
		}
		if has {
			break
		}
	}
	for _, key := range annotationKeys(class) {
		if claim.Annotations[key] == "" {
			return fmt.Errorf("StorageClass %q takes a Secret's name from the annotation %s, which claim %s lacks", class.Name, key, claim.Name)
		}
	}
	return nil
}

// Annotations are those of claim from which class takes the names of Secrets. A scratch claim needs them too.
func Annotations(class *storagev1.StorageClass, claim *corev1.PersistentVolumeClaim) map[string]string {
	needed := map[string]string{}
	for _, key := range annotationKeys(class) {
		if value, has := claim.Annotations[key]; has {
			needed[key] = value
		}
	}
	return needed
}

func annotationKeys(class *storagev1.StorageClass) []string {
	var keys []string
	for _, parameter := range slices.Sorted(maps.Keys(class.Parameters)) {
		if namesSecret(parameter) {
			for _, match := range annotationToken.FindAllStringSubmatch(class.Parameters[parameter], -1) {
				keys = append(keys, match[1])
			}
		}
	}
	return keys
}

// Correct puts the name claim in the place of scratch, wherever pv names a Secret. It tells whether that has changed anything.
// A scratch claim's name has a part of its swap's UID, so no Secret's name contains it by chance.
func Correct(pv *corev1.PersistentVolume, scratch, claim string) (changed bool) {
	for _, ref := range references(pv) {
		if strings.Contains(ref.Name, scratch) {
			ref.Name, changed = strings.ReplaceAll(ref.Name, scratch, claim), true
		}
	}
	if name := pv.Annotations[modifySecret]; strings.Contains(name, scratch) {
		pv.Annotations[modifySecret], changed = strings.ReplaceAll(name, scratch, claim), true
	}
	return changed
}

// Any tells whether pv names any Secret that [Correct] looks at.
func Any(pv *corev1.PersistentVolume) bool {
	return len(references(pv)) > 0 || pv.Annotations[modifySecret] != ""
}

func references(pv *corev1.PersistentVolume) []*corev1.SecretReference {
	csi := pv.Spec.CSI
	if csi == nil {
		return nil
	}
	return slices.DeleteFunc([]*corev1.SecretReference{
		csi.ControllerPublishSecretRef, csi.ControllerExpandSecretRef, csi.NodeStageSecretRef, csi.NodePublishSecretRef, csi.NodeExpandSecretRef,
	}, func(ref *corev1.SecretReference) bool { return ref == nil })
}

// NamedAfterClaim returns the key of a parameter of class that puts a claim's name into a Secret's. It is empty if none does.
func NamedAfterClaim(class *storagev1.StorageClass) string {
	for _, parameter := range slices.Sorted(maps.Keys(class.Parameters)) {
		if namesSecret(parameter) && strings.Contains(class.Parameters[parameter], "${pvc.name}") {
			return parameter
		}
	}
	return ""
}

func namesSecret(parameter string) bool {
	return strings.HasPrefix(parameter, "csi") && (strings.HasSuffix(parameter, "secret-name") || strings.HasSuffix(parameter, "SecretName"))
}
