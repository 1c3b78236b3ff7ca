package inject

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
)

const recordVersion = 1

// A record is the value of OriginalAnnotation: what uninject needs, and inject's own choices. It
// lives in users' clusters, so every later release must read it. Fields may be added; a change of
// meaning needs a new version. It names things and never counts them, since lists get reordered.
type record struct {
	Version   int    `json:"version"`
	ID        string `json:"id"`        // the value of InjectedForLabel on the objects added
	Container string `json:"container"` // the driver's

	Volume  string `json:"volume,omitempty"`  // what the private volume replaced
	Socket  string `json:"socket,omitempty"`  // or the socket's file name before it was renamed
	Account string `json:"account,omitempty"` // the service account added

	PullSecrets    []string `json:"pullSecrets,omitempty"`        // those added to the pod
	AccountSecrets []string `json:"accountPullSecrets,omitempty"` // its account's, which an upgrade's input may not hold

	Absent []field          `json:"absent,omitempty"`
	Null   []field          `json:"null,omitempty"`
	Values map[field]string `json:"values,omitempty"`

	Choices   Choices      `json:"choices,omitzero"`
	Shared    wiring.Roles `json:"shared,omitzero"`
	Inherited inherited    `json:"inherited,omitzero"`
}

// inherited is what the added account took from default, which an upgrade's input may not hold.
type inherited struct {
	PullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	Automount   *bool                         `json:"automountServiceAccountToken,omitempty"`
}

// A field is a place in a pod template whose earlier state the record keeps.
type field string

const (
	metadataField       field = "metadata"
	labelsField         field = "labels"
	annotationsField    field = "annotations"
	initContainersField field = "initContainers"
	pullSecretsField    field = "imagePullSecrets"
	accountField        field = "serviceAccountName"
	legacyAccountField  field = "serviceAccount"
	driverField         field = v1alpha1.DriverAnnotation
)

func (f field) parent(template *yaml.Node) *yaml.Node {
	switch f {
	case metadataField:
		return template
	case labelsField, annotationsField:
		return manifest.Get(template, "metadata")
	case driverField:
		return manifest.Get(template, "metadata", "annotations")
	}
	return manifest.Get(template, "spec")
}

func (f field) in(template *yaml.Node) *yaml.Node { return manifest.Get(f.parent(template), string(f)) }

// replace sets a field, and notes what it was.
func (r *record) replace(template *yaml.Node, f field, value *yaml.Node) {
	switch old := f.in(template); {
	case old == nil:
		r.Absent = append(r.Absent, f)
	case manifest.IsNull(old):
		r.Null = append(r.Null, f)
	default:
		r.Values[f] = old.Value
	}
	manifest.Set(f.parent(template), string(f), value)
}

// ensure makes a field a collection of that kind, if it is absent or null.
func (r *record) ensure(template *yaml.Node, f field, kind yaml.Kind) error {
	if old := f.in(template); old == nil || manifest.IsNull(old) {
		r.replace(template, f, &yaml.Node{Kind: kind})
	} else if old.Kind != kind {
		return fmt.Errorf("the pod's %s has the wrong type; correct it, or leave this pod out with --skip", f)
	}
	return nil
}

// restore puts a field back, unless it is a collection to which someone has added since.
func (r *record) restore(template *yaml.Node, f field) {
	if now := f.in(template); now == nil || len(now.Content) > 0 {
		return
	}
	value, hadValue := r.Values[f]
	switch parent := f.parent(template); {
	case slices.Contains(r.Absent, f):
		manifest.Delete(parent, string(f))
	case slices.Contains(r.Null, f):
		manifest.Set(parent, string(f), manifest.Null())
	case hadValue:
		manifest.Set(parent, string(f), manifest.String(value))
	}
}

// WrappedContainer names the driver's container in a pod with these annotations, or is empty if they do not say.
func WrappedContainer(annotations map[string]string) string {
	if r, err := parseRecord(annotations[OriginalAnnotation]); err == nil {
		return r.Container
	}
	return ""
}

func parseRecord(text string) (record, error) {
	var r record
	err := json.Unmarshal([]byte(text), &r)
	switch {
	case r.Version > recordVersion:
		return r, fmt.Errorf("the annotation %s has version %d, and this program reads version %d; use a newer kubectl-ordinal", OriginalAnnotation, r.Version, recordVersion)
	case err != nil:
	case r.Version < 1 || r.ID == "" || len(validation.IsValidLabelValue(r.ID)) > 0 || (r.Volume == "") == (r.Socket == ""):
		err = errors.New("a field is missing or wrong")
	default:
		err = r.Choices.validate()
	}
	if err != nil {
		return r, fmt.Errorf("the annotation %s is damaged (%s); start again from the driver's own manifests", OriginalAnnotation, manifest.Printable(err.Error()))
	}
	return r, nil
}
