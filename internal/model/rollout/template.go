package rollout

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/optin"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// TemplateChange is what one claim template is to get. What stays as it is, is zero.
type TemplateChange struct {
	Template, Class string
	Size            resource.Quantity
	// DropsAttributes is true if it is to lose its VolumeAttributesClass, which is one driver's.
	DropsAttributes bool
	// Populator is true if it is to name the populator as its data source, and false if it is to stop.
	Populator *bool
}

// TemplateChanges lists what data gives m's claims and its set's templates lack.
func TemplateChanges(m member.Member, data v1alpha1.CustomSource) []TemplateChange {
	var changes []TemplateChange
	for _, template := range m.Set.ClaimTemplates {
		change, claim := TemplateChange{Template: template.Name}, m.ClaimName(template.Name)
		if class := data.StorageClasses[claim]; class != classOf(&template) {
			change.Class = class
		}
		if size := data.Sizes[claim].Quantity(); size.Cmp(*template.Spec.Resources.Requests.Storage()) != 0 {
			change.Size = size
		}
		if change.Class != "" || !change.Size.IsZero() {
			changes = append(changes, change)
		}
	}
	return changes
}

func classOf(claim *corev1.PersistentVolumeClaim) string {
	return ptr.Deref(volumes.ClassName(claim), "")
}

// String is the change to make in Git.
func (c TemplateChange) String() string {
	var fields []string
	if c.Class != "" {
		fields = append(fields, "spec.storageClassName: "+c.Class)
	}
	if !c.Size.IsZero() {
		fields = append(fields, "spec.resources.requests.storage: "+c.Size.String())
	}
	if c.Populator != nil && *c.Populator {
		fields = append(fields, "spec."+optin.Field)
	} else if c.Populator != nil {
		fields = append(fields, "no spec.dataSourceRef")
	}
	return fmt.Sprintf("volumeClaimTemplates[%s]: %s", c.Template, strings.Join(fields, ", "))
}

// CheckRecreatable refuses a set that must not be deleted and created again for changes. pods are those of its namespace.
func CheckRecreatable(set *appsv1.StatefulSet, changes []TemplateChange, pods []corev1.Pod) error {
	// A set is given the populator so that initial-snapshot is followed. Without the annotation, its next claims would start empty.
	forPopulator := slices.ContainsFunc(changes, func(change TemplateChange) bool { return change.Populator != nil })
	initial := policy.InitialSnapshot(strings.TrimSpace(set.Annotations[v1alpha1.InitialSnapshotAnnotation]))
	switch {
	case len(set.OwnerReferences) > 0:
		owner := set.OwnerReferences[0]
		return fmt.Errorf("it belongs to %s %s, which would create it again with the old template; change the template there",
			owner.Kind, owner.Name)
	case set.DeletionTimestamp != nil:
		return fmt.Errorf("it has been deleted at %s", set.DeletionTimestamp.UTC())
	case len(set.Finalizers) > 0:
		return fmt.Errorf("its finalizer %q could keep it from going; remove that first", set.Finalizers[0])
	case initial.Named() && !forPopulator:
		return fmt.Errorf("its annotation %s names snapshot %q, and a new set would start its next claims from that snapshot again; "+
			"remove the annotation first", v1alpha1.InitialSnapshotAnnotation, initial)
	case IsUpdating(set, pods):
		return fmt.Errorf("%s; let that finish first", updating)
	}
	return nil
}

// Drift has a sentence for each of set's templates that its members' claims differ from. claims has those of its namespace.
func Drift(set member.Set, claims map[string]*corev1.PersistentVolumeClaim) []string {
	var sentences []string
	for _, template := range set.ClaimTemplates {
		shape := func(claim *corev1.PersistentVolumeClaim) string {
			size := claim.Spec.Resources.Requests.Storage()
			if size.Cmp(*template.Spec.Resources.Requests.Storage()) == 0 { // 1024Mi is 1Gi
				size = template.Spec.Resources.Requests.Storage()
			}
			if class := classOf(claim); class != "" && classOf(&template) != "" {
				return fmt.Sprintf("%s of class %s", size, class)
			}
			return size.String() // a template with no class takes the default, whichever that is
		}
		var others []string
		for _, m := range set.Present() {
			if claim := claims[m.ClaimName(template.Name)]; claim != nil && shape(claim) != shape(&template) {
				others = append(others, claim.Name+" has "+shape(claim))
			}
		}
		if len(others) > 0 {
			sentences = append(sentences, fmt.Sprintf("the template %s of StatefulSet %s/%s gives a new member %s, but %s. "+
				"resize or move with --update-template changes the template.",
				template.Name, set.Namespace, set.Name, shape(&template), text.List(others)))
		}
	}
	return sentences
}
