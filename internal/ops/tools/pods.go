package tools

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// Pods creates and removes the pods of one swap.
type Pods struct {
	// Client reads live.
	Client client.Client
	Swap   *v1alpha1.VolumeSwap
	Keys   *Keys
	// Save stores the swap's status.
	Save func(context.Context) error
}

// List returns the swap's pods.
func (p Pods) List(ctx context.Context) ([]*corev1.Pod, error) {
	var pods corev1.PodList
	err := p.Client.List(ctx, &pods, client.InNamespace(p.Swap.Namespace), client.MatchingLabels{v1alpha1.MoverLabel: string(p.Swap.UID)})
	return lookup.Pointers(pods.Items), err
}

// Create creates a pod, and the key that it needs. It refuses if the tools image is not installed, or admission turns the pod down.
func (p Pods) Create(ctx context.Context, wanted Pod) (*corev1.Pod, error) {
	p.Swap.Status.HasPods = true
	if err := p.Save(ctx); err != nil {
		return nil, err
	}
	if !wanted.Idle {
		key, err := p.Keys.of(ctx, p.Client, p.Swap)
		if err != nil {
			return nil, err
		}
		if err := p.Client.Create(ctx, newSecret(ownMeta(p.Swap, secretName(p.Swap)), key)); client.IgnoreAlreadyExists(err) != nil {
			return nil, notAdmitted("the Secret with the movers' key", err)
		}
	}
	return p.create(ctx, wanted)
}

// Admitted tells whether the namespace would take a pod.
func (p Pods) Admitted(ctx context.Context, wanted Pod) (bool, error) {
	_, err := p.create(ctx, wanted, client.DryRunAll)
	if step.Refused(err) {
		return false, nil
	}
	return err == nil, err
}

func (p Pods) create(ctx context.Context, wanted Pod, options ...client.CreateOption) (*corev1.Pod, error) {
	image, err := Image(ctx, p.Client)
	if err != nil {
		return nil, err
	}
	if image == "" {
		return nil, step.Refuse(reasons.NoTools, "the tools image is no longer installed; %s", HowToAdd)
	}
	pod, err := createWithinQuota(ctx, p.Client, wanted.build(p.Swap, image), options...)
	if err != nil {
		return nil, notAdmitted("pod "+pod.Name, err)
	}
	return pod, nil
}

// createWithinQuota gives the pod limits if the namespace's quota wants them.
func createWithinQuota(ctx context.Context, c client.Writer, pod *corev1.Pod, options ...client.CreateOption) (*corev1.Pod, error) {
	limited := withLimits(pod)
	err := c.Create(ctx, pod, options...)
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "must specify limits.") {
		return limited, c.Create(ctx, limited, options...)
	}
	return pod, err
}

func notAdmitted(what string, err error) error {
	switch {
	case step.OverQuota(err):
		return step.Refuse(reasons.Quota, "there is no room for %s; raise the quota: %v", what, err)
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return step.Refuse(reasons.Mover, "%s is not admitted; exempt what has the label %s from the rule or the webhook: %v", what, v1alpha1.MoverLabel, err)
	}
	return err
}

// Dial returns a client for the swap's movers.
func (p Pods) Dial(ctx context.Context) (*moverapi.Client, error) {
	key, err := p.Keys.of(ctx, p.Client, p.Swap)
	if err != nil {
		return nil, err
	}
	return moverapi.NewClient(key)
}

// RemoveAll returns nil once the swap has no pod and no Secret.
func (p Pods) RemoveAll(ctx context.Context) error {
	status := &p.Swap.Status
	if !status.HasPods && status.Step != v1alpha1.StepPutBack { // an older controller drops the field, and puts the swap back
		return nil
	}
	pods, err := p.List(ctx)
	status.HasPods = status.HasPods || len(pods) > 0
	if err != nil || !status.HasPods {
		return err
	}
	if err := p.Remove(ctx, pods); err != nil {
		return err
	}
	if err := deleteSecret(ctx, p.Client, p.Swap); err != nil {
		return err
	}
	status.HasPods = false
	return nil
}

// RemoveUnmounted is [Pods.RemoveAll] for pods whose volumes are known to be unmounted. It does not wait for kubelet.
func (p Pods) RemoveUnmounted(ctx context.Context) error {
	if !p.Swap.Status.HasPods {
		return nil
	}
	pods, err := p.List(ctx)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if err := DeletePod(ctx, p.Client, pod, client.GracePeriodSeconds(0)); err != nil {
			return err
		}
	}
	return p.RemoveAll(ctx)
}

// Remove deletes pods, and waits if there are any.
func (p Pods) Remove(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		force, err := p.mayForce(ctx, pod)
		switch {
		case err != nil:
		case force:
			err = DeletePod(ctx, p.Client, pod, client.GracePeriodSeconds(0))
		case pod.DeletionTimestamp == nil:
			err = DeletePod(ctx, p.Client, pod)
		}
		if err != nil {
			return err
		}
	}
	if len(pods) > 0 {
		return step.Waiting("pod %s to go", pods[0].Name)
	}
	return nil
}

// DeletePod deletes pod, and no successor of its name. It is no error if pod has gone already.
func DeletePod(ctx context.Context, c client.Writer, pod *corev1.Pod, options ...client.DeleteOption) error {
	return client.IgnoreNotFound(c.Delete(ctx, pod, append(options, client.Preconditions{UID: &pod.UID})...))
}

// mayForce is true for a pod whose kubelet cannot confirm its end, in a swap that is put back.
// Such a pod only reads the old volumes, and no member will get the volumes that it writes.
func (p Pods) mayForce(ctx context.Context, pod *corev1.Pod) (bool, error) {
	if p.Swap.Status.Step != v1alpha1.StepPutBack {
		return false, nil
	}
	node, err := lookup.Find[corev1.Node](ctx, p.Client, "", pod.Spec.NodeName)
	return node == nil || !lifecycle.NodeReady(node), err
}
