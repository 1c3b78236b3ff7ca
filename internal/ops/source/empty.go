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

func (empty) Traits() Traits                                           { return Traits{Relocates: true} }
func (s empty) Choose(ctx context.Context, one *Claim) error           { return chooseClass(ctx, s.c, one) }
func (empty) Check(context.Context, []*Claim) (Findings, error)        { return Findings{}, nil }
func (empty) Prepare(ctx context.Context, r Run) error                 { return r.MakeVolumes(ctx) }
func (empty) AwaitStop(context.Context) error                          { return nil }
func (empty) Copy(context.Context, Run) error                          { return nil }
func (empty) CheckNew(context.Context, Run, *v1alpha1.SwapClaim) error { return nil }
func (empty) Finish(context.Context, map[string]string) error          { return nil }
func (empty) Describe(planned *v1alpha1.SwapClaim) string              { return SnapshotOf(planned).Describe() }

func (empty) LockNew(ctx context.Context, r Run, planned *v1alpha1.SwapClaim, pv *corev1.PersistentVolume) error {
	return r.LockMade(ctx, planned, pv)
}
