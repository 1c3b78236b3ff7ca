package cli

import (
	"github.com/spf13/cobra"

	"github.com/csi-ordinal/csi-ordinal/internal/inject"
)

func newUninject(p *plugin) *cobra.Command {
	var input inputFlags
	cmd := &cobra.Command{
		Use:   "uninject -f FILE|DIR|-",
		Short: "Take the proxy out of a CSI driver's manifests",
		Long: `Give back the manifests that went into inject. It needs no cluster. The manifests go to standard
output, and a report that says what is left to delete goes to standard error.`,
		Example: `  kubectl get -n kube-system ds/csi-node deploy/csi-controller -o yaml |
    kubectl ordinal uninject -f - | kubectl apply -f -`,
		RunE: func(*cobra.Command, []string) error {
			bundle, err := p.load(input)
			if err != nil {
				return err
			}
			report, err := inject.Uninject(bundle)
			if err != nil {
				return err
			}
			return p.emit(bundle, report)
		},
	}
	input.addTo(cmd)
	return cmd
}
