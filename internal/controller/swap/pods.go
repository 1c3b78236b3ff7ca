package swap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

func (r *run) Pods() tools.Pods {
	return tools.Pods{Client: r.Client, Swap: r.swap, Keys: r.keys, Save: r.Save}
}

func (r *run) Patience() time.Duration { return r.DriverErrorWait }

// hasTools takes a controller whose role is older than the tools image for one without it.
func (r *run) hasTools(ctx context.Context) (bool, error) {
	image, err := tools.Image(ctx, r.Client)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return image != "", err
}

// idlePod creates a pod that only runs, unless that exists.
func (r *run) idlePod(ctx context.Context, wanted tools.Pod) (*corev1.Pod, error) {
	wanted.Idle, wanted.AsMember = true, true
	pods, err := r.Pods().List(ctx)
	if pod := sift.Named(pods, wanted.Name); pod != nil || err != nil {
		return pod, err
	}
	return r.Pods().Create(ctx, wanted)
}

// awaitNodes returns nil once each member has a node. For a zone that has none, a Pending pod asks the autoscaler for one.
func (r *run) awaitNodes(ctx context.Context) error {
	if !slices.ContainsFunc(r.status.Members, func(m v1alpha1.SwapMember) bool { return m.Node == "" }) {
		return nil
	}
	members, err := r.Members(ctx)
	if err != nil {
		return err
	}
	nodes, zone := map[string]string{}, r.swap.Spec.To.Zone
	var wait error
	for _, m := range members {
		pod, err := r.idlePod(ctx, tools.Pod{Name: tools.PodName(r.swap, r.status.Member(m.Name), "node"), Member: m.Next.Pod, Zone: zone})
		if err != nil {
			return err
		}
		if pod.Spec.NodeName == "" {
			wait = step.Waiting("a node in zone %s, which pod %s asks for", zone, pod.Name)
		}
	}
	if wait != nil {
		return wait
	}
	for _, m := range members {
		// A new node may have its pod before it has the driver.
		nodes[m.Name], err = plan.AnotherNode(ctx, r.Client, r.swap, m.Name, nil)
		if step.Refused(err) {
			return step.Waiting("the new node to be fit for %s: %v", m.Name, err)
		} else if err != nil {
			return err
		}
	}
	for name, node := range nodes {
		r.status.Member(name).Node = node
	}
	return r.Save(ctx)
}

// TryMounts proves the attach and the mount while the members still run, and waits out a driver that restores lazily.
func (r *run) TryMounts(ctx context.Context) error {
	if !r.status.MountTried {
		if has, err := r.hasTools(ctx); !has {
			return err
		}
		members, err := r.Members(ctx)
		if err != nil {
			return err
		}
		if err := step.Together(ctx, members, r.tryMount); err != nil {
			return err
		}
		r.status.MountTried = true
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	return r.unmountNew(ctx)
}

// tryMount refuses only for what is wrong with a volume. A swap that works without the tools image must work with it.
func (r *run) tryMount(ctx context.Context, m workload.Member) error {
	planned := r.status.Member(m.Name)
	_, mounts := tools.Mounts(r.swap, m.Name)
	pod, err := r.idlePod(ctx, tools.Pod{Name: tools.PodName(r.swap, planned, "mount"), Member: m.Next.Pod, Node: planned.Node, Targets: mounts})
	if step.Refused(err) {
		r.warnNotMounted(m.Name, err.Error())
		return nil
	}
	if err != nil || pod.Status.Phase == corev1.PodRunning {
		return err
	}
	trouble, err := r.Pods().Diagnose(ctx, pod)
	switch {
	case err != nil:
		return err
	case lifecycle.PodEnded(pod), trouble.Kind == tools.NoImage, trouble.Kind == tools.NoPlace && time.Since(pod.CreationTimestamp.Time) > r.Patience():
		r.warnNotMounted(m.Name, fmt.Sprintf("pod %s did not run: %s", pod.Name, cmp.Or(trouble.Message, pod.Status.Message, "it has ended")))
		return nil
	case r.HasLasted(r.status.Claim(mounts[0].Volume), trouble.Message):
		return step.Refuse(reasons.Driver, "a new volume of %s cannot be mounted on node %s: %s", m.Name, planned.Node, trouble.Message)
	}
	return trouble.Wait(pod)
}

func (r *run) warnNotMounted(member, why string) {
	r.warn("The new volumes of "+member+" were not mounted on trial", fmt.Sprintf(", since %.1000s.", why))
}

// unmountNew returns nil once the swap's pods have gone, and no node has a new volume.
func (r *run) unmountNew(ctx context.Context) error {
	if err := r.Pods().RemoveAll(ctx); err != nil {
		return err
	}
	return r.each(ctx, r.checkNewReleased)
}

func (r *run) checkNewReleased(ctx context.Context, planned *v1alpha1.SwapClaim) error {
	pv, err := step.NeedVolume(ctx, r.Client, planned.NewVolume)
	if err != nil {
		return err
	}
	return r.awaitRelease(ctx, pv, noMover)
}
