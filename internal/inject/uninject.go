package inject

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
)

// Uninject takes out of bundle all that Inject put in.
func Uninject(bundle *manifest.Bundle) (*Report, error) {
	report := &Report{}
	stuck := map[*manifest.Object]bool{}
	for _, o := range bundle.Objects() {
		stuck[o] = isLive(o) && !strings.Contains(lastApplied(o), OriginalAnnotation)
	}
	readOnly := report.tidyLive(bundle)
	var ids []string
	for _, w := range workloads(bundle) {
		if err := w.unwrap(); err != nil {
			return nil, w.fail(err)
		}
		if w.earlier.ID == "" {
			if w.container(ProxyContainer) != nil {
				report.warn(w, "has a proxy that inject did not add, and is left as it is")
			}
			continue
		}
		ids = append(ids, w.earlier.ID)
		report.Done = append(report.Done, w.String()+": unwrapped")
		if stuck[w.Object] {
			report.warn(w, "did not get its proxy from client-side kubectl apply, so kubectl apply will not remove it; pipe this to kubectl replace -f - instead, or use the tool that installed it")
		}
	}
	bundle.RemoveFunc(func(o *manifest.Object) bool {
		// Those of a workload that is not in the input are still in use, but are no part of the original.
		return readOnly[o] || injectedFor(o) != ""
	})
	if len(ids) == 0 {
		report.Advice = append(report.Advice, "No workload in the input was wrapped by inject.")
		return report, nil
	}
	report.Advice = append(report.Advice, restartAdvice, fmt.Sprintf(
		"kubectl apply deletes nothing. Once the wrapped pods are gone, delete what inject added for them:\n"+
			"  kubectl delete clusterrolebindings,rolebindings,serviceaccounts -A -l '%s in (%s)'", InjectedForLabel, strings.Join(ids, ",")))
	return report, nil
}

// unwrap undoes wrap, if the workload has a record. It passes over what is already undone, since
// a Helm upgrade or an apply can take out a part of the wrapper.
func (w *workload) unwrap() error {
	annotation := manifest.Get(annotationsField.in(w.template), OriginalAnnotation)
	if annotation == nil {
		return nil
	}
	undo, err := parseRecord(annotation.Value)
	if err != nil {
		return err
	}
	driver := w.container(undo.Container)
	if driver == nil {
		return fmt.Errorf("the driver's container %q is gone; give it that name again, or start again from the driver's own manifests", undo.Container)
	}
	w.earlier = undo
	if undo.Volume != "" {
		renameMount(driver, privateVolume, undo.Volume)
	}
	for _, node := range stringsOf(driver) {
		if undo.Socket != "" && node != nil {
			node.Value = strings.ReplaceAll(node.Value, wiring.RenamedSocket(undo.Socket), undo.Socket)
		}
	}
	removeNamed(initContainersField.in(w.template), ProxyContainer)
	removeNamed(manifest.Get(w.template, "spec", "volumes"), privateVolume, tokenVolume)
	removeNamed(pullSecretsField.in(w.template), undo.PullSecrets...)
	manifest.Delete(labelsField.in(w.template), v1alpha1.WrappedLabel)
	manifest.Delete(annotationsField.in(w.template), OriginalAnnotation)
	for _, f := range []field{accountField, legacyAccountField} {
		// Kustomize may have given the name a prefix. Any other account is the user's later choice.
		if undo.Account != "" && strings.Contains(manifest.Text(f.in(w.template)), undo.Account) {
			undo.restore(w.template, f)
		}
	}
	for _, f := range []field{initContainersField, pullSecretsField, driverField, annotationsField, labelsField, metadataField} {
		undo.restore(w.template, f)
	}
	return nil
}

func removeNamed(list *yaml.Node, names ...string) {
	if list != nil && list.Kind == yaml.SequenceNode {
		list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool {
			return slices.Contains(names, manifest.Text(item, "name"))
		})
	}
}
