//go:build api

package api

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
)

// installPopulatePolicy applies deploy/populate with the patch that its kustomization gives for Kubernetes 1.34.
func installPopulatePolicy(t *testing.T, cluster *testcluster.Cluster) {
	t.Helper()
	folder := t.TempDir()
	rig.OK(t, os.CopyFS(folder, os.DirFS("../../deploy/populate")))
	file := filepath.Join(folder, "kustomization.yaml")
	patched := regexp.MustCompile(`(?m)^#   `).ReplaceAll(rig.Must(os.ReadFile(file))(t), nil)
	rig.OK(t, os.WriteFile(file, patched, 0o600))
	rig.OK(t, cluster.ApplyKustomize(folder))
}

func (s *scene) labelForPopulator() {
	s.t.Helper()
	rig.Must(s.cluster.Kubectl("label", "namespace", s.namespace, v1alpha1.PopulateLabel+"=true"))(s.t)
}

// admittedSource is the kind of data source that a claim would have if user created it.
func (s *scene) admittedSource(user string) (string, error) {
	claim := rig.Claim(s.namespace, "data-trial-0")
	claim.APIVersion, claim.Kind = "v1", "PersistentVolumeClaim"
	return s.cluster.KubectlWithInput(string(rig.Must(json.Marshal(claim))(s.t)),
		"create", "--dry-run=server", "--as="+user, "-f", "-", "-o", "jsonpath={.spec.dataSourceRef.kind}")
}

func (s *scene) awaitClaim(name string) *corev1.PersistentVolumeClaim {
	s.t.Helper()
	claim := &corev1.PersistentVolumeClaim{}
	rig.Eventually(s.t, func() error {
		return s.api.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, claim)
	})
	return claim
}

func TestPolicySendsOnlyASetsPlainClaimsToThePopulator(t *testing.T) {
	cluster := ownCluster(t, testcluster.Options{ControllerManager: true, MutatingPolicies: true})
	installPopulatePolicy(t, cluster)
	s, unlabelled := newScene(t, cluster), newScene(t, cluster)
	s.labelForPopulator()
	// Most control planes give each controller an account. This one's controller manager has one user for all.
	rig.Eventually(t, func() error {
		kind, err := s.admittedSource("system:serviceaccount:kube-system:statefulset-controller")
		if err != nil {
			return err
		}
		return rig.Is("the source of the StatefulSet controller's claim", kind, v1alpha1.MemberVolumeKind)
	})

	set := rig.Set(s.namespace, "db", nil, "plain", "cloned", "referred", "named", "selected")
	templates := set.Spec.VolumeClaimTemplates
	templates[1].Spec.DataSource = &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: "seed"}
	templates[2].Spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: new("example.com"), Kind: "Backup", Name: "seed"}
	templates[3].Spec.VolumeName = "by-hand"
	templates[4].Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"disk": "fast"}}
	set.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "temp-0", VolumeSource: corev1.VolumeSource{
		Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: templates[0].Spec}},
	}}}
	s.create(set, rig.Claim(s.namespace, "plain-db-7"))
	unlabelled.create(rig.Set(unlabelled.namespace, "db", nil, "plain"))

	for claim, want := range map[*corev1.PersistentVolumeClaim]string{
		s.awaitClaim("plain-db-0"):          v1alpha1.MemberVolumeKind + " " + v1alpha1.MemberVolumeName,
		s.awaitClaim("cloned-db-0"):         "PersistentVolumeClaim seed",
		s.awaitClaim("referred-db-0"):       "Backup seed",
		s.awaitClaim("named-db-0"):          "",
		s.awaitClaim("selected-db-0"):       "",
		s.awaitClaim("db-0-temp-0"):         "",
		s.awaitClaim("plain-db-7"):          "",
		unlabelled.awaitClaim("plain-db-0"): "",
	} {
		got := ""
		if ref := claim.Spec.DataSourceRef; ref != nil {
			got = ref.Kind + " " + ref.Name
		}
		if got != want {
			t.Errorf("the source of claim %s/%s is %q, want %q", claim.Namespace, claim.Name, got, want)
		}
	}
	rig.OK(t, rig.Is("the controller takes the claim as its own", v1alpha1.UsesPopulator(&s.awaitClaim("plain-db-0").Spec), true))
}

// warnedTemplates creates a set that asks for zones, and returns the warnings of all but its last claim template.
// That one always gets a warning, which shows that the controller has judged the others.
func (s *scene) warnedTemplates(name string, source *corev1.TypedObjectReference) []string {
	s.t.Helper()
	set := rig.Set(s.namespace, name, policy.Annotations{v1alpha1.ZonesAnnotation: "a"}, "data", "last")
	templates := set.Spec.VolumeClaimTemplates
	templates[0].Spec.StorageClassName, templates[0].Spec.DataSourceRef = new(s.name("class")), source
	templates[1].Spec.StorageClassName, templates[1].Spec.VolumeName = new(s.name("class")), "by-hand"
	s.create(set)
	s.awaitEvent(set, "DriverNotWrapped", `"last"`, "cannot use the populator, since it has a data source, a volumeName")
	return sift.Only(s.events(set, "DriverNotWrapped"), func(message string) bool { return !strings.Contains(message, `"last"`) })
}

func TestWarningEndsWhereThePopulatorIsUsed(t *testing.T) {
	cluster := ownCluster(t, testcluster.Options{MutatingPolicies: true})
	rig.OK(t, install(cluster))
	s := newScene(t, cluster)
	s.create(&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: s.name("class")}, Provisioner: s.driver})
	s.controller()
	rig.OK(t, rig.Is("warnings for a template that names the populator", len(s.warnedTemplates("named", v1alpha1.MemberVolumeRef())), 0))
	s.labelForPopulator()
	rig.OK(t, rig.Is("warnings with the label and no policy", len(s.warnedTemplates("early", nil)), 1))
	rig.Must(cluster.Kubectl("label", "namespace", s.namespace, v1alpha1.PopulateLabel+"-"))(t)

	installPopulatePolicy(t, cluster)
	_, command, _ := strings.Cut(strings.Join(s.warnedTemplates("unlabelled", nil), ""), "run: kubectl ")
	rig.Must(cluster.Kubectl(strings.Fields(command)...))(t)
	rig.OK(t, rig.Is("warnings after the Event's command", len(s.warnedTemplates("covered", nil)), 0))

	// The policy does nothing for a claim that was there before it.
	s.create(rig.Claim(s.namespace, "data-older-0"))
	set := rig.Set(s.namespace, "older", policy.Annotations{v1alpha1.ZonesAnnotation: "a"}, "data")
	set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = new(s.name("class"))
	s.create(set)
	s.awaitEvent(set, "DriverNotWrapped", "PVC data-older-0 does not use the populator")
}
