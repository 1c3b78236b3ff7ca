package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/deploy"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
)

// policyVersions are those in which clusters serve MutatingAdmissionPolicy.
var policyVersions = []string{"v1", "v1beta1"}

func newManifests(p *plugin) *cobra.Command {
	var chosen deploy.Installation
	cmd := &cobra.Command{
		Use:   "manifests --image IMAGE [--tools-image IMAGE]",
		Short: "Print the CRDs, roles, policy and controller",
		Long: `Print the CRDs, the roles, the admission policies and the controller, in an order fit for one
kubectl apply. It needs no cluster. The controller runs in the namespace csi-ordinal, or with -n in
a namespace that you have created.
With --tools-image, the controller may also run the pods that copy a volume.`,
		Example:           `  kubectl ordinal manifests --image IMAGE | kubectl apply -f -`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen.Namespace = *p.config.Namespace
			chosen.PullSecrets = slices.DeleteFunc(chosen.PullSecrets, func(name string) bool { return name == "" })
			if err := checkInstallation(cmd, chosen); err != nil {
				return err
			}
			manifests, err := chosen.Render()
			if err != nil {
				return err
			}
			_, err = io.WriteString(p.Out, manifests)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&chosen.Image, "image", "", "an `image` that has ordinal-controller on its PATH (required)")
	flags.StringVar(&chosen.ToolsImage, "tools-image", "", "an `image` that has ordinal-mover and rsync on its PATH, which lets a move copy any volume")
	flags.StringArrayVar(&chosen.PullSecrets, "pull-secret", nil, "the `name` of a Secret in the controller's namespace that pulls its image; may be repeated")
	flags.StringVar(&chosen.PopulatePolicy, "populate-policy", "",
		"add the policy that sends the new PVCs of labelled namespaces to the populator, in this API `version`: v1, or v1beta1 before Kubernetes 1.36")
	flags.Lookup("populate-policy").NoOptDefVal = policyVersions[0]
	completeWith(cmd, "populate-policy", policyVersions...)
	return cmd
}

func checkInstallation(cmd *cobra.Command, chosen deploy.Installation) error {
	if chosen.Image == "" {
		return errors.New("give --image, an image that has ordinal-controller on its PATH")
	}
	if cmd.Flags().Changed("tools-image") && (inject.Options{Image: chosen.ToolsImage}).Validate() != nil {
		return fmt.Errorf("--tools-image %q is not an image's name", chosen.ToolsImage)
	}
	if cmd.Flags().Changed("populate-policy") && !slices.Contains(policyVersions, chosen.PopulatePolicy) {
		return fmt.Errorf("--populate-policy=%q is neither v1 nor v1beta1; give the version that kubectl api-resources shows for MutatingAdmissionPolicy",
			chosen.PopulatePolicy)
	}
	return inject.Options{Image: chosen.Image, Choices: inject.Choices{Namespace: chosen.Namespace, PullSecrets: chosen.PullSecrets}}.Validate()
}
