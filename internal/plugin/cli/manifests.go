package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/deploy"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/inject"
)

func newManifests(p *plugin) *cobra.Command {
	var image, toolsImage string
	cmd := &cobra.Command{
		Use:   "manifests --image IMAGE [--tools-image IMAGE]",
		Short: "Print the CRDs, roles, policy and controller",
		Long: `Print the CRDs, the roles, the admission policies and the controller, in an order fit for one
kubectl apply. It needs no cluster. The controller runs in the namespace csi-ordinal.
With --tools-image, the controller may also run the pods that copy a volume.`,
		Example:           `  kubectl ordinal manifests --image IMAGE | kubectl apply -f -`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if image == "" {
				return errors.New("give --image, an image that has ordinal-controller on its PATH")
			}
			if namespace := *p.config.Namespace; namespace != "" && namespace != v1alpha1.ControllerNamespace {
				return errors.New("the controller runs in the namespace csi-ordinal; leave --namespace out")
			}
			if err := (inject.Options{Image: image}).Validate(); err != nil {
				return err
			}
			manifests, err := deploy.Render(image)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("tools-image") {
				if (inject.Options{Image: toolsImage}).Validate() != nil {
					return fmt.Errorf("--tools-image %q is not an image's name", toolsImage)
				}
				tools, err := deploy.RenderTools(toolsImage)
				if err != nil {
					return err
				}
				manifests += "---\n" + tools
			}
			_, err = io.WriteString(p.Out, manifests)
			return err
		},
	}
	cmd.Flags().StringVar(&image, "image", "", "an `image` that has ordinal-controller on its PATH (required)")
	cmd.Flags().StringVar(&toolsImage, "tools-image", "", "an `image` that has ordinal-mover and rsync on its PATH, which lets a move copy any volume")
	return cmd
}
