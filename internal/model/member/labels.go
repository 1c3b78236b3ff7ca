package member

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// kindMark joins a workload's kind to its name in a label. No StatefulSet's name can have it.
const kindMark = "_"

var kindWords = map[v1alpha1.WorkloadKind]string{
	v1alpha1.DeploymentWorkload: "deploy", v1alpha1.ClaimWorkload: "pvc", v1alpha1.PodWorkload: "pod",
}

// Label is the value of [v1alpha1.SetLabel] on the set's snapshots, as in db or deploy_grafana.
func (s Set) Label() string {
	if s.Kind == "" {
		return s.Name
	}
	return fitLabel(kindWords[s.Kind] + kindMark + s.Name)
}

// TemplateLabel is the value of [v1alpha1.TemplateLabel] on the snapshots of the slot's claim.
func (s Slot) TemplateLabel() string { return fitLabel(s.Template) }

// WorkloadOfLabel spells the target that [Set.Label] came from. It is empty for a StatefulSet.
func WorkloadOfLabel(label string) string {
	kind, name, found := strings.Cut(label, kindMark)
	if !found {
		return ""
	}
	return strings.TrimPrefix(kind+"/"+name, "pod/")
}

// fitLabel ends a name that is too long for a label with its hash.
func fitLabel(name string) string {
	if len(name) <= validation.LabelValueMaxLength {
		return name
	}
	return fmt.Sprintf("%.46s-%.8x", name, sha256.Sum256([]byte(name)))
}
