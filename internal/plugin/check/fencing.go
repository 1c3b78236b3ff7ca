package check

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// fenceTemplates are what medik8s' fence-agents-remediation makes each node's remediation from.
var fenceTemplates = schema.GroupVersionResource{
	Group: "fence-agents-remediation.medik8s.io", Version: "v1alpha1", Resource: "fenceagentsremediationtemplates",
}

// taintingStrategy is the only strategy that sets the out-of-service taint. The default is ResourceDeletion.
const taintingStrategy = "OutOfServiceTaint"

// fencing is what could be read of the cluster's fencing tool.
type fencing struct {
	// taintless are the templates that fence a node without the out-of-service taint.
	taintless []object
	unread    error
}

func readFencing(ctx context.Context, config *rest.Config) fencing {
	// RBAC refuses a list before the API server looks for the kind, so ask first whether the tool is installed.
	served, err := discovery.NewDiscoveryClientForConfig(config)
	if err == nil {
		_, err = served.ServerResourcesForGroupVersionWithContext(ctx, fenceTemplates.GroupVersion().String())
	}
	if err != nil {
		return fencing{}
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return fencing{unread: err}
	}
	templates, err := client.Resource(fenceTemplates).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return fencing{}
	} else if err != nil {
		return fencing{unread: err}
	}
	var found fencing
	for _, template := range templates.Items {
		strategy, _, _ := unstructured.NestedString(template.Object, "spec", "template", "spec", "remediationStrategy")
		if strategy != taintingStrategy {
			named := object{"fenceagentsremediationtemplate", template.GetNamespace(), template.GetName()}
			found.taintless = append(found.taintless, named)
		}
	}
	return found
}

// report gives only warnings: the tool is not ours, and a hold that stays loses no data.
func (f fencing) report(s *section) {
	if f.unread != nil {
		s.add(warning, "fence-agents-remediation is installed, but its templates could not be read: "+clip(f.unread.Error())+
			". A fenced node's holds end only if they have the remediationStrategy "+taintingStrategy+".")
	}
	if len(f.taintless) == 0 {
		return
	}
	patch := fmt.Sprintf(`{"spec":{"template":{"spec":{"remediationStrategy":%q}}}}`, taintingStrategy)
	var commands []command
	for _, template := range f.taintless {
		commands = append(commands, template.command("patch", "--type=merge", "-p", patch))
	}
	s.add(warning, "fence-agents-remediation sets no out-of-service taint with "+some(f.taintless)+
		". It deletes a fenced node's pods, but that node's holds stay, so the new pods cannot mount their volumes. "+
		"Set the remediationStrategy to "+taintingStrategy+":", commands...)
}
