// Package automove starts a move for a member that only its volume's zone keeps from running.
package automove

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/csi-ordinal/csi-ordinal/internal/api/reasons"
	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/controller/watches"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/plan"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/step"
)

// Config is what auto-move needs of the controller.
type Config struct {
	Client client.Client
	Cache  watches.Cache
	Events record.EventRecorder
	// After is how long a pod has to be stranded. It is also the first wait after a move that failed.
	After time.Duration
}

// autoPrepareDeadline is long, because the first snapshot of a large disk can take hours and stops nothing.
const autoPrepareDeadline v1alpha1.Duration = "24h"

type autoMover struct {
	Config
	// announced has the UIDs of failed swaps whose next try has had its Event. An Event
	// at every look would use up the set's allowance, and later ones would be dropped.
	announced *lru.Cache
}

// Add makes mgr move, with its data, a member that only its volume's zone keeps from running.
func Add(mgr manager.Manager, c Config) error {
	mover := autoMover{Config: c, announced: lru.New(1024)}
	return builder.ControllerManagedBy(mgr).Named("auto-move").For(&appsv1.StatefulSet{}).Complete(reconcile.Func(mover.reconcile))
}

// reconcile polls the pods of an annotated set that is short of ready members, so no pod is cached.
func (c autoMover) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	set, err := lookup.Find[appsv1.StatefulSet](ctx, c.Cache.Trimmed, request.Namespace, request.Name)
	if set == nil || !policy.Annotations(set.Annotations).True(v1alpha1.AutoMoveAnnotation) || set.Status.ReadyReplicas >= set.Status.Replicas {
		return reconcile.Result{}, err
	}
	if err := c.moveOne(ctx, set); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: c.After / 10}, nil
}

func (c autoMover) moveOne(ctx context.Context, set *appsv1.StatefulSet) error {
	var swaps v1alpha1.VolumeSwapList
	if err := c.Client.List(ctx, &swaps, client.InNamespace(set.Namespace)); err != nil {
		return err
	}
	if slices.ContainsFunc(swaps.Items, func(s v1alpha1.VolumeSwap) bool {
		return s.Spec.StatefulSet == set.Name && s.Status.Step != v1alpha1.StepDone
	}) {
		return nil
	}
	pods, err := lookup.Pods(ctx, c.Client, set.Namespace)
	for _, pod := range lookup.Pointers(pods) {
		ordinal, numbered := member.ParseOrdinal(pod.Labels[appsv1.PodIndexLabel])
		if numbered && metav1.IsControlledBy(pod, set) && c.stranded(pod) {
			if started, err := c.move(ctx, set, ordinal, lookup.Pointers(swaps.Items)); started || err != nil {
				return err
			}
		}
	}
	return err
}

func (c autoMover) stranded(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable &&
			placement.BlamesVolume(condition.Message) && time.Since(condition.LastTransitionTime.Time) >= c.After
	})
}

func (c autoMover) move(ctx context.Context, set *appsv1.StatefulSet, ordinal int32, swaps []*v1alpha1.VolumeSwap) (started bool, err error) {
	m := member.Member{Set: member.SetOf(set), Ordinal: ordinal}
	swap := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: m.Set.Namespace}, Spec: v1alpha1.SwapSpec{
		StatefulSet: m.Set.Name, Ordinals: []int32{m.Ordinal}, From: v1alpha1.SwapSource{Current: true},
		Replaces: map[string]types.UID{}, PrepareDeadline: autoPrepareDeadline,
	}}
	// The name comes from the volumes, so the tries to move them can be counted.
	sum := sha256.New()
	for _, template := range m.Set.ClaimTemplates {
		claim, err := lookup.Find[corev1.PersistentVolumeClaim](ctx, c.Client, m.Set.Namespace, m.ClaimName(template.Name))
		if claim == nil {
			return false, err
		}
		swap.Spec.Replaces[claim.Name] = claim.UID
		_, _ = fmt.Fprintln(sum, claim.Spec.VolumeName)
	}
	next := decideTry(fmt.Sprintf("%s-auto-%x", m.Name(), sum.Sum(nil)[:4]), swaps, c.After, time.Now())
	if next.action != tryNow {
		c.sayWhyNotNow(set, m.Name(), next)
		return false, nil
	}
	swap.Name = next.name

	helps, err := plan.MoveHelps(ctx, c.Client, swap)
	if refused, ok := errors.AsType[*step.RefusedError](err); ok {
		c.warn(set, "%s is stranded, and cannot be moved: %s", m.Name(), refused)
		return false, nil
	} else if !helps {
		return false, err
	}
	if err := c.Client.Create(ctx, swap); err != nil {
		return false, fmt.Errorf("create swap %s: %w", swap.Name, err)
	}
	c.Events.Eventf(set, corev1.EventTypeNormal, string(reasons.AutoMove),
		"%s is stranded by its volume's zone; swap %s moves it with its data (try %d of %d)", m.Name(), swap.Name, next.number, maxTries)
	return true, nil
}

func (c autoMover) sayWhyNotNow(set *appsv1.StatefulSet, name string, next nextTry) {
	last, reason := next.last, next.last.Outcome().Reason
	again := fmt.Sprintf("to try again, run: kubectl delete volumeswap -n %s %s", last.Namespace, last.Name)
	switch next.action {
	case wouldNotPass:
		c.warn(set, "%s is stranded, and swap %s has tried to move it once; waiting would not change its outcome, %s; %s",
			name, last.Name, reason, again)
	case triesUsedUp:
		c.warn(set, "%s is stranded, and auto-move has given up after %d tries; the last failed with %s; %s",
			name, maxTries, reason, again)
	default:
		if _, said := c.announced.Get(last.UID); !said {
			c.announced.Add(last.UID, true)
			c.warn(set, "%s is stranded, and swap %s failed with %s; auto-move tries again at %s (try %d of %d)",
				name, last.Name, reason, next.at.UTC().Format(time.RFC3339), next.number, maxTries)
		}
	}
}

func (c autoMover) warn(set *appsv1.StatefulSet, format string, args ...any) {
	c.Events.Eventf(set, corev1.EventTypeWarning, string(reasons.AutoMove), format, args...)
}
