//go:build e2e

package e2e

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// nobody is the holder of a volume that has no hold.
const nobody = ""

// holds lists the holds on the driver's volumes. There are none while the product is not installed.
func (s *scene) holds() []v1alpha1.VolumeHold {
	s.t.Helper()
	var all v1alpha1.VolumeHoldList
	if err := api.List(context.Background(), &all); !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
		must(s.t, err)
	}
	var holds []v1alpha1.VolumeHold
	for _, hold := range all.Items {
		if hold.Spec.Driver == s.driver.name() {
			holds = append(holds, hold)
		}
	}
	return holds
}

// mountHold returns the zero hold if no node holds the volume.
func (s *scene) mountHold(v volume) v1alpha1.VolumeHold {
	s.t.Helper()
	for _, hold := range s.holds() {
		if hold.Spec.VolumeID == v.id && hold.Spec.Kind == v1alpha1.MountHold {
			return hold
		}
	}
	return v1alpha1.VolumeHold{}
}

func (s *scene) wantHolder(v volume, want string) {
	s.t.Helper()
	if got := s.mountHold(v).Spec.Node; got != want {
		s.t.Errorf("holder of %s = %q, want %q", v.pv, got, want)
	}
}

func (s *scene) awaitHolder(v volume, want string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("the holder of %s is %q", v.pv, want), func() error {
		if got := s.mountHold(v).Spec.Node; got != want {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}
