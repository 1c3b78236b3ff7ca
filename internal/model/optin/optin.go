// Package optin decides whether a StatefulSet's new claims go to the populator, and what would send them there.
package optin

import (
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// Field is what a claim template's spec has if it uses the populator, as a user writes it.
const Field = "dataSourceRef: {apiGroup: " + v1alpha1.Group + ", kind: " + v1alpha1.MemberVolumeKind +
	", name: " + v1alpha1.MemberVolumeName + "}"

// Policy is how the optional admission policy stands in a cluster.
type Policy struct {
	// Served is false if the cluster has no MutatingAdmissionPolicy kind.
	Served        bool
	Exists, Bound bool
}

// InForce tells whether the policy acts in labelled namespaces.
func (p Policy) InForce() bool { return p.Exists && p.Bound }

// Labelled tells whether namespace, which may be nil, asks for the policy.
func Labelled(namespace *corev1.Namespace) bool {
	return namespace != nil && namespace.Labels[v1alpha1.PopulateLabel] == "true"
}

// Covered tells whether the claims that a set in namespace makes from template go to the populator.
func Covered(template *corev1.PersistentVolumeClaim, namespace *corev1.Namespace, p Policy) bool {
	return v1alpha1.UsesPopulator(&template.Spec) || (p.InForce() && Labelled(namespace) && !namesData(&template.Spec))
}

// Missed returns a sentence for each claim of a covered set that has no volume yet, and was created before the set was covered.
func Missed(set *appsv1.StatefulSet, template string, claims []*corev1.PersistentVolumeClaim) (sentences []string) {
	for _, claim := range claims {
		slot := member.Owner(claim, []*appsv1.StatefulSet{set})
		if slot != nil && slot.Template == template && claim.DeletionTimestamp == nil && !namesData(&claim.Spec) {
			sentences = append(sentences, fmt.Sprintf("PVC %s does not use the populator, and has no volume yet; "+
				"delete it and pod %s while it is still Pending", claim.Name, slot.Name()))
		}
	}
	return sentences
}

// namesData mirrors the condition in deploy/populate/policy.yaml.
func namesData(spec *corev1.PersistentVolumeClaimSpec) bool {
	return spec.DataSource != nil || spec.DataSourceRef != nil || spec.VolumeName != "" || spec.Selector != nil
}

// CheckEligible says why the populator cannot make the volumes of template, whose class may be nil.
func CheckEligible(template *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) error {
	switch {
	case class == nil:
		return errors.New("it has no StorageClass")
	case strings.Contains(volumes.ServingDriver(class.Provisioner), "/"): // no CSI driver's name has a slash
		return fmt.Errorf("its provisioner %q is not a CSI driver", class.Provisioner)
	case namesData(&template.Spec) && !v1alpha1.UsesPopulator(&template.Spec):
		return errors.New("it has a data source, a volumeName or a selector of its own")
	}
	return nil
}
