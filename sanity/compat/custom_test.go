//go:build compat

package compat

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

// A version that does not know from.custom must not drop the class, the size or the method, and move the member anyway.
func TestLastReleaseNeverRunsACustomSwapAsAPlainMove(t *testing.T) {
	wantRefusedByLastRelease(t, func(s *stage.Scene, move *v1alpha1.VolumeSwap) {
		move.Spec.From = v1alpha1.CustomSource{Current: true, StorageClasses: map[string]string{"data-db-0": s.AddClass("fast")}}.Source()
	})
}

// Nor must it take a Deployment for the set of the same name.
func TestLastReleaseRefusesASwapOfAnotherWorkload(t *testing.T) {
	wantRefusedByLastRelease(t, func(_ *stage.Scene, move *v1alpha1.VolumeSwap) {
		move.Spec.StatefulSet, move.Spec.Ordinals = "", nil
		move.Spec.Workload = &v1alpha1.Workload{Kind: v1alpha1.DeploymentWorkload, Name: "db"}
	})
}

func wantRefusedByLastRelease(t *testing.T, change func(*stage.Scene, *v1alpha1.VolumeSwap)) {
	released, current := rig.Must(released())(t), rig.Must(current())(t)
	begin := func(t *testing.T, crds tree) (*stage.Scene, stage.State, *v1alpha1.VolumeSwap) {
		c := rig.Must(stage.Start(stage.Options{Deploy: crds.deploy()}))(t)
		t.Cleanup(c.Stop)
		t.Setenv("ORDINAL_CONTROLLER", released.program("ordinal-controller"))
		t.Cleanup(rig.Must(c.StartController())(t))
		s := c.NewScene(t, fakenode.Driver{}, 1)
		s.Run(s.DB)
		move, _ := s.NewMove(0)
		change(s, move)
		return s, s.State(), move
	}

	t.Run("its CRD", func(t *testing.T) {
		s, before, move := begin(t, released)
		if err := s.API.Create(t.Context(), move); !apierrors.IsInvalid(err) {
			t.Fatalf("creating the swap = %v, want Invalid", err)
		}
		s.WantUntouched(before)
	})
	t.Run("its controller with our CRD", func(t *testing.T) {
		s, before, move := begin(t, current)
		s.Fails(move)
		s.WantUntouched(before)
	})
}
