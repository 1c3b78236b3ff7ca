package swap

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
)

func listPods(ctx context.Context, c client.Reader, namespace string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := c.List(ctx, &pods, client.InNamespace(namespace))
	return pods.Items, err
}

func podNamed(pods []corev1.Pod, name string) *corev1.Pod {
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == name }); i >= 0 {
		return &pods[i]
	}
	return nil
}

// strangers are the pods, other than its member's, that name a claim.
func strangers(pods []corev1.Pod, claim v1alpha1.SwapClaim) []corev1.Pod {
	return sift.Only(pods, func(pod corev1.Pod) bool {
		return pod.Name != claim.Member && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		})
	})
}

// checkUsers refuses a claim that a stranger names. Even a finished one keeps it from being deleted.
func checkUsers(pods []corev1.Pod, claim v1alpha1.SwapClaim) error {
	if others := strangers(pods, claim); len(others) > 0 {
		return refuse(ReasonClaim, "pod %s also uses claim %s; delete that pod first", others[0].Name, claim.Name)
	}
	return nil
}

func (s *survey) checkEviction(ctx context.Context) error {
	var pods []*corev1.Pod
	for _, m := range s.seats {
		if m.pod != nil && m.pod.DeletionTimestamp == nil {
			pods = append(pods, m.pod)
		}
	}
	return checkEviction(ctx, s.c, s.swap, pods)
}

// checkEviction asks whether each pod could be evicted alone, and then whether the budgets allow all at once.
func checkEviction(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap, pods []*corev1.Pod) error {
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
			return waiting("disruption budget %s to be counted", budget.Name)
		}
		if needed > budget.Status.DisruptionsAllowed {
			return refuse(ReasonBudget, "disruption budget %s allows %d of its pods to stop, and this needs %d", budget.Name, budget.Status.DisruptionsAllowed, needed)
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

func evict(ctx context.Context, c client.Client, pod *corev1.Pod, dryRun ...string) error {
	eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun, Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}}
	err := c.SubResource("eviction").Create(ctx, pod, eviction, &client.SubResourceCreateOptions{CreateOptions: client.CreateOptions{DryRun: dryRun}})
	if apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || (err != nil && strings.Contains(err.Error(), "more than one PodDisruptionBudget")) {
		return refuse(ReasonBudget, "pod %s cannot be evicted: %v", pod.Name, err)
	}
	return client.IgnoreNotFound(err)
}

// deletePod deletes pod and no successor of its name.
func deletePod(ctx context.Context, c client.Writer, pod *corev1.Pod) error {
	return client.IgnoreNotFound(c.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}))
}

// holdPod keeps the set from replacing pod. The label lets the controller find the pod should the swap be removed by force.
func (r *run) holdPod(ctx context.Context, pod *corev1.Pod) error {
	return lookup.Patch(ctx, r.Client, pod, func() {
		controllerutil.AddFinalizer(pod, v1alpha1.SwapFinalizer)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, v1alpha1.SwapLabel, string(r.swap.UID))
	})
}

func freePod(ctx context.Context, c client.Writer, pod *corev1.Pod) error {
	return client.IgnoreNotFound(lookup.Patch(ctx, c, pod, func() {
		controllerutil.RemoveFinalizer(pod, v1alpha1.SwapFinalizer)
		delete(pod.Labels, v1alpha1.SwapLabel)
	}))
}
