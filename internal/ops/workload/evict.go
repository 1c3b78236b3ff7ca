package workload

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// CheckEviction asks whether each pod could be evicted alone, and then whether the budgets allow all at once.
func CheckEviction(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, pods []*corev1.Pod) error {
	if swap.Spec.Stop == v1alpha1.Delete || len(pods) == 0 {
		return nil
	}
	var budgets policyv1.PodDisruptionBudgetList
	if err := c.List(ctx, &budgets, client.InNamespace(swap.Namespace)); err != nil {
		return err
	}
	for _, budget := range budgets.Items {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			continue // it selects nothing
		}
		var needed int32
		for _, pod := range pods {
			if selector.Matches(labels.Set(pod.Labels)) && counts(pod, &budget) {
				needed++
			}
		}
		if budget.Status.ObservedGeneration < budget.Generation && needed > 0 {
			return step.Waiting("disruption budget %s to be counted", budget.Name)
		}
		if needed > budget.Status.DisruptionsAllowed {
			return step.Refuse(reasons.Budget, "disruption budget %s allows %d of its pods to stop, and this needs %d", budget.Name, budget.Status.DisruptionsAllowed, needed)
		}
	}
	for _, pod := range pods {
		if err := evict(ctx, c, pod, metav1.DryRunAll); err != nil {
			return err
		}
	}
	return nil
}

// counts tells whether evicting pod would take from budget, by the API server's rules.
func counts(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget) bool {
	if lifecycle.PodEnded(pod) || pod.Status.Phase == corev1.PodPending {
		return false
	}
	policy, status := budget.Spec.UnhealthyPodEvictionPolicy, budget.Status
	spared := (policy != nil && *policy == policyv1.AlwaysAllow) || (status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0)
	return lifecycle.PodReady(pod) || !spared
}

// evict evicts pod and no successor of its name. It refuses if a disruption budget is in the way.
func evict(ctx context.Context, c client.Client, pod *corev1.Pod, dryRun ...string) error {
	eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun, Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}}
	err := c.SubResource("eviction").Create(ctx, pod, eviction, &client.SubResourceCreateOptions{CreateOptions: client.CreateOptions{DryRun: dryRun}})
	if apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || (err != nil && strings.Contains(err.Error(), "more than one PodDisruptionBudget")) {
		return step.Refuse(reasons.Budget, "pod %s cannot be evicted: %v", pod.Name, err)
	}
	return client.IgnoreNotFound(err)
}
