package schedules

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// fieldOwner stays the same, so that an update takes out what an earlier run has set, and leaves what others have.
const fieldOwner = "kubectl-ordinal-schedule"

// apply writes objects over the parts that exist, which must be the schedule's own. After a failure it deletes what it has created.
func (s Session) apply(ctx context.Context, objects, existing parts) error {
	for _, object := range objects {
		// Only an admin may bind a Role that does not exist yet.
		if kind := object.GroupVersionKind(); kind == bindingKind || kind == clusterBindingKind {
			continue
		}
		if _, err := s.applyOne(ctx, object, existing, client.DryRunAll); err != nil {
			return fmt.Errorf("nothing was changed: %w", err)
		}
	}
	var created parts
	for _, object := range objects {
		stored, err := s.applyOne(ctx, object, existing)
		if err != nil {
			return errors.Join(err, s.remove(context.WithoutCancel(ctx), created))
		}
		if existing.of(stored.GroupVersionKind()) == nil {
			created = append(created, stored)
		}
	}
	return s.remove(ctx, sift.Only(existing, func(p part) bool { return objects.of(p.GroupVersionKind()) == nil }))
}

func (s Session) applyOne(ctx context.Context, object part, existing parts, options ...client.ApplyOption) (part, error) {
	p := part{object.DeepCopy()}
	options = append(options, client.FieldOwner(fieldOwner))
	if before := existing.of(p.GroupVersionKind()); before != nil {
		p.SetUID(before.GetUID()) // the API server then refuses to write to a successor
		options = append(options, client.ForceOwnership)
	}
	if err := s.API.Apply(ctx, client.ApplyConfigurationFromUnstructured(p.Unstructured), options...); err != nil {
		return part{}, fmt.Errorf("apply %s: %w", p, err)
	}
	return p, nil
}

// warnOfAdmission only warns, since a quota may have room by the time of a run, and a policy may go by who creates the pod.
func (s Session) warnOfAdmission(ctx context.Context, d *draft) {
	template := d.pod()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.GenerateName, pod.Spec.ServiceAccountName = s.Namespace, d.Name+"-", "" // its own account may not exist yet
	err := s.API.Create(ctx, pod, client.DryRunAll)
	if step.Refused(step.CreationError("the pod", err)) {
		s.Warn("a run could not start now, since its pod is not admitted: " + err.Error())
	}
}

// print writes YAML as one document for each object, and JSON as a List.
func (s Session) print(objects parts, printer printers.ResourcePrinter) error {
	if printer == nil {
		return nil
	}
	if _, isJSON := printer.(*printers.JSONPrinter); isJSON {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("List"))
		for _, object := range objects {
			list.Items = append(list.Items, *object.Unstructured)
		}
		return printer.PrintObj(list, s.Out)
	}
	for _, object := range objects {
		if err := printer.PrintObj(object.Unstructured, s.Out); err != nil {
			return err
		}
	}
	return nil
}
