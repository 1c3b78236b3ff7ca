package swap

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/health"
	"github.com/csi-ordinal/csi-ordinal/internal/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/member"
	"github.com/csi-ordinal/csi-ordinal/internal/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/report"
)

// AutoMoveConfig is what auto-move needs of the controller.
type AutoMoveConfig struct {
	Client client.Client
	Cache  client.Reader
	Events record.EventRecorder
	// After is how long a pod has to be stranded.
	After time.Duration
}

// AddAutoMove makes mgr move, with its data, a member that only its volume's zone keeps from running.
func AddAutoMove(mgr manager.Manager, c AutoMoveConfig) error {
	return builder.ControllerManagedBy(mgr).Named("auto-move").For(&appsv1.StatefulSet{}).Complete(reconcile.Func(c.reconcile))
}

// reconcile polls the pods of an annotated set that is short of ready members, so no pod is cached.
func (c AutoMoveConfig) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	set, err := lookup.Find[appsv1.StatefulSet](ctx, c.Cache, request.Namespace, request.Name)
	if set == nil || !policy.Annotations(set.Annotations).True(v1alpha1.AutoMoveAnnotation) || set.Status.ReadyReplicas >= set.Status.Replicas {
		return reconcile.Result{}, err
	}
	if err := c.moveOne(ctx, set); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: c.After / 10}, nil
}

func (c AutoMoveConfig) moveOne(ctx context.Context, set *appsv1.StatefulSet) error {
	var swaps v1alpha1.VolumeSwapList
	if err := c.Client.List(ctx, &swaps, client.InNamespace(set.Namespace)); err != nil {
		return err
	}
	if slices.ContainsFunc(swaps.Items, func(s v1alpha1.VolumeSwap) bool {
		return s.Spec.StatefulSet == set.Name && s.Status.Step != v1alpha1.StepDone
	}) {
		return nil
	}
	pods, err := listPods(ctx, c.Client, set.Namespace)
	for _, pod := range lookup.Pointers(pods) {
		ordinal, numbered := member.ParseOrdinal(pod.Labels[appsv1.PodIndexLabel])
		if numbered && metav1.IsControlledBy(pod, set) && c.stranded(pod) {
			if started, err := c.move(ctx, member.Member{Set: set, Ordinal: ordinal}); started || err != nil {
				return err
			}
		}
	}
	return err
}

func (c AutoMoveConfig) stranded(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable &&
			placement.BlamesVolume(condition.Message) && time.Since(condition.LastTransitionTime.Time) >= c.After
	})
}

func (c AutoMoveConfig) move(ctx context.Context, m member.Member) (started bool, err error) {
	swap := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: m.Set.Namespace}, Spec: v1alpha1.SwapSpec{
		StatefulSet: m.Set.Name, Ordinals: []int32{m.Ordinal}, From: v1alpha1.SwapSource{Current: true}, Replaces: map[string]types.UID{},
	}}
	// The name comes from the volumes, so a move that has failed is not made again while its swap exists.
	sum := sha256.New()
	for _, template := range m.Set.Spec.VolumeClaimTemplates {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Client, m.Set.Namespace, m.ClaimName(template.Name))
		if claim == nil {
			return false, err
		}
		swap.Spec.Replaces[claim.Name] = claim.UID
		_, _ = fmt.Fprintln(sum, claim.Spec.VolumeName)
	}
	swap.Name = fmt.Sprintf("%s-auto-%x", m.Name(), sum.Sum(nil)[:4])

	helps, err := moveHelps(ctx, c.Client, swap)
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		c.Events.Eventf(m.Set, corev1.EventTypeWarning, string(report.AutoMove), "%s is stranded, and cannot be moved: %s", m.Name(), refused.Message)
		return false, nil
	} else if !helps {
		return false, err
	}
	if err := c.Client.Create(ctx, swap); apierrors.IsAlreadyExists(err) {
		c.Events.Eventf(m.Set, corev1.EventTypeWarning, string(report.AutoMove),
			"%s is stranded, and swap %s has tried to move it once; to try again, run: kubectl delete volumeswap -n %s %[2]s", m.Name(), swap.Name, swap.Namespace)
		return false, nil
	} else if err != nil {
		return false, err
	}
	c.Events.Eventf(m.Set, corev1.EventTypeNormal, string(report.AutoMove), "%s is stranded by its volume's zone; swap %s moves it with its data", m.Name(), swap.Name)
	return true, nil
}

// moveHelps is true if the pod fits elsewhere, and on no node that reaches its volumes. If it seems
// to fit on one, something else keeps it Pending. It gives swap a destination where any would not do.
func moveHelps(ctx context.Context, c client.Client, swap *v1alpha1.VolumeSwap) (bool, error) {
	s, err := read(ctx, c, swap)
	if err != nil {
		return false, err
	}
	if _, err := s.plan(ctx); err != nil {
		return false, err
	}
	m := s.seats[0]
	if near, err := s.firstWithRoom(ctx, m, func(node *corev1.Node) bool { return m.reachesOld(node) && s.serves(m, node) }); near != nil || err != nil {
		return false, err
	}
	// A member that is moved to where the scheduler will not put it stays down even once its old node is back.
	if affinity := s.set.Spec.Template.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		return false, refuse(ReasonNoNode, "it has a required pod affinity, which auto-move does not weigh; choose a zone, and run: kubectl ordinal move -n %s %s --zone ZONE", swap.Namespace, m.Name())
	}
	spread := placement.Spreads(&s.set.Spec.Template, s.world.nodes, slices.DeleteFunc(lookup.Pointers(s.pods), health.PodEnded))
	if spread(m.node) {
		return true, nil
	}
	other, err := s.firstWithRoom(ctx, m, func(node *corev1.Node) bool { return spread(node) && s.serves(m, node) && m.reachesSource(node) })
	if other == nil {
		return false, cmp.Or(err, refuse(ReasonNoNode, "its topology spread constraints allow no other node that has room"))
	}
	swap.Spec.To = &v1alpha1.Destination{Node: other.Name}
	return true, nil
}
