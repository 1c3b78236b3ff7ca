package inject

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/inject/wiring"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// Options are the flags of inject.
type Options struct {
	Image string
	Choices
	DriverContainers []string
	Skip             []string // NAME or KIND/NAME

	// DefaultNamespace is asked only if neither a pod nor Choices names a namespace.
	DefaultNamespace func() (string, error)
}

// Choices are the options that a wrapped pod remembers, so that an upgrade needs only the new image.
type Choices struct {
	Mode       policy.Mode   `json:"mode,omitempty"`
	Namespace  string        `json:"namespace,omitempty"`
	DriverName string        `json:"driverName,omitempty"`
	Method     wiring.Method `json:"method,omitempty"`
	Address    string        `json:"csiAddress,omitempty"`
	KubeletDir string        `json:"kubeletDir,omitempty"`
	RunAsUser  *int64        `json:"runAsUser,omitempty"`
	ProxyArgs  []string      `json:"proxyArgs,omitempty"`
	// PullSecrets name Secrets in the pod's namespace, with which the proxy's image is pulled.
	PullSecrets []string `json:"pullSecrets,omitempty"`
}

// or fills what c leaves open from earlier.
func (c Choices) or(earlier Choices) Choices {
	return Choices{
		Mode:        cmp.Or(c.Mode, earlier.Mode),
		Namespace:   cmp.Or(c.Namespace, earlier.Namespace),
		DriverName:  cmp.Or(c.DriverName, earlier.DriverName),
		Method:      cmp.Or(c.Method, earlier.Method),
		Address:     cmp.Or(c.Address, earlier.Address),
		KubeletDir:  cmp.Or(c.KubeletDir, earlier.KubeletDir),
		RunAsUser:   cmp.Or(c.RunAsUser, earlier.RunAsUser),
		ProxyArgs:   listOr(c.ProxyArgs, earlier.ProxyArgs),
		PullSecrets: listOr(c.PullSecrets, earlier.PullSecrets),
	}
}

// listOr is for a flag that may be repeated. An empty value stands for none.
func listOr(given, earlier []string) []string {
	if len(given) == 0 {
		given = earlier
	}
	// Nil if none is left, so that the record leaves the choice out.
	return append([]string(nil), sift.Only(given, func(value string) bool { return value != "" })...)
}

// Validate checks the options alone, so that a mistake shows before any input is waited for.
func (o Options) Validate() error {
	switch {
	case o.Image == "":
		return errors.New("give --image, an image that has ordinal-proxy on its PATH")
	case strings.ContainsFunc(o.Image, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }):
		return fmt.Errorf("--image %q is not an image's name", o.Image)
	}
	return o.validate()
}

func (c Choices) validate() error {
	switch {
	case !slices.Contains([]policy.Mode{"", policy.Observe, policy.Enforce}, c.Mode):
		return fmt.Errorf("--mode %q is neither observe nor enforce", c.Mode)
	case !slices.Contains([]wiring.Method{"", wiring.Auto, wiring.Mount, wiring.Rename}, c.Method):
		return fmt.Errorf("--method %q is none of auto, mount and rename", c.Method)
	case c.Namespace != "" && len(validation.IsDNS1123Label(c.Namespace)) > 0:
		return fmt.Errorf("--namespace %q is not a namespace's name", c.Namespace)
	case c.DriverName != "" && !isDriverName(c.DriverName):
		return fmt.Errorf("--driver-name %q is not a CSI driver's name, such as disk.example.com", c.DriverName)
	case c.KubeletDir != "" && !path.IsAbs(c.KubeletDir):
		return fmt.Errorf("--kubelet-dir %q is not an absolute path", c.KubeletDir)
	case c.RunAsUser != nil && (*c.RunAsUser < 0 || *c.RunAsUser > math.MaxInt32):
		return fmt.Errorf("--run-as-user %d is not a user's number", *c.RunAsUser)
	}
	if _, err := endpoint.Parse(c.Address); c.Address != "" && err != nil {
		return fmt.Errorf("--csi-address: %w", err)
	}
	for _, name := range c.PullSecrets {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("--pull-secret %q is not a Secret's name; give one name, and repeat the flag for more", name)
		}
	}
	for _, arg := range c.ProxyArgs {
		name, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(name, "-") && slices.Contains([]string{"listen", "csi-address", "mode", "node-name"}, strings.TrimLeft(name, "-")) {
			return fmt.Errorf("--proxy-arg %q is a flag that inject sets itself", arg)
		}
	}
	return nil
}
