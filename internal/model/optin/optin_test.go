package optin_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/optin"
)

type spec = corev1.PersistentVolumeClaimSpec

func TestCovered(t *testing.T) {
	inForce := optin.Policy{Served: true, Exists: true, Bound: true}
	for name, c := range map[string]struct {
		spec   spec
		label  string
		policy optin.Policy
		want   bool
	}{
		"the template names the populator": {spec: spec{DataSourceRef: v1alpha1.MemberVolumeRef()}, want: true},
		"the policy and the label":         {label: "true", policy: inForce, want: true},
		"no label":                         {policy: inForce},
		"another value":                    {label: "yes", policy: inForce},
		"no policy":                        {label: "true"},
		"no binding":                       {label: "true", policy: optin.Policy{Served: true, Exists: true}},
		"a source":                         {spec: spec{DataSource: &corev1.TypedLocalObjectReference{}}, label: "true", policy: inForce},
		"another populator":                {spec: spec{DataSourceRef: &corev1.TypedObjectReference{}}, label: "true", policy: inForce},
		"a PV's name":                      {spec: spec{VolumeName: "pv"}, label: "true", policy: inForce},
		"a selector":                       {spec: spec{Selector: &metav1.LabelSelector{}}, label: "true", policy: inForce},
	} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.PopulateLabel: c.label}}}
		if got := optin.Covered(&corev1.PersistentVolumeClaim{Spec: c.spec}, namespace, c.policy); got != c.want {
			t.Errorf("%s: covered = %t, want %t", name, got, c.want)
		}
	}
}

func TestCheckEligible(t *testing.T) {
	for _, c := range []struct {
		provisioner string
		spec        spec
		want        string
	}{
		{"ebs.csi.aws.com", spec{}, "<nil>"},
		{"ebs.csi.aws.com", spec{DataSourceRef: v1alpha1.MemberVolumeRef()}, "<nil>"},
		{"kubernetes.io/aws-ebs", spec{}, "<nil>"},
		{"kubernetes.io/no-provisioner", spec{}, "not a CSI driver"},
		{"rancher.io/local-path", spec{}, "not a CSI driver"},
		{"ebs.csi.aws.com", spec{VolumeName: "pv"}, "of its own"},
	} {
		err := optin.CheckEligible(&corev1.PersistentVolumeClaim{Spec: c.spec}, &storagev1.StorageClass{Provisioner: c.provisioner})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %v = %v, want %s", c.provisioner, c.spec, err, c.want)
		}
	}
}
