package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
)

// Health is how a member's pod is doing.
type Health int

const (
	// Ready is also the health of a member that is not meant to have a pod.
	Ready Health = iota
	// Settling is Ready for less than the workload's minReadySeconds.
	Settling
	// Stranded is unschedulable because of where its volumes are.
	Stranded
	// Missing has no pod, though it should.
	Missing
	// Down is not Ready for any other reason.
	Down
)

// HealthOf is for a member that is meant to have a pod. pod is nil if it has none.
func HealthOf(pod *corev1.Pod, minReady time.Duration, now time.Time) Health {
	if pod == nil {
		return Missing
	}
	for _, c := range pod.Status.Conditions {
		switch {
		case pod.DeletionTimestamp != nil:
		case c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && placement.BlamesVolume(c.Message):
			return Stranded
		case c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue && minReady > 0 && now.Sub(c.LastTransitionTime.Time) < minReady:
			return Settling
		}
	}
	if lifecycle.PodReady(pod) {
		return Ready
	}
	return Down
}

// Member is one member of the workload, whether the rollout names it or not.
type Member struct {
	Name    string
	Ordinal int32
	Health  Health
	// Way is empty if the rollout has nothing left to do for the member.
	Way v1alpha1.Way
	// Restarted is true if the rollout has stopped its pod so that a file system could grow.
	Restarted bool
}

// Workload is what decides whose turn it is.
type Workload struct {
	Members []Member
	// Ordered is true if a member gets its pod only once all lower members are Ready.
	Ordered bool
	// Updating is true while its pods are being replaced by those of a newer template.
	Updating bool
	// Order is the user's, or empty.
	Order []string
	// TakesDown is true if members that are down for any reason may be changed, and not only stranded ones.
	TakesDown bool
}

// CheckOrder refuses an order that does not name every member once. An empty one is the default.
func CheckOrder(order, members []string) error {
	if len(order) == 0 || slices.Equal(slices.Sorted(slices.Values(order)), slices.Sorted(slices.Values(members))) {
		return nil
	}
	return fmt.Errorf("the order is %s, and must name each of %s once", strings.Join(order, ", "), strings.Join(members, ", "))
}

// Queue lists the members that need a change, in the order in which they get it. Members that are down go first, since
// stopping them costs nothing. Among those the lowest goes first, since it may keep the others from getting a pod.
func (w Workload) Queue() []Member {
	queue := sift.Only(w.Members, func(m Member) bool { return m.Way != "" })
	slices.SortFunc(queue, func(a, b Member) int {
		switch first, second := w.goesFirst(a), w.goesFirst(b); {
		case first && second:
			return cmp.Compare(a.Ordinal, b.Ordinal)
		case first:
			return -1
		case second:
			return 1
		}
		return cmp.Or(cmp.Compare(slices.Index(w.Order, a.Name), slices.Index(w.Order, b.Name)), cmp.Compare(b.Ordinal, a.Ordinal))
	})
	return queue
}

// goesFirst tells whether m is down, and its change may bring it back.
func (w Workload) goesFirst(m Member) bool {
	if w.TakesDown || (m.Restarted && m.Way == v1alpha1.BySwap) {
		return m.Way != "" && m.Health > Settling && !w.blocked(m)
	}
	return m.Way == v1alpha1.BySwap && m.Health == Stranded
}

// blocked tells whether m has no pod because a lower member is not Ready.
func (w Workload) blocked(m Member) bool {
	return w.Ordered && m.Health == Missing && slices.ContainsFunc(w.Members, func(lower Member) bool {
		return lower.Ordinal < m.Ordinal && lower.Health != Ready
	})
}

const updating = "it is in the middle of an update"

// WhyNotBegin says what keeps a rollout from beginning. It is empty if nothing does.
func (w Workload) WhyNotBegin() string {
	if w.Updating {
		return updating
	}
	for _, m := range w.Members {
		if m.Health > Settling && !w.goesFirst(m) && !w.blocked(m) {
			return m.Name + " is not Ready"
		}
	}
	return ""
}

// WhyNotStop says why next may not be stopped now. It is empty if that leaves no second member down.
func (w Workload) WhyNotStop(next Member) string {
	switch {
	case w.goesFirst(next):
		return ""
	case w.Updating:
		return updating
	}
	return w.WhyNotReady()
}

// WhyNotReady names a member that is not Ready. It is empty if all are.
func (w Workload) WhyNotReady() string {
	for _, m := range w.Members {
		switch m.Health {
		case Ready:
		case Settling:
			return m.Name + " has not been Ready for minReadySeconds"
		default:
			return m.Name + " is not Ready"
		}
	}
	return ""
}

// IsUpdating tells whether a pod of set is not of its newest template. pods are those of its namespace.
func IsUpdating(set *appsv1.StatefulSet, pods []corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return metav1.IsControlledBy(&pod, set) && pod.Labels[appsv1.ControllerRevisionHashLabelKey] != set.Status.UpdateRevision
	})
}
