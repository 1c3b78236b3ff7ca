package source

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/profile"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/tools"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/workload"
)

// copier is one look at one member's copy. This file keeps its movers running.
type copier struct {
	c       client.Client
	swap    *v1alpha1.VolumeSwap
	run     Run
	member  workload.Member
	planned *v1alpha1.SwapMember
	state   *v1alpha1.MemberCopy
	// pods are all those of the swap.
	pods []*corev1.Pod
}

// addresses are those of a member's movers. receiver is empty if one pod does both ends.
type addresses struct{ sender, receiver string }

// lostError says why a member's movers have to be replaced.
type lostError string

func (e lostError) Error() string { return string(e) }

// podName changes with each restart.
func (c *copier) podName(role string) string {
	return tools.PodName(c.swap, c.planned, fmt.Sprintf("r%d-%s", c.state.Restarts, role))
}

// earlierMovers are the member's pods from before the last restart.
func (c *copier) earlierMovers() []*corev1.Pod {
	return sift.Only(c.pods, func(pod *corev1.Pod) bool {
		return strings.HasPrefix(pod.Name, tools.PodName(c.swap, c.planned, "")) && !strings.HasPrefix(pod.Name, c.podName(""))
	})
}

// wanted has the sender first. With no sources, the sender only proves that a pod on its node can run and reach the receiver.
func (c *copier) wanted(withSources bool) []tools.Pod {
	sources, targets := tools.Mounts(c.swap, c.member.Name)
	like, asMember := c.member.Next.Pod, c.state.AsMember
	sender := tools.Pod{Name: c.podName("send"), Member: like, AsMember: asMember, Node: c.state.SourceNode, Sources: sources}
	receiver := tools.Pod{Name: c.podName("receive"), Member: like, AsMember: asMember, Node: c.planned.Node, Targets: targets}
	switch {
	case !withSources:
		sender.Name, sender.Sources = c.podName("link"), nil
	case !c.state.Cold && !asMember && sender.Node == receiver.Node: // the member's fsGroup would apply to the sources too
		sender.Name, sender.Targets = c.podName("both"), targets
		return []tools.Pod{sender}
	}
	return []tools.Pod{sender, receiver}
}

// start returns once the movers run. It returns a [lostError] if one has ended or gone.
func (c *copier) start(ctx context.Context, withSources bool) (addresses, error) {
	if err := c.checkNodes(ctx); err != nil {
		return addresses{}, err
	}
	// Two receivers must never write to one volume.
	if err := c.run.Pods().Remove(ctx, c.earlierMovers()); err != nil {
		return addresses{}, err
	}
	if err := c.chooseIdentity(ctx); err != nil {
		return addresses{}, err
	}
	var found [2]string
	var wait error
	for i, one := range c.wanted(withSources) {
		pod, err := c.ensure(ctx, one)
		switch {
		case err != nil:
			return addresses{}, err
		case pod.Status.Phase == corev1.PodRunning && pod.Status.PodIP != "":
			found[i] = net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(moverapi.Port))
		case !step.Refused(wait):
			wait = c.whyPending(ctx, pod, len(one.Sources) > 0)
		}
	}
	return addresses{found[0], found[1]}, wait
}

func (c *copier) checkNodes(ctx context.Context) error {
	for _, name := range sift.Unique([]string{c.state.SourceNode, c.planned.Node}) {
		node, err := lookup.Find[corev1.Node](ctx, c.c, "", name)
		if err != nil {
			return err
		}
		if node == nil || !lifecycle.NodeReady(node) {
			return step.Refuse(reasons.NodeDown, "node %s, which the copy of %s needs, is not Ready or has gone; try again once that is mended", name, c.member.Name)
		}
	}
	return nil
}

// chooseIdentity takes root, which can copy every file, wherever the namespace admits that.
func (c *copier) chooseIdentity(ctx context.Context) error {
	if c.state.AsMember || len(c.state.Movers) > 0 {
		return nil
	}
	admitted, err := c.run.Pods().Admitted(ctx, tools.Pod{Name: c.podName("trial"), Member: c.member.Next.Pod, Node: c.planned.Node})
	if err != nil {
		return err
	}
	c.state.AsMember = !admitted
	return nil
}

// ensure creates a pod unless the swap has done so before.
func (c *copier) ensure(ctx context.Context, wanted tools.Pod) (pod *corev1.Pod, err error) {
	pod = sift.Named(c.pods, wanted.Name)
	i := slices.IndexFunc(c.state.Movers, func(m v1alpha1.Mover) bool { return m.Name == wanted.Name })
	switch {
	case i >= 0 && (pod == nil || pod.UID != c.state.Movers[i].UID), pod != nil && pod.DeletionTimestamp != nil:
		return nil, lostError("pod " + wanted.Name + " was deleted")
	case pod != nil && lifecycle.PodEnded(pod):
		return nil, lostError("pod " + wanted.Name + " has ended" + lastWords(pod))
	case pod == nil:
		if pod, err = c.run.Pods().Create(ctx, wanted); err != nil {
			return nil, err
		}
	}
	if i < 0 {
		c.state.Movers = append(c.state.Movers, v1alpha1.Mover{Name: pod.Name, UID: pod.UID})
	}
	return pod, nil
}

// lastWords is why a pod has ended, as the end of a sentence.
func lastWords(pod *corev1.Pod) string {
	why := pod.Status.Message
	for _, container := range pod.Status.ContainerStatuses {
		if end := container.State.Terminated; end != nil {
			why = cmp.Or(why, strings.TrimSpace(fmt.Sprintf("%s, exit code %d. %.300s", end.Reason, end.ExitCode, end.Message)))
		}
	}
	if why == "" {
		return ""
	}
	return " (" + why + ")"
}

// whyPending waits for a mover, or gives up once its trouble has lasted.
func (c *copier) whyPending(ctx context.Context, pod *corev1.Pod, hasSources bool) error {
	trouble, err := c.run.Pods().Diagnose(ctx, pod)
	// An attach may wait for the detach from another node, which Kubernetes forces only after six minutes.
	age, short, long := time.Since(pod.CreationTimestamp.Time), c.run.Patience(), 10*c.run.Patience()
	switch {
	case err != nil:
		return err
	case trouble.Kind == tools.NoImage && age > short:
		return step.Refuse(reasons.NoTools, "pod %s cannot start from the tools image %s; correct --tools-image, or give the member's pods a pull secret for it: %s",
			pod.Name, pod.Spec.Containers[0].Image, trouble.Message)
	case trouble.Kind == tools.NoPlace && age > long:
		return step.Refuse(reasons.Mover, "pod %s cannot be scheduled; make room for it: %s", pod.Name, trouble.Message)
	case trouble.Kind == tools.NoMount && age > long && hasSources && !c.state.Cold:
		return step.Refuse(reasons.Mover, "pod %s cannot mount a volume; if the driver mounts a volume for one pod only, "+
			"add %s=true to the annotation %s on its CSIDriver: %s",
			pod.Name, profile.MountsOnce, v1alpha1.ProfileAnnotation, trouble.Message)
	case trouble.Kind == tools.NoMount && age > long:
		return step.Refuse(reasons.Mover, "pod %s cannot mount a volume: %s", pod.Name, trouble.Message)
	}
	return trouble.Wait(pod)
}
