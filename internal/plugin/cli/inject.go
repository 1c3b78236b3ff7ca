package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/csi-ordinal/csi-ordinal/internal/inject"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/manifest"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

func newInject(p *plugin) *cobra.Command {
	var input inputFlags
	var flags injectFlags
	var component string
	cmd := &cobra.Command{
		Use:   "inject -f FILE|DIR|- --image IMAGE",
		Short: "Add the proxy to a CSI driver's manifests",
		Long: `Add the proxy to a CSI driver's manifests. It needs no cluster. The manifests go to standard
output and a report to standard error.

On manifests that are already wrapped it is the upgrade: flags that are not given keep their
earlier values.`,
		Example: `  # Wrap a driver's manifests
  kubectl ordinal inject -f deploy/ --image IMAGE | kubectl apply -f -

  # Wrap a driver that is running
  kubectl get -n kube-system ds/csi-node deploy/csi-controller -o yaml |
    kubectl ordinal inject -f - --image IMAGE | kubectl apply -f -

  # Write a Kustomize Component for Argo CD or Flux
  kubectl kustomize base | kubectl ordinal inject -f - --image IMAGE --kustomize ordinal`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options := flags.options(cmd, p)
			options.DefaultNamespace = p.contextNamespace
			if cmd.Flags().Changed("kustomize") && component == "" {
				return errors.New("--kustomize needs a folder")
			}
			bundle, result, err := p.inject(input, options)
			if err != nil {
				return err
			}
			if component == "" {
				return p.emit(bundle, &result.Report)
			}
			if err := result.WriteComponent(component); err != nil {
				return err
			}
			fmt.Fprintf(p.ErrOut, "%sWrote a Component to %q. List it under components: in the kustomization that has the driver.\n", &result.Report, component)
			return nil
		},
	}
	input.addTo(cmd)
	flags.addTo(cmd)
	cmd.Flags().StringVar(&component, "kustomize", "", "write a Kustomize Component to this `folder`, in place of the manifests")
	cmd.Flags().Lookup("kustomize").Annotations = map[string][]string{cobra.BashCompSubdirsInDir: {}}
	return cmd
}

func (p *plugin) inject(input inputFlags, options inject.Options) (*manifest.Bundle, *inject.Result, error) {
	if err := options.Validate(); err != nil {
		return nil, nil, err
	}
	bundle, err := p.load(input)
	if err != nil {
		return nil, nil, err
	}
	result, err := inject.Inject(bundle, options)
	return bundle, result, err
}

// contextNamespace is where kubectl apply would put an object that names no namespace.
func (p *plugin) contextNamespace() (string, error) {
	namespace, _, err := p.config.ToRawKubeConfigLoader().Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return "default", nil
	}
	return namespace, err
}

// injectFlags are shared by inject and post-render.
type injectFlags struct {
	inject.Options
	user int64
}

func (f *injectFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Image, "image", "", "an `image` that has ordinal-proxy on its PATH (required)")
	flags.StringArrayVar(&f.PullSecrets, "pull-secret", nil, "the `name` of a Secret in the driver's namespace that pulls the image; may be repeated")
	flags.StringVar((*string)(&f.Mode), "mode", "", "observe or enforce (default observe)")
	flags.StringVar(&f.DriverName, "driver-name", "", "the CSI driver's `name`, where the input does not show it")
	flags.StringArrayVar(&f.DriverContainers, "driver-container", nil, "the `name` of the driver's container, where several could be it; may be repeated")
	flags.StringVar((*string)(&f.Method), "method", "", "how the driver leaves its socket: auto, mount (a private volume) or rename (default auto)")
	flags.StringVar(&f.Address, "csi-address", "", "the `path` that the sidecars dial, where the input does not show it")
	flags.StringVar(&f.KubeletDir, "kubelet-dir", "", "kubelet's root `folder`, where the input does not show it")
	flags.Int64Var(&f.user, "run-as-user", 0, "the `number` of the driver's user, where only its image knows it")
	flags.StringArrayVar(&f.ProxyArgs, "proxy-arg", nil, "one more `argument` for the proxy, such as --proxy-arg=--hold-wait=30s; may be repeated")
	flags.StringArrayVar(&f.Skip, "skip", nil, "leave this `workload` (NAME or KIND/NAME) as it is; may be repeated")
	completeWith(cmd, "mode", string(policy.Observe), string(policy.Enforce))
	completeWith(cmd, "method", string(wiring.Auto), string(wiring.Mount), string(wiring.Rename))
}

func (f *injectFlags) options(cmd *cobra.Command, p *plugin) inject.Options {
	options := f.Options
	options.Namespace = *p.config.Namespace
	if cmd.Flags().Changed("run-as-user") {
		options.RunAsUser = &f.user
	}
	return options
}
