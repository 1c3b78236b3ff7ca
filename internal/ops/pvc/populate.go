package pvc

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/secretrefs"
)

// PopulatingName is that of the scratch claim through which the populator gets a claim's volume. It ends in the
// claim's name, since the provisioner spreads a set over the zones by the last two parts of that.
func PopulatingName(claim v1alpha1.Claim) string {
	return fmt.Sprintf("%s%.8s-%s", v1alpha1.PopulatingPrefix, claim.UID, claim.Name)
}

var populatingName = regexp.MustCompile("^" + v1alpha1.PopulatingPrefix + "[0-9a-f]{8}-(.+)$")

// PopulatedBy names the claim that a scratch claim of this name is for. It is empty unless the name comes from [PopulatingName].
func PopulatedBy(scratch string) string {
	if match := populatingName.FindStringSubmatch(scratch); match != nil {
		return match[1]
	}
	return ""
}

// Populating is the populator's scratch claim for claim, whose class is given. It asks for an empty volume, anywhere.
func Populating(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *corev1.PersistentVolumeClaim {
	scratch := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: claim.Namespace, Name: PopulatingName(v1alpha1.ClaimFor(claim)),
			Labels:      map[string]string{v1alpha1.PopulatesLabel: string(claim.UID)},
			Annotations: secretrefs.Annotations(class, claim),
		},
		Spec: EmptyLike(claim),
	}
	scratch.Spec.StorageClassName = &class.Name
	return scratch
}
