package inject

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
)

// addPullSecrets gives the pod the chosen pull secrets that it lacks.
//
// Kubernetes gives an account's pull secrets only to a pod that lists none. So a pod that gets its first
// also gets its account's, without which the driver's own images might no longer be pulled.
func (r *Result) addPullSecrets(bundle *manifest.Bundle, w *workload, undo *record) error {
	if len(w.choices.PullSecrets) == 0 {
		return nil
	}
	if err := undo.ensure(w.template, pullSecretsField, yaml.SequenceNode); err != nil {
		return err
	}
	list := pullSecretsField.in(w.template)
	if len(list.Content) == 0 {
		undo.AccountSecrets = r.accountSecrets(bundle, w)
	}
	for _, name := range slices.Concat(undo.AccountSecrets, w.choices.PullSecrets) {
		if named(list.Content, name) == nil {
			manifest.Append(list, mapping(text("name"), text(name)))
			undo.PullSecrets = append(undo.PullSecrets, name)
		}
	}
	return nil
}

// accountSecrets names the pull secrets of the account that the pod had before it was wrapped.
func (r *Result) accountSecrets(bundle *manifest.Bundle, w *workload) []string {
	account := cmp.Or(w.pod.ServiceAccountName, w.pod.ServiceAccount, defaultAccount)
	for _, o := range bundle.Objects() {
		if o.Kind != rbacv1.ServiceAccountKind || o.Name() != account || cmp.Or(o.Namespace(), w.namespace()) != w.namespace() {
			continue
		}
		var names []string
		for _, secret := range manifest.Items(o.Node, string(pullSecretsField)) {
			if name := manifest.Text(secret, "name"); name != "" {
				names = append(names, name)
			}
		}
		return names
	}
	known := w.earlier.AccountSecrets
	if len(known) == 0 {
		for _, secret := range w.earlier.Inherited.PullSecrets {
			known = append(known, secret.Name)
		}
	}
	if len(known) == 0 {
		r.warn(w, "now lists pull secrets, so Kubernetes no longer gives it those of its service account %q; "+
			"if that account has any, name them with --pull-secret too", account)
	}
	return known
}
