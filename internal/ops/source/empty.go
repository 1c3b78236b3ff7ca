package source

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// empty gives the members empty volumes. The other sources embed it, and replace what they do differently.
type empty struct {
	c    client.Client
	swap *v1alpha1.VolumeSwap
}

func (s empty) Traits() Traits                                         { return Traits{Relocates: s.relocates()} }
func (s empty) Choose(ctx context.Context, one *Claim) error           { return s.chooseClass(ctx, one) }
func (empty) Check(context.Context, []*Member) (Findings, error)       { return Findings{}, nil }
func (empty) StillPrepared(context.Context, Run) (bool, error)         { return true, nil }
func (empty) AwaitStop(context.Context) error                          { return nil }
func (empty) Copy(context.Context, Run) error                          { return nil }
func (empty) Spoil(Run)                                                {}
func (empty) CheckNew(context.Context, Run, *v1alpha1.SwapClaim) error { return nil }
func (empty) Finish(context.Context, map[string]string) error          { return nil }
func (empty) Describe(planned *v1alpha1.SwapClaim) string              { return SnapshotOf(planned).Describe() }

// relocates is false for a move to another class or size: with no place named, its member stays where it is.
func (s empty) relocates() bool { return !s.swap.Spec.From.Data().Reshapes() }

func (empty) Prepare(ctx context.Context, r Run) error {
	if err := r.MakeVolumes(ctx); err != nil {
		return err
	}
	return r.TryMounts(ctx)
}

func (empty) LockNew(ctx context.Context, r Run, planned *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	return r.LockMade(ctx, planned, pv)
}
